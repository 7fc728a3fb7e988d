package link

import (
	"slices"
	"time"
)

// Flags say how padding and blocks treat each other.
type Flags struct {
	// Bypass lets padding through a block, if both have it.
	Bypass bool
	// Replace lets padding give its place to a held real packet, and a block cut a longer one short.
	Replace bool
}

type action struct {
	Flags
	block    bool
	duration time.Duration
}

// A Side is the client or the server. Its agent has numbered slots, each with an action timer and an internal timer.
type Side struct {
	sim    *simulation
	peer   *Side
	index  source // 1 for the server
	agent  Agent
	events uint16 // that the agent is told of

	input  []time.Duration
	taken  int           // of the input
	shift  time.Duration // of the input that is left
	shifts heap          // that have yet to start

	plain, bypassing queue // packets that wait to leave
	blocked          bool
	blockBypass      bool
	blocker          int   // the slot whose BlockingBegin is queued
	lastSecond       queue // of packets sent

	arriving                queue
	arrivingLate            heap // packets over the bottleneck, which can be overtaken
	normalRecv, paddingRecv int  // events queued

	actions             []action
	actionTimes, timers []time.Duration
	timersBegun         queue
}

// reset starts afresh, and keeps the memory.
func (s *Side) reset(sim *simulation, index source, agent Agent) {
	*s = Side{
		sim: sim, peer: &sim.sides[1-index], index: index, agent: agent,
		input: s.input[:0], shifts: s.shifts[:0], plain: s.plain.emptied(), bypassing: s.bypassing.emptied(),
		lastSecond: s.lastSecond.emptied(), arriving: s.arriving.emptied(), arrivingLate: s.arrivingLate[:0],
		actions: s.actions[:0], actionTimes: s.actionTimes[:0], timers: s.timers[:0], timersBegun: s.timersBegun.emptied(),
	}
}

// Now returns the time, on the clock of the input.
func (s *Side) Now() time.Duration { return s.sim.now }

// Elapsed returns the time since the first input at either side.
func (s *Side) Elapsed() time.Duration { return s.sim.now - s.sim.start }

// Origin returns when this side must send a packet for the client to see it at time 0.
func (s *Side) Origin() time.Duration { return -time.Duration(s.index) * s.sim.Delay }

// Held returns how many packets wait without the bypass flag, and since when the oldest does.
func (s *Side) Held() (int, time.Duration) { return s.plain.len, s.plain.at(0).at }

// Drained reports whether this side has no input left, and holds no packet without the bypass flag.
func (s *Side) Drained() bool { return s.taken == len(s.input) && s.plain.len == 0 }

// Loaded reports whether both sides are drained.
func (s *Side) Loaded() bool { return s.Drained() && s.peer.Drained() }

// Hold blocks the side from now on, so that real packets leave only in place of padding with both flags.
func (s *Side) Hold() { s.blocked, s.blockBypass = true, true }

// Pad sets a slot's action timer to send padding.
func (s *Side) Pad(slot int, at time.Duration, f Flags) { s.plan(slot, at, action{Flags: f}) }

// Block sets a slot's action timer to block the side.
func (s *Side) Block(slot int, at, duration time.Duration, f Flags) {
	s.plan(slot, at, action{f, true, duration})
}

// Remind asks for the event Settled, once all else of this instant has happened and before any action timer fires.
func (s *Side) Remind() { s.mark(readySettled, true) }

// CancelAction stops a slot's action timer.
func (s *Side) CancelAction(slot int) { s.plan(slot, Never, action{}) }

func (s *Side) plan(slot int, at time.Duration, a action) {
	for slot >= len(s.actions) {
		s.actions, s.actionTimes = append(s.actions, action{}), append(s.actionTimes, Never)
	}
	s.actions[slot], s.actionTimes[slot] = a, max(at, s.sim.now)
	s.schedule(dueAction, slices.Min(s.actionTimes))
}

// SetTimer starts a slot's internal timer, if replace is set or it then ends later.
func (s *Side) SetTimer(slot int, at time.Duration, replace bool) {
	current := s.sim.now
	if slot < len(s.timers) && s.timers[slot] != Never {
		current = s.timers[slot]
	}
	if !replace && at <= current {
		return
	}
	if s.setTimer(slot, at); s.wants(TimerBegin) {
		s.timersBegun.push(entry{n: int64(slot)})
		s.mark(readyTimerBegin, true)
	}
}

// CancelTimer stops a slot's internal timer.
func (s *Side) CancelTimer(slot int) { s.setTimer(slot, Never) }

func (s *Side) setTimer(slot int, at time.Duration) {
	for slot >= len(s.timers) {
		s.timers = append(s.timers, Never)
	}
	s.timers[slot] = max(at, s.sim.now)
	s.schedule(dueTimer, slices.Min(s.timers))
}

// schedule says when a source is next due.
func (s *Side) schedule(src source, at time.Duration) {
	src += s.index
	s.sim.due[src] = at
	s.sim.setReady(readyBit[src], at <= s.sim.now)
}

func (s *Side) mark(bit uint8, ready bool) { s.sim.setReady(bit+uint8(s.index), ready) }

func (sim *simulation) setReady(bit uint8, ready bool) {
	var one uint32
	if ready {
		one = 1
	}
	sim.ready = sim.ready&^(1<<(bit&31)) | one<<(bit&31)
}

func (s *Side) wants(e Event) bool { return s.events&(1<<e) != 0 }

func (s *Side) tell(e Event, slot int) {
	if s.wants(e) {
		s.agent.Handle(s, e, slot)
	}
}

// act carries out what a slot's action timer was set for.
func (s *Side) act(slot int) {
	a := s.actions[slot]
	s.CancelAction(slot)
	if !a.block {
		s.pad(a.Flags)
		s.tell(PaddingSent, slot)
		return
	}
	current := s.sim.now
	if s.blocked {
		current = s.sim.due[dueExpiry+s.index]
	}
	if end := s.sim.now + a.duration; a.Replace || end > current {
		s.blocked, s.blockBypass = true, a.Bypass
		s.schedule(dueExpiry, end)
		s.awaitSending()
	}
	s.blocker = slot
	s.mark(readyBlockingBegin, true)
}
