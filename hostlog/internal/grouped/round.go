package grouped

import (
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
)

// Round moves times down to the start of a step, which must divide the length of a period.
// A step that is no longer than the present one changes nothing.
func (l *Log) Round(step time.Duration) {
	if step <= l.TimeStep {
		return
	}
	l.TimeStep = step
	steps := newRounder(step, l.Cut.Zone)
	l.Update(func(s *Session, r *Row) { r.Seconds = uint32(steps.round(s.Time(*r)) - s.Origin) })
	l.Tidy()
}

// A rounder moves times to the start of their step on a zone's clock.
type rounder struct {
	zone          *time.Location
	clock         *hostlog.Clock
	step          int64 // in seconds
	latest, start int64 // a time, and what it became
}

func newRounder(step time.Duration, zone *time.Location) *rounder {
	r := &rounder{zone: zone, clock: hostlog.Cut{Length: step, Zone: zone}.Clock(), step: int64(step / time.Second)}
	r.start = r.startOf(r.latest)
	return r
}

func (r *rounder) round(t int64) int64 {
	if t != r.latest {
		r.latest, r.start = t, r.startOf(t)
	}
	return r.start
}

func (r *rounder) startOf(t int64) int64 {
	local := r.clock.Period(t) * r.step
	start := t - (r.clock.Local(t) - local)
	if r.clock.Local(start) != local { // the clocks were changed in between
		start += local - r.clock.Local(start)
		if r.clock.Local(start) != local { // and never showed that time
			changed, _ := time.Unix(t, 0).In(r.zone).ZoneBounds()
			start = changed.Unix()
		}
	}
	return start
}
