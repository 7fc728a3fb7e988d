package audit

import (
	"iter"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
)

// A window holds up to WindowPeriods periods. One of leastPeriods or more also ends once it has windowVisits visits,
// which bounds the memory that linking takes.
const (
	WindowPeriods = 128
	leastPeriods  = 4
	windowVisits  = 8_000_000
)

// A window is the periods that the linkers see at once.
type window struct {
	periods   []*hostlog.Period
	anonymous []linker.Period // the same without their users
	first     int             // the first that no earlier window had; those before it are there for context
	visits    int
}

// windows yields the windows of a log. Each is valid until the next, and begins with the last period of the one before.
// The last reaches back further, so that it is as long as the others.
func windows(periods iter.Seq2[*hostlog.Period, error]) iter.Seq2[*window, error] {
	return func(yield func(*window, error) bool) {
		var w window
		for period, err := range periods {
			if err != nil {
				yield(nil, err)
				return
			}
			for w.first > 1 && w.isFull() {
				w.first, w.visits = w.first-1, w.visits-visitsOf(w.periods[0])
				w.periods, w.anonymous = slices.Delete(w.periods, 0, 1), slices.Delete(w.anonymous, 0, 1)
			}
			w.periods, w.anonymous, w.visits = append(w.periods, period), append(w.anonymous, linker.Anonymize(period)), w.visits+visitsOf(period)
			if w.first <= 1 && w.isFull() {
				if !yield(&w, nil) {
					return
				}
				w.first = len(w.periods)
			}
		}
		if w.first < len(w.periods) {
			yield(&w, nil)
		}
	}
}

func (w *window) isFull() bool {
	return len(w.periods) >= WindowPeriods || len(w.periods) >= leastPeriods && w.visits >= windowVisits
}

func visitsOf(period *hostlog.Period) (visits int) {
	for _, s := range period.Sessions {
		visits += len(s.Visits)
	}
	return visits
}

// steps returns the new periods that come right after another, by position.
func (w *window) steps() (steps []int) {
	for i := max(w.first, 1); i < len(w.periods); i++ {
		if w.periods[i-1].Index+1 == w.periods[i].Index {
			steps = append(steps, i)
		}
	}
	return steps
}

// eachNew calls do, if it is set, for the periods that no earlier window had.
func (w *window) eachNew(do func(*hostlog.Period) error) (err error) {
	for i := w.first; i < len(w.periods) && do != nil && err == nil; i++ {
		err = do(w.periods[i])
	}
	return err
}
