package tracefile

import (
	"bytes"
	"context"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/trace"
)

func TestFilesThatNumPyWrote(t *testing.T) {
	paths := must(filepath.Glob("testdata/numpy/*[^y]")) // all but make.py
	if len(paths) < 20 {
		t.Fatalf("found only %q", paths)
	}
	for _, path := range append(paths, "testdata/numpy/array-2/X_train_NoDef.pkl") {
		d, err := read(Options{}, path)
		if err != nil {
			t.Error(err)
			continue
		}
		got := labelsOf(d)
		for _, trace := range d.Traces {
			got += " | " + cellsOf(trace)
		}
		if want := "7 7 3 | + - - + | + - | - - +"; regexp.MustCompile(`:\d+`).ReplaceAllString(got, "") != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestRows(t *testing.T) {
	negativeZero := math.Copysign(0, -1)
	for _, c := range []struct {
		row            []float64
		cells, warning string
	}{
		{[]float64{0.5, -1, -1, 0, negativeZero}, "+0 -0.5 -0.5", ""},
		{[]float64{1, -2, 3}, "+0 -1 +2", ""},
		{[]float64{2.5, -1.5}, "+1 -0", ""},
		{[]float64{0, negativeZero, 0.5, 0}, "+0 -0 +0.5", "cells at time 0"},
		{append(make([]float64, 40), 0.5, -1), "+0 -0.5", "filler: 40"},
		{[]float64{1, 0, -1}, "+ -", "filler: 1"},
		{[]float64{1, -1, 888, -999}, "+ - +p -p", ""},
		{[]float64{1500, -888, 52}, "+:1500 -:888 +:52", ""},
		{[]float64{100, -1500, -1500}, "+:100 -:1500 -:1500", ""},
		{[]float64{512, -512, 888}, "+ - +p", ""},
		{[]float64{1e9, -3e9}, "+0 -2", "nanoseconds"},
	} {
		d := must(read(Options{}, files{"X.npy": floats(c.row, 1, len(c.row)), "y.npy": floats([]float64{0}, 1)}.save(t)))
		if got := cellsOf(d.Traces[0]); got != c.cells {
			t.Errorf("%v: got %s, want %s", c.row, got, c.cells)
		}
		wantWarning(t, d.Warnings, c.warning)
	}
}

func labeled(x, y string, labels ...float64) files {
	return files{x: floats(slices.Repeat([]float64{1}, len(labels)), len(labels), 1), y: floats(labels, len(labels))}
}

func TestOpenWorld(t *testing.T) {
	open := labeled("X.npy", "y.npy", 2, 10, 10, 10, 9).save(t)
	_, err := read(Options{}, open)
	wantHint(t, err, hint.OpenWorld{Label: 10})
	wantWarning(t, must(Inspect(t.Context(), []string{open}, Options{})).Warnings, "the highest label, 10,")

	_, err = read(Options{}, labeled("X.npy", "y.npy", 0, 1).save(t), labeled("X.npy", "y.npy", 2, 2, 2).save(t))
	wantHint(t, err, hint.OpenWorld{Label: 2})

	for _, c := range []struct{ path, unmonitored, want string }{
		{open, "10", "2 ? ? ? 9"},
		{open, None, "2 10 10 10 9"},
		{labeled("X.npy", "y.npy", 0, 0, 0, 1).save(t), "", "0 0 0 1"},
		{labeled("X.npy", "y.npy", 0, -1, -1, -1, math.NaN()).save(t), "", "0 ? ? ?"},
		{labeled("X.npy", "y.npy", 0, -1).save(t), "-1", "0 ?"},
		{labeled("X_test_Unmon_NoDef.npy", "y_test_Unmon_NoDef.npy", 95).save(t), "95", "?"},
		{labeled("X_test_Mon_NoDef.npy", "y_test_Mon_NoDef.npy", 4).save(t), "", "4"},
		{labeled("unmon.npz/X.npy", "unmon.npz/y.npy", 5, 5).save(t), "", "? ?"},
		{labeled("unmon.npz/X.npy", "unmon.npz/y.npy", 5, 5).save(t), None, "5 5"},
		{labeled("with_unmon.npz/X.npy", "with_unmon.npz/y.npy", 0, 0, 1).save(t), "1", "0 0 ?"},
		{labeled("tor_open_400000w.npz/data.npy", "tor_open_400000w.npz/labels.npy", 1, 2).save(t), "", "? ?"},
		{labeled("tor_open_200w_2000tr.npz/data.npy", "tor_open_200w_2000tr.npz/labels.npy", 1, 2).save(t), "", "1 2"},
	} {
		if got := labelsOf(must(read(Options{Unmonitored: c.unmonitored}, c.path))); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestArrayRefusals(t *testing.T) {
	header := func(descr string, shape ...int) string { return string(npy.AppendHeader(nil, descr, shape...)) }
	x, y := floats([]float64{1, 1}, 2, 1), floats([]float64{0, 1}, 2)
	for want, f := range map[string]files{
		"no labels to score against":  {"X.npy": x},
		"has 1 labels":                {"X.npy": x, "y.npy": floats([]float64{0}, 1)},
		"multi-tab":                   {"X.npy": x, "y.npy": floats([]float64{1, 1, 0, 1}, 2, 2)},
		"shape [4 4]":                 {"X.npy": floats(make([]float64, 16), 1, 4, 4), "y.npy": y},
		"no column of times":          {"X.npy": floats([]float64{9, 0, 3, 0, 7, 2, 5, 1}, 1, 2, 4), "y.npy": y},
		"not signed numbers":          {"X.npy": header("|u1", 2, 1) + "\x01\x00", "y.npy": y},
		"row 1 holds a huge number":   {"X.npy": floats([]float64{1, math.Inf(1)}, 2, 1), "y.npy": y},
		"cut off":                     {"X.npy": header("<f8", 10_000_000, 5), "y.npy": y},
		"limit of 20000000 rows":      {"X.npy": header("|i1", 1<<31, 5)},
		"limit of 10000000 cells":     {"X.npy": header("|i1", 1, 1<<31)},
		"limit of 1 TiB":              {"X.npy": header("|i1", 1<<31, 1<<31)},
		"labels without their traces": {"y.npy": y},
		"neither X or data":           {"features.npy": x},
		`calls "os.system"`:           {"X.pkl": "cos\nsystem\n(S'true'\ntR."},
		"written by a newer Telltale": {"X.npy": x, "y.npy": y, "telltale.npy": header("|u1", 13) + `{"version":2}`},
		"without that array":          {"X.npy": x, "y.npy": y, "telltale.npy": header("|u1", 13) + `{"version":1}`},
	} {
		_, err := read(Options{}, f.save(t))
		wantError(t, err, want)
	}
	if d := must(read(Options{LabelsOptional: true}, files{"X.npy": x}.save(t))); len(d.Traces) != 2 {
		t.Errorf("without labels: got %d traces", len(d.Traces))
	}
}

func TestMixedDefensesAreRefused(t *testing.T) {
	plain, padded := labeled("X_test_NoDef.npy", "y_test_NoDef.npy", 0), labeled("X_test_WTFPAD.npy", "y_test_WTFPAD.npy", 0)
	_, err := read(Options{}, plain.save(t), padded.save(t))
	wantError(t, err, "different defenses (NoDef, WTFPAD)")
}

// A changed value is a valid value, so only the archive's checksum can tell.
func TestDamagedNPZ(t *testing.T) {
	data := must(os.ReadFile("testdata/numpy/stored.npz"))
	data[bytes.Index(data, []byte(strings.Repeat("\xff", 8)+"\x01"))] = 0xfe
	_, err := read(Options{}, files{"a.npz": string(data)}.save(t))
	wantError(t, err, "damaged")
}

func TestRowsKeepTheirOrderAcrossBlocks(t *testing.T) {
	want := &trace.Dataset{}
	for i := range 300 {
		want.Traces = append(want.Traces, trace.Trace{Site: "a", Directions: slices.Repeat([]int8{trace.Incoming}, 9000+i)})
	}
	var file bytes.Buffer
	must(0, WriteNPZ(context.Background(), &file, want))
	for i, got := range must(read(Options{}, files{"a.npz": file.String()}.save(t))).Traces {
		if len(got.Directions) != 9000+i {
			t.Fatalf("row %d has %d cells", i, len(got.Directions))
		}
	}
}

func TestRowsOfTimesAndDirections(t *testing.T) {
	const plain = "+0 -0.5 -1"
	for _, c := range []struct {
		values []float64
		shape  []int
		want   string
	}{
		{[]float64{0, 1, 0.5, -1, 1, -1, 0, 0}, []int{4, 2}, plain},
		{[]float64{1, 0, -1, 0.5, -1, 1, math.NaN(), math.NaN()}, []int{4, 2}, plain},
		{[]float64{0, 0.5, 1, 0, 1, -1, -1, 0}, []int{2, 4}, plain},
		{[]float64{1, -1, -1, 0.5, -1, -1.5}, []int{2, 3}, plain},
		{[]float64{0, 0, 0, 1, 5e8, -1, 1e9, -1}, []int{4, 2}, plain},
		{[]float64{1, 0.5, 1, 1.5}, []int{2, 2}, "+0 +1"},
		{[]float64{0.5, 1, 0, 0}, []int{2, 2}, "+0"},
		{[]float64{0.5, -1.5}, []int{1, 2}, "+0 -1"},
		{[]float64{0, 600, 0.5, -52, 1, -1500}, []int{3, 2}, "+0:600 -0.5:52 -1:1500"},
		{[]float64{0, 1, 600, 0.5, -1, 52, 1, -1, 1500}, []int{3, 3}, "+0:600 -0.5:52 -1:1500"},
	} {
		d, err := read(Options{}, files{"X.npy": floats(c.values, append([]int{1}, c.shape...)...), "y.npy": floats([]float64{0}, 1)}.save(t))
		if err != nil || cellsOf(d.Traces[0]) != c.want {
			t.Errorf("%v: got %v, %v, want %s", c.values, d, err, c.want)
		}
	}
}

func TestADictInAFolderIsReadOnlyIfItHoldsTraces(t *testing.T) {
	const history, sites = "}S'loss'\n(F0.5\nF0.25\nls.", "}S'a'\n((F0.5\nF-1.5\nlls."
	d := must(read(Options{}, files{"history.pkl": history, "sites.pkl": sites}.pack(t)))
	if wantWarning(t, d.Warnings, "history.pkl"); labelsOf(d)+" "+cellsOf(d.Traces[0]) != "a +0 -1" {
		t.Errorf("got %+v", d)
	}
	_, err := read(Options{}, files{"sites.pkl": sites, "more.pkl": sites[:9]}.save(t))
	wantError(t, err, "cut off")
}
