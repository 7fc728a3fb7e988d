package tracefile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

func counts(r *result.Result) string {
	var all []string
	for _, name := range []string{"traces", "sites", "unmonitored", "cells", "outgoing"} {
		m, _ := r.Metric(name)
		all = append(all, fmt.Sprint(int(m.Value)))
	}
	return strings.Join(all, " ")
}

func TestSamples(t *testing.T) {
	causes := map[string]string{"df-cut-short": "X_train_NoDef.pkl: the pickle is cut off", "nan-inside.npz": "NaN"}
	for _, dir := range []string{"testdata/samples/", "testdata/more-samples/"} {
		_, table, _ := strings.Cut(string(must(os.ReadFile(dir+"expected.tsv"))), "\n")
		for row := range strings.Lines(table) {
			fields := strings.Split(row, "\t")
			t.Run(fields[0], func(t *testing.T) {
				r, err := Inspect(t.Context(), []string{dir + fields[0]}, Options{})
				switch want := strings.Join(fields[1:6], " "); {
				case fields[1] == "refuse":
					wantError(t, err, causes[fields[0]])
				case err != nil:
					t.Fatal(err)
				case counts(r) != want:
					t.Errorf("got %s, want %s", counts(r), want)
				default:
					must(read(Options{}, dir+fields[0])) // as for scoring
				}
			})
		}
	}
}

func TestRealData(t *testing.T) {
	dir := os.Getenv("TELLTALE_DATA")
	if dir == "" {
		t.Skip("set TELLTALE_DATA to the folder with wang14-test.tar.zst")
	}
	r := must(Inspect(t.Context(), []string{filepath.Join(dir, "wang14-test.tar.zst")}, Options{}))
	if got, want := counts(r), "3300 20 1500 7695646 741576"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	wantWarning(t, r.Warnings, "duration alone gives some unmonitored traces away")
}

func TestWarnings(t *testing.T) {
	stretch := func(t *trace.Trace, factor int) {
		for i := range t.Times {
			t.Times[i] = time.Duration(int64(t.Times[i]) * int64(factor))
		}
	}
	for want, change := range map[string]func(i int, t *trace.Trace){
		"": func(int, *trace.Trace) {},
		"2 of 80 traces repeat the direction sequence of another, and keeping one of each would remove 1": func(i int, t *trace.Trace) {
			if i < 2 {
				t.Directions, t.Times = make([]int8, 60), t.Times[:60]
				copy(t.Directions, tracegen.World{Sites: 1}.Crawl(1, 0)[0].Directions)
			}
		},
		"1 of 80 traces are stubs": func(i int, t *trace.Trace) {
			if i == 0 {
				t.Directions, t.Times = t.Directions[:9], t.Times[:9]
			}
		},
		"sites have from 1 to 5 traces": func(i int, t *trace.Trace) {
			if i == 0 {
				t.Site = "rare"
			}
		},
		"80 of 80 traces have no times":       func(_ int, t *trace.Trace) { t.Times = nil },
		"same time on every cell":             func(_ int, t *trace.Trace) { stretch(t, 0) },
		"check that the times are in seconds": func(_ int, t *trace.Trace) { stretch(t, 10000) },
		"length alone tells monitored from unmonitored": func(_ int, t *trace.Trace) {
			if t.Site == "" {
				t.Directions, t.Times = t.Directions[:60], t.Times[:60]
			}
		},
		"duration alone gives some unmonitored traces away": func(i int, t *trace.Trace) {
			if t.Site == "" && i%2 == 0 {
				stretch(t, 100)
			}
		},
		"most cells are outgoing": func(_ int, t *trace.Trace) {
			for i := range t.Directions {
				t.Directions[i] *= -1
			}
		},
	} {
		d := &trace.Dataset{Traces: tracegen.World{Sites: 10, Seed: 1}.Crawl(5, 30)}
		for i := range d.Traces {
			change(i, &d.Traces[i])
		}
		wantWarning(t, must(Inspect(t.Context(), []string{writeNPZ(t, d)}, Options{})).Warnings, want)
	}
}
