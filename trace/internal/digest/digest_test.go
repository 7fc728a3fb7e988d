package digest

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense"
)

func TestHas(t *testing.T) {
	traces := tracegen.World{Sites: 5, Cells: 6000}.Crawl(8, 0)
	stub := func(step time.Duration) trace.Trace {
		return trace.Trace{Directions: []int8{1, 1, -1, -1}, Times: []time.Duration{0, step, 2 * step, 3 * step}}
	}
	var seen, unseen []trace.Trace
	for pair := range slices.Chunk(traces, 2) {
		seen, unseen = append(seen, pair[0]), append(unseen, pair[1])
	}
	set := Set(nil).With(append(seen, stub(90*time.Millisecond)))
	first := func(t trace.Trace, n int) trace.Trace {
		n = min(n, len(t.Times))
		return trace.Trace{Directions: t.Directions[:n], Times: t.Times[:n]}
	}
	for name, change := range map[string]func(trace.Trace) trace.Trace{
		"as it was":           func(t trace.Trace) trace.Trace { return t },
		"as 5,000 directions": func(t trace.Trace) trace.Trace { return trace.Trace{Directions: t.FirstDirections(5000)} },
		"cut after 6 seconds, with rounded times": func(t trace.Trace) trace.Trace {
			var times []time.Duration
			for _, at := range t.Times {
				if at <= 6*time.Second {
					times = append(times, time.Duration(math.Round(float64(float32(at.Seconds()))*1e9)))
				}
			}
			t.Times = times
			return first(t, len(times))
		},
	} {
		for i := range seen {
			if !set.Has(change(seen[i])) || set.Has(change(unseen[i])) {
				t.Errorf("trace %d, %s: known %v, and another visit %v", i, name, set.Has(change(seen[i])), set.Has(change(unseen[i])))
			}
		}
	}
	if !set.Has(stub(90*time.Millisecond)) || set.Has(stub(80*time.Millisecond)) ||
		set.Has(trace.Trace{Directions: stub(0).Directions}) {
		t.Error("a stub must be known by its times, and only by them")
	}
}

func TestAFixedScheduleIsNoEvidence(t *testing.T) {
	for _, name := range []string{"tamaraw", "regulator"} {
		d, err := defense.Parse(name)
		if err != nil {
			t.Fatal(err)
		}
		traces, err := defense.Apply(t.Context(), d, tracegen.World{Sites: 20, Cells: 1500}.Crawl(10, 0), 1)
		if err != nil {
			t.Fatal(err)
		}
		set := Set(nil).With(traces[:100])
		for i, unseen := range traces[100:] {
			if set.Has(unseen) || set.Has(trace.Trace{Directions: unseen.Directions}) {
				t.Fatalf("under %s, unseen trace %d passes for a training trace", name, i)
			}
			if name == "regulator" && !set.Has(traces[i]) {
				t.Errorf("under %s, training trace %d is not known", name, i)
			}
		}
	}
}
