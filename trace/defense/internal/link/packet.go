package link

import (
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

const (
	// Packets this close are one burst, whose delay counts once.
	burstWindow = time.Millisecond
	// Of held packets this close, only the last to be let through shifts the input.
	neighborWindow = 100 * time.Millisecond
)

func (s *Side) awaitInput() {
	at := Never
	if s.taken < len(s.input) {
		at = s.input[s.taken] + s.shift
	}
	s.schedule(dueInput, at)
}

func (s *Side) takeInput() {
	s.taken++
	s.awaitInput()
	s.enqueue(&s.plain, 0)
	s.tell(NormalSent, 0)
}

func (s *Side) enqueue(q *queue, padding int64) {
	s.sim.packets++
	q.push(entry{s.sim.now, s.sim.packets<<1 | padding})
	s.awaitSending()
}

func (s *Side) awaitSending() {
	s.mark(readyTunnelSent, !s.blocked && s.waiting() > 0 || s.blockBypass && s.bypassing.len > 0)
}

func (s *Side) waiting() int { return s.plain.len + s.bypassing.len }

// oldest returns the queue whose first packet has waited longest.
func (s *Side) oldest() *queue {
	if s.bypassing.len > 0 && s.bypassing.at(0).before(s.plain.at(0)) {
		return &s.bypassing
	}
	return &s.plain
}

func (s *Side) pad(f Flags) {
	if q := s.oldest(); f.Replace && q.len > 0 && !q.at(0).padding() {
		if !f.Bypass {
			return
		}
		packet := q.pop()
		if s.oldest().at(0).at > packet.at+neighborWindow && !s.inputFollows(packet.at, s.shift) {
			s.propagate(s.sim.now - packet.at)
		}
		s.bypassing.pushFront(packet)
		s.awaitSending()
		return
	}
	if s.sim.dummies++; f.Bypass {
		s.enqueue(&s.bypassing, 1)
	} else {
		s.enqueue(&s.plain, 1)
	}
}

func (s *Side) expire() {
	s.blocked = false
	s.schedule(dueExpiry, Never)
	if first := s.oldest().at(0).at; s.waiting() > 0 && !s.inputFollows(first, s.shift) {
		last := first
		for _, q := range []*queue{&s.plain, &s.bypassing} {
			for i := 0; s.waiting() > 2 && q.at(i).at <= first+burstWindow; i++ {
				last = max(last, q.at(i).at)
			}
		}
		s.propagate(s.sim.now - last)
	}
	s.awaitSending()
	s.tell(BlockingEnd, 0)
}

func (s *Side) transmit() {
	sim, q := s.sim, &s.bypassing
	if !s.blocked {
		q = s.oldest()
	}
	padding := q.pop().n & 1
	s.awaitSending()
	sim.packets++
	packet := entry{sim.now + sim.Delay, sim.packets<<1 | padding}
	if late := s.congestion(); late == 0 {
		s.peer.arriving.push(packet)
	} else {
		packet.at += late
		sim.late++
		s.peer.arrivingLate.push(packet)
		// Maybenot tests with the client's shift at both sides.
		if s.waiting() == 0 && !s.inputFollows(sim.now, sim.sides[0].shift) {
			s.propagate(late)
		}
	}
	if packet.at < sim.due[dueArrival+s.peer.index] {
		s.peer.schedule(dueArrival, packet.at)
	}
	s.record(s, packet)
	s.tell(TunnelSent, 0)
}

// congestion counts a packet that leaves now, and returns how late the bottleneck makes it.
func (s *Side) congestion() time.Duration {
	if s.sim.Ideal {
		return 0
	}
	s.lastSecond.push(entry{at: s.sim.now})
	for s.lastSecond.len > s.sim.PacketsPerSecond && s.lastSecond.at(0).at < s.sim.now-time.Second {
		s.lastSecond.pop()
	}
	return time.Duration(max(0, s.lastSecond.len-s.sim.PacketsPerSecond)) * s.sim.packetTime
}

func (s *Side) receive() {
	sim := s.sim
	var packet entry
	if len(s.arrivingLate) > 0 && s.arrivingLate[0].before(s.arriving.at(0)) {
		packet = s.arrivingLate.pop()
	} else {
		packet = s.arriving.pop()
	}
	s.schedule(dueArrival, min(s.arriving.at(0).at, s.arrivingLate.first().at))
	switch {
	case packet.padding() && s.wants(PaddingRecv):
		s.paddingRecv++
		s.mark(readyPaddingRecv, true)
	case !packet.padding() && s.wants(NormalRecv):
		s.normalRecv++
		s.mark(readyNormalRecv, true)
	}
	if !packet.padding() {
		if sim.unseen--; sim.unseen == 0 {
			sim.end = sim.now + min(sim.Tail, longestRun)
		}
	}
	s.record(s.peer, packet)
	s.tell(TunnelRecv, 0)
}

func (s *Side) record(sender *Side, packet entry) {
	if s.sim.AtServer != (s.index == 1) {
		return
	}
	seen := &s.sim.seen
	seen.Directions = append(seen.Directions, [2]int8{trace.Outgoing, trace.Incoming}[sender.index&1])
	seen.Times = append(seen.Times, s.sim.now)
	seen.Padding = append(seen.Padding, packet.padding())
}

// inputFollows reports whether the next input belongs to the burst that began at a time.
// If so, the delay is left for the burst's last packet to pass on.
func (s *Side) inputFollows(at, shift time.Duration) bool {
	return s.taken < len(s.input) && s.input[s.taken]+shift <= at+burstWindow
}

// propagate shifts the input of both sides by a delay at this one, once the answer to the late packet would have come.
// The site is taken to be as far from the server as the client is.
func (s *Side) propagate(delay time.Duration) {
	if delay == 0 || s.sim.Ideal {
		return
	}
	hops := [2][2]time.Duration{{4, 3}, {1, 4}}[s.index]
	for i := range s.sim.sides {
		side := &s.sim.sides[i]
		side.shifts.push(entry{s.sim.now + max(hops[i]*s.sim.Delay-delay, 0), int64(delay)}) //nolint:durationcheck // hops is a count
		side.schedule(dueShift, side.shifts[0].at)
	}
}

func (s *Side) applyShift() {
	s.shift = min(s.shift+time.Duration(s.shifts.pop().n), 2*longestRun) // beyond the cap, and short of overflow
	s.schedule(dueShift, s.shifts.first().at)
	s.awaitInput()
}
