package extractor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/view"
)

// A View is what a network sees of a trace. The zero value stands for all that is at hand.
type View string

// The views.
const (
	Direction View = "direction" // the directions of the first 5,000 cells, as in the papers
	Timing    View = "timing"    // how many cells went each way in each slot of time
	Both      View = "both"      // a network for each, with their vectors joined
)

var errNoTimes = hint.Wrap(errors.New("the timing view needs cell times, and some traces have none"), hint.UseDirections{})

// errSomeTimes keeps a few traces from weakening the model on all others.
var errSomeTimes = hint.Wrap(errors.New("some traces have cell times and some have none"), hint.SomeTracesUntimed{})

// parts returns the views that have a network of their own.
func (v View) parts() []View {
	if v == Both {
		return []View{Direction, Timing}
	}
	return []View{v}
}

// settle returns the view to use on the traces, when v is asked for and a model offers another.
func (v View) settle(offered View, traces []trace.Trace) (View, error) {
	timed := allTimed(traces)
	switch {
	case v == "" && offered == Both && !timed:
		if slices.ContainsFunc(traces, trace.Trace.Timed) {
			return "", errSomeTimes
		}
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

// sees returns the input of the model's network for one view.
func (m *Model) sees(v View) view.View {
	if v == Timing {
		return view.Timing(m.timeline)
	}
	return view.Direction
}
