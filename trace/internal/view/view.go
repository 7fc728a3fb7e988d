// Package view turns traces into the inputs of the extractor's networks.
package view

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/trace"
)

// A View is what one network sees of a trace.
type View struct {
	starts *[slots + 1]time.Duration // of the time slots, or nil in Direction
}

// A Network is a trained network, with its view and the device to run it on.
type Network struct {
	View
	Params []float32 // shared, and never changed
	Device nn.Device
}

// Direction sees the directions of the first cells.
var Direction View

// slots is the number of time slots. Each takes two inputs: outgoing cells, then incoming ones.
const slots = nn.InputSize / 2

// A Timeline divides a visit into slots. They are all as wide as the first until the knee, and
// from there widen in proportion to the time, so that delay cannot push a page out of sight.
// The last one never ends.
type Timeline struct {
	Slot, Knee time.Duration
}

// DefaultTimeline is that of a newly trained model.
var DefaultTimeline = Timeline{Slot: 20 * time.Millisecond, Knee: 5 * time.Second}

// start returns when slot i begins.
func (l Timeline) start(i int) time.Duration {
	even := time.Duration(i) * l.Slot
	if even <= l.Knee {
		return even
	}
	return time.Duration(min(float64(l.Knee)*math.Exp(float64(even)/float64(l.Knee)-1), 1<<62))
}

// Timing sees log(1 + cells) for each slot, positive for outgoing cells and negative for incoming ones.
func Timing(l Timeline) View {
	starts := new([slots + 1]time.Duration)
	for i := range slots {
		starts[i] = l.start(i)
	}
	starts[0], starts[slots] = math.MinInt64, math.MaxInt64
	return View{starts}
}

// Coding says what the bytes of the view's inputs mean.
func (v View) Coding() nn.Coding {
	if v == Direction {
		return nn.Signs
	}
	return nn.Sixteenths
}

// Inputs returns the input for each trace.
func (v View) Inputs(traces []trace.Trace) [][]int8 {
	inputs := make([][]int8, len(traces))
	_ = parallel.Chunks(context.Background(), len(traces), 256, func(from, to int) { // only a context can make it fail
		for i := from; i < to; i++ {
			if v == Direction {
				inputs[i] = traces[i].FirstDirections(nn.InputSize)
			} else {
				t := traces[i].Unpack()
				inputs[i] = v.Append(nil, t.Directions, t.Times)
			}
		}
	})
	return inputs
}

// Append appends the input for some cells, without its zero tail.
func (v View) Append(input, directions []int8, times []time.Duration) []int8 {
	if v == Direction {
		return append(input, directions[:min(len(directions), nn.InputSize)]...)
	}
	var counts [nn.InputSize]int32
	slot, last := 0, 0
	for i, at := range times {
		for slot < slots-1 && at >= v.starts[slot+1] {
			slot++
			last = max(last, slot)
		}
		for at < v.starts[slot] {
			slot--
		}
		counts[2*slot+int(uint8(directions[i])>>7)]++
	}
	levels := countLevels()
	input = slices.Grow(input, 2*last+2)
	for i := 0; i <= 2*last; i += 2 {
		input = append(input, levels[min(counts[i], mostCells)], -levels[min(counts[i+1], mostCells)])
	}
	return input
}

// mostCells is the count at which a slot's level reaches the largest byte.
const mostCells = 2800

// countLevels holds log(1 + cells) in sixteenths.
var countLevels = sync.OnceValue(func() *[mostCells + 1]int8 {
	var levels [mostCells + 1]int8
	for cells := range levels {
		levels[cells] = int8(math.Round(16 * math.Log1p(float64(cells))))
	}
	return &levels
})
