package view

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/nn"
)

func TestTimingInput(t *testing.T) {
	const ms = time.Millisecond
	timing := Timing(Timeline{Slot: 40 * ms, Knee: 20 * time.Second})
	// The last cell is out of order, as cells of real traces can be.
	got := timing.Append(nil, []int8{1, 1, -1, -1, -1, 1}, []time.Duration{0, 39 * ms, 80 * ms, 81 * ms, 82 * ms, 40 * ms})
	if want := []int8{18, 0, 11, 0, 0, -22}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := timing.Append(nil, slices.Repeat([]int8{-1}, 9000), make([]time.Duration, 9000)); !slices.Equal(got, []int8{0, -127}) {
		t.Errorf("a flood of cells: %v", got)
	}
}

func TestNoDelayHidesACell(t *testing.T) {
	timing, previous := Timing(DefaultTimeline), 0
	for _, delay := range []time.Duration{time.Second, 100 * time.Second, 105 * time.Second, 15 * time.Minute, math.MaxInt64} {
		input := timing.Append(nil, []int8{1, -1}, []time.Duration{0, delay})
		if len(input) <= previous || len(input) > nn.InputSize || input[len(input)-1] >= 0 {
			t.Errorf("a cell after %v gave %d inputs, after %d for an earlier one", delay, len(input), previous)
		}
		previous = len(input)
	}
}
