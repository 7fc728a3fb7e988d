package extractor

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/trace"
)

// A View is what a network sees of a trace. The zero value stands for all that is at hand.
type View string

// The views.
const (
	Direction View = "direction" // the directions of the first 5,000 cells, as in the papers
	Timing    View = "timing"    // how many cells went each way in each slot of time
	Both      View = "both"      // a network for each, with their vectors joined
)

var errNoTimes = errors.New("the timing view needs cell times, and some traces have none; use the direction view")

// parts returns the views that have a network of their own.
func (v View) parts() []View {
	if v == Both {
		return []View{Direction, Timing}
	}
	return []View{v}
}

func (v View) coding() nn.Coding {
	if v == Timing {
		return nn.Sixteenths
	}
	return nn.Signs
}

// settle returns the view to use on the traces, when v is asked for and a model offers another.
func (v View) settle(offered View, traces []trace.Trace) (View, error) {
	timed := allTimed(traces)
	switch {
	case v == "" && offered == Both && !timed:
		return Direction, nil
	case v == "":
		v = offered
	case v != Direction && v != Timing && v != Both:
		return "", fmt.Errorf("unknown view %q; choose direction, timing or both", v)
	case v != offered && offered != Both:
		return "", fmt.Errorf("the model has the %s view only; use that view, or train a model with both", offered)
	}
	if v != Direction && !timed {
		return "", errNoTimes
	}
	return v, nil
}

func allTimed(traces []trace.Trace) bool {
	for i := range traces {
		if !traces[i].Timed() {
			return false
		}
	}
	return true
}

// inputs returns what the network of one view sees of each trace.
func (l timeline) inputs(view View, traces []trace.Trace) [][]int8 {
	inputs := make([][]int8, len(traces))
	if view == Direction {
		inParallel(len(traces), func(from, to int) {
			for i := from; i < to; i++ {
				inputs[i] = traces[i].FirstDirections(nn.InputSize)
			}
		})
		return inputs
	}
	blank := l.counter()
	inParallel(len(traces), func(from, to int) {
		counter := *blank
		for i := from; i < to; i++ {
			t := traces[i].Unpack()
			inputs[i] = counter.appendInput(nil, t.Directions, t.Times)
		}
	})
	return inputs
}

// slots is the number of time slots. Each takes two inputs: outgoing cells, then incoming ones.
const slots = nn.InputSize / 2

// A timeline divides a visit into slots. They are all as wide as the first until the knee, and
// from there widen in proportion to the time, so that delay cannot push a page out of sight.
// The last one never ends.
type timeline struct {
	slot, knee time.Duration
}

var defaultTimeline = timeline{slot: 20 * time.Millisecond, knee: 5 * time.Second}

// start returns when slot i begins.
func (l timeline) start(i int) time.Duration {
	even := time.Duration(i) * l.slot
	if even <= l.knee {
		return even
	}
	return time.Duration(min(float64(l.knee)*math.Exp(float64(even)/float64(l.knee)-1), 1<<62))
}

// A slotCounter makes the timing view's inputs. It is not safe for concurrent use.
type slotCounter struct {
	starts [slots + 1]time.Duration
	counts [nn.InputSize]int32 // all zero between calls
}

func (l timeline) counter() *slotCounter {
	c := new(slotCounter)
	for i := range slots {
		c.starts[i] = l.start(i)
	}
	c.starts[0], c.starts[slots] = math.MinInt64, math.MaxInt64
	return c
}

// appendInput appends log(1 + cells) for each slot, positive for outgoing cells and negative for
// incoming ones, up to the last slot that has any.
func (c *slotCounter) appendInput(input, directions []int8, times []time.Duration) []int8 {
	slot, last := 0, 0
	for i, at := range times {
		for slot < slots-1 && at >= c.starts[slot+1] {
			slot++
			last = max(last, slot)
		}
		for at < c.starts[slot] {
			slot--
		}
		c.counts[2*slot+int(uint8(directions[i])>>7)]++
	}
	levels, counts := countLevels(), c.counts[:2*last+2]
	input = slices.Grow(input, len(counts))
	for i := 0; i < len(counts); i += 2 {
		input = append(input, levels[min(counts[i], mostCells)], -levels[min(counts[i+1], mostCells)])
	}
	clear(counts)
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
