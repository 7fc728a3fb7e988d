package extractor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/internal/vec"
	"github.com/telltale-privacy/telltale/trace"
)

func embed(t *testing.T, m *Model, view View, traces []trace.Trace) [][]float32 {
	t.Helper()
	e := must(m.Open(Options{View: view, Device: CPU}, traces))
	defer e.Close()
	e.device.chunk = 2
	return must(e.Embed(t.Context(), traces, nil))
}

func TestBothViewsJoinUnitVectors(t *testing.T) {
	m, traces := testModel(Both), shortTraces(5, 1, 0)
	directions, timings := embed(t, m, Direction, traces), embed(t, m, Timing, traces)
	for i, joined := range embed(t, m, "", traces) {
		vec.Normalize(directions[i], directions[i])
		vec.Normalize(timings[i], timings[i])
		if !slices.Equal(joined, slices.Concat(directions[i], timings[i])) {
			t.Errorf("trace %d: the joined vector is not the two views end to end", i)
		}
		if alone := embed(t, m, Both, traces[i:i+1]); !slices.Equal(alone[0], joined) {
			t.Errorf("trace %d: its vector depends on the others", i)
		}
	}
}

func TestSettlingTheView(t *testing.T) {
	timed := shortTraces(1, 1, 0)
	mixed := append(shortTraces(1, 1, 0), trace.Trace{Directions: []int8{1}})
	for _, c := range []struct {
		asked, offered View
		traces         []trace.Trace
		want           string
	}{
		{"", Both, timed, "both"},
		{"", Both, nil, "both"},
		{"", Both, mixed[1:], "direction"},
		{"", Both, mixed, "some traces have cell times and some have none"},
		{Direction, Both, mixed, "direction"},
		{"", Direction, timed, "direction"},
		{"", Timing, mixed, "the timing view needs cell times"},
		{Both, Both, mixed, "the timing view needs cell times"},
		{Both, Direction, timed, "the model has the direction view only"},
		{"size", Both, timed, "unknown view"},
	} {
		view, err := c.asked.settle(c.offered, c.traces)
		got := string(view)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%q of %s: got %q, want %q", c.asked, c.offered, got, c.want)
		}
	}
}

func TestEmbedStops(t *testing.T) {
	e := must(testModel(Both).Open(onCPU, nil))
	defer e.Close()
	if _, err := e.Embed(t.Context(), []trace.Trace{{Directions: []int8{1}}}, nil); !strings.Contains(fmt.Sprint(err), "needs cell times") {
		t.Errorf("a stream without times: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	e.device.chunk = 1
	if _, err := e.Embed(ctx, shortTraces(2, 1, 0), func(int, int) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("after the context ended: %v", err)
	}
}
