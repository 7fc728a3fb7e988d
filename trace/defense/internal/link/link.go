// Package link simulates a client, a server and the network between them, by the rules of Maybenot's
// simulator (Pulls and Witwer, WPES 2023). An [Agent] at each side pads and blocks. A packet that is
// held up shifts the rest of the visit, as a late request delays its response.
package link

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
)

// Never is a time that does not come.
const Never time.Duration = math.MaxInt64

// The caps on one visit, for agents that never stop.
const (
	mostDummies = 1_000_000
	// mostEvents is in addition to the four that each real packet raises.
	mostEvents = 20_000_000
	longestRun = 365 * 24 * time.Hour
)

// An Event is something that happens at one side. The numbers are Maybenot's.
type Event uint8

// The events. LimitReached, CounterZero and Signal arise within an agent.
const (
	NormalRecv Event = iota
	PaddingRecv
	TunnelRecv
	NormalSent
	PaddingSent
	TunnelSent
	BlockingBegin
	BlockingEnd
	LimitReached
	CounterZero
	TimerBegin
	TimerEnd
	Signal
	Events = iota
	// Settled follows [Side.Remind].
	Settled Event = Events
)

// An Agent is the part of a defense that runs at one side.
type Agent interface {
	// Start is called before the first event. It returns the events to be told of, as bits 1<<Event.
	Start(s *Side) (events uint16)
	// Handle reacts to an event. For PaddingSent, BlockingBegin, TimerBegin and TimerEnd, slot says whose timer caused it.
	Handle(s *Side, e Event, slot int)
}

// A Config describes a run.
type Config struct {
	// Client and Server may be nil.
	Client, Server Agent
	// Delay is one way.
	Delay time.Duration
	// PacketsPerSecond is each direction's bottleneck. With 0, it is the input's [PeakRate].
	PacketsPerSecond int
	// Ideal takes away the bottleneck and the shifts, as most papers do.
	Ideal bool
	// Tail ends the run this long after the last real packet has arrived, or when nothing is left to happen.
	Tail time.Duration
	// AtServer records what the server sees, in place of the client.
	AtServer bool
}

// A source is one thing that can come due at the client. Each is followed by the server's.
type source uint8

const (
	dueShift source = 2 * iota
	dueExpiry
	dueInput
	dueArrival
	dueTimer
	dueAction
	timedSources
)

// The bits of simulation.ready, in the order in which ties are broken. Each is followed by the server's.
const (
	readyShift = 2 * iota
	readyExpiry
	readyTunnelSent
	readyInput
	readyArrival
	readyNormalRecv
	readyPaddingRecv
	readyBlockingBegin
	readyTimerBegin
	readyTimer
	readySettled
	readyAction
)

var readyBit = [timedSources]uint8{
	readyShift, readyShift + 1, readyExpiry + 1, readyExpiry, // of two blocks, the server's expires first
	readyInput, readyInput + 1, readyArrival, readyArrival + 1, readyTimer, readyTimer + 1, readyAction, readyAction + 1,
}

type simulation struct {
	Config
	sides      [2]Side
	start, now time.Duration
	due        [timedSources]time.Duration
	ready      uint32 // what is due now

	packetTime time.Duration // what a packet over the bottleneck adds to the delay
	packets    int64         // so far; it orders packets of one time
	late       int           // packets that the bottleneck delayed
	dummies    int
	unseen     int           // real packets that have yet to arrive
	end        time.Duration // of the tail
	seen       trace.Trace
}

var simulations = sync.Pool{New: func() any { return new(simulation) }}

// Run replays a trace that is not packed, and returns it with the packets that one side saw, on the clock of the
// input and without sizes. The server sends each incoming packet one Delay before its time.
// If the tail ended the run while an agent had more to do, stopped is false.
func Run(t trace.Trace, c Config) (seen trace.Trace, stopped bool, err error) {
	sim, _ := simulations.Get().(*simulation)
	defer simulations.Put(sim)
	sim.reset(t, c)
	if err := sim.run(mostEvents + 4*len(t.Directions)); err != nil {
		if sim.unseen > 0 && sim.late > sim.dummies/2 && sim.now > sim.start { // no link is fast enough for a loop within one instant
			err = hint.Wrap(fmt.Errorf("%w: it sends more than the link's %s packets a second, and the page falls ever further behind",
				err, prose.Number(sim.PacketsPerSecond)), hint.SlowLink{})
		}
		return trace.Trace{}, false, err
	}
	t.Directions, t.Times, t.Padding = slices.Clone(sim.seen.Directions), slices.Clone(sim.seen.Times), slices.Clone(sim.seen.Padding)
	t.Sizes = nil
	return t, slices.Min(sim.due[dueArrival:]) == Never, nil
}

// PeakRate returns ten times the most packets that go one way within 100 ms, ends included.
// It is Maybenot's default for the bottleneck.
func PeakRate(t trace.Trace) int {
	most := 1
	times := make([]time.Duration, 0, len(t.Times))
	for _, direction := range []int8{trace.Outgoing, trace.Incoming} {
		times = times[:0]
		for i, at := range t.Times {
			if t.Directions[i] == direction {
				times = append(times, at)
			}
		}
		if !slices.IsSorted(times) {
			slices.Sort(times)
		}
		for i, at := range times {
			if i >= most && at-times[i-most] <= 100*time.Millisecond {
				most++
			}
		}
	}
	return 10 * most
}

func (sim *simulation) reset(t trace.Trace, c Config) {
	*sim = simulation{
		Config: c, sides: sim.sides, start: Never, now: -c.Delay, end: Never, unseen: len(t.Directions),
		seen: trace.Trace{Directions: sim.seen.Directions[:0], Times: sim.seen.Times[:0], Padding: sim.seen.Padding[:0]},
	}
	for i := range sim.due {
		sim.due[i] = Never
	}
	client, server := &sim.sides[0], &sim.sides[1]
	client.reset(sim, 0, c.Client)
	server.reset(sim, 1, c.Server)
	for i, at := range t.Times {
		if t.Directions[i] == trace.Outgoing {
			client.input = append(client.input, at)
		} else {
			server.input = append(server.input, at-c.Delay)
		}
	}
	for _, s := range []*Side{client, server} {
		if !slices.IsSorted(s.input) {
			slices.Sort(s.input)
		}
		if len(s.input) > 0 {
			sim.start = min(sim.start, s.input[0])
		}
	}
	if c.PacketsPerSecond == 0 && !c.Ideal {
		sim.PacketsPerSecond = PeakRate(t)
	}
	sim.packetTime, sim.now = time.Second/time.Duration(max(1, sim.PacketsPerSecond)), min(sim.now, sim.start)
	for _, s := range []*Side{client, server} {
		if s.awaitInput(); s.agent != nil {
			s.events = s.agent.Start(s)
		}
	}
}

func (sim *simulation) run(allowedEvents int) error {
	for events := 0; ; events++ {
		if sim.ready == 0 && !sim.advance() {
			return nil
		}
		switch {
		case sim.dummies > mostDummies:
			return fmt.Errorf("the defense met the cap of %s dummies in one visit", prose.Number(mostDummies))
		case events > allowedEvents:
			return fmt.Errorf("the defense met the cap of %s events in one visit", prose.Number(mostEvents))
		case sim.now > longestRun:
			return errors.New("the defense met the cap of a year of simulated time in one visit")
		}
		sim.step()
	}
}

// advance moves the clock to what comes next, and reports whether anything does.
func (sim *simulation) advance() bool {
	next := Never
	for _, at := range &sim.due {
		next = min(next, at)
	}
	if next == Never || next > sim.end {
		return false
	}
	var ready uint32
	for i, at := range &sim.due {
		var due uint32
		if at == next {
			due = 1
		}
		ready |= due << (readyBit[i] & 31)
	}
	sim.now, sim.ready = next, ready
	return true
}

func (sim *simulation) step() {
	bit := bits.TrailingZeros32(sim.ready)
	s := &sim.sides[bit&1]
	switch bit &^ 1 {
	case readyShift:
		s.applyShift()
	case readyExpiry:
		s.peer.expire()
	case readyTunnelSent:
		s.transmit()
	case readyInput:
		s.takeInput()
	case readyArrival:
		s.receive()
	case readyNormalRecv:
		s.normalRecv--
		s.mark(readyNormalRecv, s.normalRecv > 0)
		s.tell(NormalRecv, 0)
	case readyPaddingRecv:
		s.paddingRecv--
		s.mark(readyPaddingRecv, s.paddingRecv > 0)
		s.tell(PaddingRecv, 0)
	case readyBlockingBegin:
		s.mark(readyBlockingBegin, false)
		s.tell(BlockingBegin, s.blocker)
	case readyTimerBegin:
		slot := s.timersBegun.pop().n
		s.mark(readyTimerBegin, s.timersBegun.len > 0)
		s.tell(TimerBegin, int(slot))
	case readyTimer:
		slot := slices.Index(s.timers, sim.now)
		s.CancelTimer(slot)
		s.tell(TimerEnd, slot)
	case readySettled:
		s.mark(readySettled, false)
		s.agent.Handle(s, Settled, 0)
	case readyAction:
		s.act(slices.Index(s.actionTimes, sim.now))
	}
}
