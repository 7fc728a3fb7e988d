package defense

import (
	"math/rand/v2"
	"time"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense/internal/link"
)

var tamarawKind = kind{name: "tamaraw", summary: "sends at fixed rates, to a rounded length", presets: func() []preset {
	return []preset{
		{"usual", &tamaraw{40 * time.Millisecond, 12 * time.Millisecond, 100, 0}},
		{"fast", &tamaraw{14 * time.Millisecond, 4 * time.Millisecond, 100, 0}},
	}
}}

// tamaraw is Tamaraw (Cai et al., CCS 2014). It sends at a fixed rate in each direction, so that a visit shows
// nothing but its rounded length.
type tamaraw struct {
	// The time between cells: rho_out and rho_in in the paper.
	out, in time.Duration
	// Each direction is padded to a multiple of this many cells: L.
	multiple int
	// The chance of each further multiple. The usual simulator has 0.5.
	further float64
}

func (d *tamaraw) settings() []setting {
	return []setting{
		{"out", &d.out, 0.001, 1},
		{"in", &d.in, 0.001, 1},
		{"multiple", &d.multiple, 1, mostDummies},
		{"further", &d.further, 0, 0.9},
	}
}

// Without a link, the simulation is pessimistic: no real cell leaves before all earlier ones of both directions.
func (d *tamaraw) simulate(t trace.Trace, l *Link, rng *rand.Rand) (trace.Trace, error) {
	client := &metronome{tamaraw: d, rng: rng, interval: d.out}
	proxy := &metronome{tamaraw: d, rng: rng, interval: d.in}
	if l != nil {
		return l.run(t, client, proxy)
	}
	cells := make([]cell, 0, 2*len(t.Directions))
	for sent := 0; min(client.next(), proxy.next()) != link.Never; {
		m, direction := client, trace.Outgoing
		if proxy.next() < client.next() {
			m, direction = proxy, trace.Incoming
		}
		carries := sent < len(t.Directions) && t.Directions[sent] == direction && t.Times[sent] <= m.next()
		cells = append(cells, cell{at: m.next(), direction: direction, dummy: !carries})
		if m.sent++; !carries {
			continue
		}
		if sent++; sent == len(t.Directions) {
			client.finish()
			proxy.finish()
		}
	}
	return withCells(t, cells), nil
}

// A metronome is one side of Tamaraw.
type metronome struct {
	*tamaraw
	rng      *rand.Rand
	interval time.Duration
	sent     int
	total    int // to send; 0 until all real cells are out
}

func (m *metronome) next() time.Duration {
	if m.total > 0 && m.sent == m.total {
		return link.Never
	}
	return time.Duration(m.sent) * m.interval
}

// finish settles how many cells the side sends in all.
func (m *metronome) finish() {
	multiples := max(1, (m.sent+m.multiple-1)/m.multiple)
	if m.further > 0 {
		multiples = m.sent/m.multiple + 1 // as in the usual simulator, which always adds a cell
		for m.rng.Float64() < m.further {
			multiples++
		}
	}
	m.total = multiples * m.multiple
}

func (m *metronome) Start(s *link.Side) uint16 {
	s.Hold()
	s.Pad(0, s.Origin(), realOrDummy)
	return 1 << link.PaddingSent
}

func (m *metronome) Handle(s *link.Side, _ link.Event, _ int) {
	if m.sent++; m.total == 0 && s.Loaded() {
		m.finish()
	}
	if at := m.next(); at != link.Never {
		s.Pad(0, s.Origin()+at, realOrDummy)
	}
}
