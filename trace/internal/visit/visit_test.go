package visit

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/trace"
)

func TestRecentSetForgetsOnlyTheOld(t *testing.T) {
	s := recentSet{size: 100}
	for i := range uint64(1000) {
		if s.add(i) || len(s.current)+len(s.previous) > 202 {
			t.Fatalf("at %d: a false copy, or too much memory", i)
		}
	}
	if !s.add(900) || s.add(0) {
		t.Error("it must know a recent digest, and not an old one")
	}
}

func TestVectorsThatSayNothingAreRefused(t *testing.T) {
	for want, vectors := range map[string][][]float32{
		"3 of the 3 vectors are all zero": {{0, 0}, {0, 0}, {0, 0}},
		"3 of the 5 vectors are all zero": {{1, 0}, {0, 1}, {0, 0}, {0, 0}, {0, 0}},
		"all point the same way":          {{1, 2}, {1, 2}, {1, 2}},
		"point the same way":              {{1, 2}, {0, 0}, {10, 20}},
		"subtract their mean":             {{1e4, 1e4}, {1e4 + 1, 1e4}, {1e4, 1e4 + 1}},
		"":                                {{1, 2}, {0, 0}, {1, 2.1}},
	} {
		err := Model{Vectors: vectors}.Check(len(vectors))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", vectors, err, want)
		}
	}
}

func TestOneTraceWithoutTimesDoesNotTakeThemFromAll(t *testing.T) {
	timed := []trace.Trace{{Directions: []int8{1}, Times: []time.Duration{0}, Sizes: []int32{100}}}
	untimed := []trace.Trace{{Name: "3-17", Directions: []int8{1}}}
	if _, err := Configure(false, timed, untimed); hint.Of(err) != (hint.SomeTracesUntimed{}) || !strings.Contains(err.Error(), `"3-17"`) {
		t.Errorf("got %v", err)
	}
	if c, err := Configure(true, timed, untimed); err != nil || !c.Untimed {
		t.Errorf("ignoring times: got %+v, %v", c, err)
	}
	if c, err := Configure(false, timed); err != nil || c.Untimed || !c.Sized {
		t.Errorf("with times and sizes: got %+v, %v", c, err)
	}
}

func TestTimesThatAreAllZeroAreNone(t *testing.T) {
	if c, err := Configure(false, []trace.Trace{{Directions: []int8{1, -1}, Times: []time.Duration{0, 0}}}); err != nil || !c.Untimed {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestPacketsOfOtherSizesAreNoCopy(t *testing.T) {
	var traces []trace.Trace
	for _, size := range []int32{100, 200, 100} {
		traces = append(traces, trace.Trace{Site: "a", Directions: []int8{1}, Sizes: []int32{size}})
	}
	if kept := NewFilter(3, false).Keep(Of(traces, Genuine)); len(kept) != 2 {
		t.Errorf("kept %v", kept)
	}
}

func TestVisitsUnderAFixedScheduleAreNoCopies(t *testing.T) {
	page := func(site string, cells int, scheduled bool) (p trace.Trace) {
		rng := rand.New(rand.NewPCG(1, uint64(cells)))
		for i := range cells {
			p.Site, p.Directions, p.Times = site, append(p.Directions, trace.Incoming), append(p.Times, time.Duration(i)*10*time.Millisecond)
			if scheduled && i%4 == 0 || !scheduled && rng.IntN(4) == 0 {
				p.Directions[i] = trace.Outgoing
			}
		}
		return p
	}
	untimed, dated := page("a", 400, true), page("a", 400, true)
	untimed.Times, dated.Collected = nil, time.Unix(1e9, 0)
	a, b := page("a", 400, false), page("b", 400, false)
	for name, c := range map[string]struct {
		traces          []trace.Trace
		whole, streamed int
	}{
		"copies":                   {[]trace.Trace{a, a, page("b", 300, false)}, 2, 2},
		"fixed rates":              {[]trace.Trace{page("a", 400, true), page("a", 400, true)}, 2, 2},
		"fixed rates, no times":    {[]trace.Trace{untimed, untimed}, 2, 2},
		"one collection time":      {[]trace.Trace{dated, dated}, 1, 1},
		"sites that look the same": {[]trace.Trace{a, a, b, b}, 4, 3},
	} {
		whole, streamed := NewFilter(Whole, false).Keep(Of(c.traces, Genuine)), NewFilter(9, false).Keep(Of(c.traces, Genuine))
		if len(whole) != c.whole || len(streamed) != c.streamed {
			t.Errorf("%s: kept %d, and %d of a stream; want %d and %d", name, len(whole), len(streamed), c.whole, c.streamed)
		}
	}
}
