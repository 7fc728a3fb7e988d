package attack

import (
	"math"
	"math/bits"

	"github.com/telltale-privacy/telltale/hostlog"
)

// Two sessions are compared in several channels, each of which weighs their hosts in its own way.
// The first two follow fixed formulas, and the model supplies the weights of the others.
const (
	rarityChannel = iota // counts times rarity
	countChannel         // counts alone, as in the paper's best transform
	fixedChannels

	learnedChannels = 6
	channels        = fixedChannels + learnedChannels

	maxLogWeight  = 6
	secondsPerDay = 24 * 60 * 60
	slots         = 24 // of a period, see hostlog.Visit
)

// A spectrum has a value for each channel.
type spectrum [channels]float32

// A portrait is what Learned compares of a session.
type portrait struct {
	outline
	weights []spectrum // by visit
	norms   spectrum   // the lengths of the weights, padded so that a session of a few common hosts resembles nobody
}

// newPortrait fills in the outline and the fixed channels. The model's weigh completes it.
func newPortrait(s *hostlog.Session, moments []moment, memory *hostMemory) *portrait {
	p := &portrait{outline: outlineOf(s), weights: make([]spectrum, len(s.Visits))}
	for _, at := range moments {
		amount := ln(1 + s.Visits[at.visit].Count)
		p.weights[at.visit][countChannel] = amount
		p.weights[at.visit][rarityChannel] = sqrt(amount) * (memory.rarity(at.word) + 0.3) / 2
	}
	return p
}

// weigh sets the learned channels of a portrait from its clues, which are in work.in.
func (m *Model) weigh(p *portrait, work *pass) {
	m.Visits.forward(work)
	for c := range learnedChannels {
		for i, logWeight := range work.out.row(c) {
			p.weights[i][fixedChannels+c] = exp(clamp(logWeight, -20, maxLogWeight))
		}
	}
	for c := range channels {
		squares := 1.0 // in double precision, so that the order of the hosts does not show in the rounded result
		for i := range p.weights {
			squares += float64(p.weights[i][c] * p.weights[i][c])
		}
		p.norms[c] = float32(math.Sqrt(squares))
	}
}

// An outline is the size and timing of a session, whatever its hosts.
type outline struct {
	start       int64  // the Unix time that first and last count from
	first, last uint32 // its requests
	active      uint32 // the slots that have any
	sizes       [4]float32
	rhythm      [slots]float32 // how busy each slot is, as a unit vector
}

func outlineOf(s *hostlog.Session) outline {
	o := outline{start: s.Start, first: math.MaxUint32}
	var hosts [slots]int
	for _, v := range s.Visits {
		o.first, o.last, o.active = min(o.first, v.First), max(o.last, v.Last), o.active|v.Slots
		for rest := v.Slots; rest != 0; rest &= rest - 1 {
			hosts[bits.TrailingZeros32(rest)]++
		}
	}
	o.first = min(o.first, o.last)
	squares := float32(1e-6)
	for _, n := range hosts {
		squares += ln(1+n) * ln(1+n)
	}
	for slot, n := range hosts {
		o.rhythm[slot] = ln(1+n) / sqrt(squares)
	}
	o.sizes = [...]float32{
		min(ln(1+len(s.Visits)), 7)/2 - 1.8,
		min(ln(1+s.Requests()), 10)/3 - 1.6,
		ln(1+bits.OnesCount32(o.active)) - 1.2,
		logSeconds(o.last-o.first)/2 - 0.7,
	}
	return o
}

const outlineClues = 13

// compare sets the clues that two outlines offer. The time of day counts only where periods are whole days, and
// otherwise how closely b picks up where o left off. Dates never count: a simulation mixes them.
func (o *outline) compare(clues *[outlineClues]float32, b *outline, daily bool) {
	for i, size := range o.sizes {
		clues[2*i], clues[2*i+1] = (size+b.sizes[i])/2, abs(size-b.sizes[i])
	}
	rest := clues[2*len(o.sizes):]
	clear(rest)
	if !daily {
		rest[0], rest[1] = 1, ln(1+slots-bits.Len32(o.active)+min(bits.TrailingZeros32(b.active), slots))-2.5
		return
	}
	for both := o.active & b.active; both != 0; both &= both - 1 {
		slot := bits.TrailingZeros32(both)
		rest[2] += 2 * o.rhythm[slot] * b.rhythm[slot]
	}
	rest[3] = clockDistance(o.start+int64(o.first), b.start+int64(b.first))
	rest[4] = clockDistance(o.start+int64(o.last), b.start+int64(b.last))
}

// clockDistance grows with how far apart two times are on the clock.
func clockDistance(a, b int64) float32 {
	apart := max(a-b, b-a) % secondsPerDay
	return ln(1+float32(min(apart, secondsPerDay-apart))/600)/2 - 1.2
}
