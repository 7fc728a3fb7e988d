package maybenot

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/telltale-privacy/telltale/trace/defense/internal/link"
)

// A framework runs the machines of one side. It is the side's [link.Agent].
type framework struct {
	Side
	side    *link.Side
	rng     *rand.Rand
	runners []runner

	normalSent, paddingSent uint64
	blocking                bool
	blockedSince, blocked   time.Duration // blocked leaves out the current block

	zeroed [2]bool // whether each counter has raised CounterZero during this event
	signal int     // the slot of a lone sender, or one of the following
}

const (
	noSignal = -1 - iota
	manySignals
)

// A runner is a machine that is running.
type runner struct {
	*Machine
	slot        int
	state       *state
	limit       uint64
	undrawn     bool // the limit
	counters    [2]uint64
	paddingSent uint64
	next        *action // what this event has led to so far
	timed       *action // what the action timer is to be set for, once this instant has settled
}

// ended is the state of a machine that has halted.
var ended = new(state)

func (f *framework) Start(s *link.Side) (events uint16) {
	f.side, f.signal, f.runners = s, noSignal, make([]runner, len(f.Machines))
	for i, m := range f.Machines {
		f.runners[i] = runner{Machine: m, slot: i}
		f.enter(&f.runners[i], &m.states[0])
		events |= m.events
	}
	switch {
	case len(f.runners) == 0:
		return 0
	case events&(1<<link.Signal) != 0: // any event delivers a signal that was left over
		return math.MaxUint16
	}
	// These count toward budgets and limits.
	return events | 1<<link.NormalSent | 1<<link.PaddingSent | 1<<link.BlockingBegin | 1<<link.BlockingEnd | 1<<link.TimerBegin
}

func (f *framework) Handle(s *link.Side, e link.Event, slot int) {
	f.zeroed = [2]bool{}
	switch e {
	case link.Settled:
		f.setActionTimers()
		return
	case link.PaddingSent:
		f.paddingSent++
		f.runners[slot].paddingSent++
		f.complete(&f.runners[slot], e)
	case link.TimerBegin:
		f.complete(&f.runners[slot], e)
	case link.TimerEnd:
		f.deliver(&f.runners[slot], e)
	case link.BlockingBegin:
		if !f.blocking {
			f.blocking, f.blockedSince = true, s.Now()
		}
		f.broadcast(f.runners[:slot], e)
		f.complete(&f.runners[slot], e)
		f.broadcast(f.runners[slot+1:], e)
	case link.BlockingEnd:
		f.blocked, f.blocking = f.timeBlocked(), false
		f.broadcast(f.runners, e)
	case link.NormalSent:
		f.normalSent++
		fallthrough
	default:
		f.broadcast(f.runners, e)
	}
	if f.signal != noSignal {
		f.deliverSignal()
	}
	for i := range f.runners {
		if r := &f.runners[i]; r.next != nil {
			f.act(r, r.next)
			r.next = nil
		}
	}
}

func (f *framework) broadcast(runners []runner, e link.Event) {
	for i := range runners {
		if r := &runners[i]; r.state.events&(1<<e) != 0 {
			f.deliver(r, e)
		}
	}
}

// complete tells a machine that its own action took place, which uses up some of its limit.
func (f *framework) complete(r *runner, e link.Event) {
	if f.deliver(r, e) {
		return
	}
	if r.undrawn {
		f.drawLimit(r)
	}
	if r.limit > 0 {
		r.limit--
	}
	if a := r.state.action; r.limit == 0 && a != nil && a.limit != nil {
		r.next = nil
		f.deliver(r, link.LimitReached)
	}
}

func (f *framework) deliverSignal() {
	sender := f.signal
	f.signal = noSignal
	for i := range f.runners {
		if i != sender {
			f.deliver(&f.runners[i], link.Signal)
		}
	}
	answered := f.signal != noSignal
	if f.signal = noSignal; answered && sender != manySignals {
		f.deliver(&f.runners[sender], link.Signal)
	}
}

// deliver tells a machine of an event, and reports whether its state changed.
func (f *framework) deliver(r *runner, e link.Event) (changed bool) {
	from := r.state
	target, ok := from.choose(e, f.rng)
	switch {
	case !ok:
		return false
	case target == toEnd:
		f.enter(r, ended)
		return true
	case target == toSignal && f.signal == noSignal:
		f.signal = r.slot
		return false
	case target == toSignal:
		f.signal = manySignals
		return false
	}
	to := &r.states[target]
	if to != from {
		f.enter(r, to)
	}
	allowed := to.action != nil && f.allows(r, to.action)
	if (to.counters[0] != nil || to.counters[1] != nil) && f.count(r) {
		changed = f.deliver(r, link.CounterZero)
		allowed = allowed && r.next == nil
	}
	if allowed {
		r.next = to.action
	}
	return changed || r.state != from
}

func (s *state) choose(e link.Event, rng *rand.Rand) (target uint32, ok bool) {
	transitions := s.transitions[s.first[e]:s.first[e+1]]
	var x float32
	if len(transitions) > 0 && transitions[0].below < 1 {
		x = rng.Float32()
	}
	for _, t := range transitions {
		if x < t.below {
			return t.target, true
		}
	}
	return 0, false
}

// enter puts off drawing a limit that cannot be 0, since most states are left before their action takes place.
func (f *framework) enter(r *runner, s *state) {
	if r.state, r.limit, r.undrawn = s, math.MaxUint64, s.action != nil && s.action.limit != nil; r.undrawn && !s.action.limit.positive {
		f.drawLimit(r)
	}
}

func (f *framework) drawLimit(r *runner) {
	r.limit, r.undrawn = count(math.Round(r.state.action.limit.sample(f.rng))), false
}

// count updates a machine's counters, and reports whether that raises CounterZero.
func (f *framework) count(r *runner) (zero bool) {
	old := r.counters
	for i, c := range r.state.counters {
		if c == nil {
			continue
		}
		value := uint64(1)
		if c.copies {
			value = old[1-i]
		} else if c.value != nil {
			value = count(c.value.sample(f.rng))
		}
		switch c.operation {
		case increment:
			r.counters[i] += min(value, math.MaxUint64-old[i])
		case decrement:
			r.counters[i] -= min(value, old[i])
		case set:
			r.counters[i] = value
		}
		if old[i] != 0 && r.counters[i] == 0 && !f.zeroed[i] {
			zero, f.zeroed[i] = true, true
		}
	}
	return zero
}

// allows tests an action against the machine's limit and budgets, and those of its side.
func (f *framework) allows(r *runner, a *action) bool {
	switch a.kind {
	case cancel:
		return true
	case sendPadding:
		return f.allowsPadding(r)
	case blockOutgoing:
		return r.limit > 0 && (a.flags.Replace && f.blocking || f.allowsBlocking(r))
	default:
		return r.limit > 0
	}
}

func (f *framework) allowsPadding(r *runner) bool {
	if r.paddingSent < r.allowedPadding {
		return r.limit > 0
	}
	// Before the first packet, a fraction allows padding even at a limit of 0.
	if r.paddingFraction > 0 {
		total := r.paddingSent + f.normalSent
		if total == 0 || float64(r.paddingSent)/float64(total) >= r.paddingFraction {
			return total == 0
		}
	}
	if f.MaxPaddingFraction > 0 {
		total := f.paddingSent + f.normalSent
		if total == 0 || float64(f.paddingSent)/float64(total) >= f.MaxPaddingFraction {
			return total == 0
		}
	}
	return r.limit > 0
}

func (f *framework) allowsBlocking(r *runner) bool {
	blocked := f.timeBlocked()
	share := blocked.Seconds() / f.side.Elapsed().Seconds() // at first NaN, which is over no fraction
	over := func(fraction float64) bool { return fraction > 0 && share >= fraction }
	return blocked < r.allowedBlocking || !over(r.blockingFraction) && !over(f.MaxBlockingFraction)
}

func (f *framework) timeBlocked() time.Duration {
	if f.blocking {
		return f.blocked + f.side.Now() - f.blockedSince
	}
	return f.blocked
}

func (f *framework) act(r *runner, a *action) {
	switch s := f.side; a.kind {
	case cancel:
		if a.timer != internalTimer {
			r.timed = nil
			s.CancelAction(r.slot)
		}
		if a.timer != actionTimer {
			s.CancelTimer(r.slot)
		}
	case updateTimer:
		s.SetTimer(r.slot, s.Now()+a.duration.time(f.rng), a.flags.Replace)
	default:
		// In a burst, most actions are overwritten within the instant. Only the last needs its timeout drawn.
		r.timed = a
		s.Remind()
	}
}

func (f *framework) setActionTimers() {
	s := f.side
	for i := range f.runners {
		switch a := f.runners[i].timed; {
		case a == nil:
		case a.kind == sendPadding:
			s.Pad(i, s.Now()+a.timeout.time(f.rng), a.flags)
		default:
			s.Block(i, s.Now()+a.timeout.time(f.rng), a.duration.time(f.rng), a.flags)
		}
		f.runners[i].timed = nil
	}
}
