package defense

import (
	"math/rand/v2"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

var tamarawKind = kind{name: "tamaraw", summary: "sends at fixed rates, to a rounded length", presets: func() []preset {
	return []preset{
		{"usual", &Tamaraw{40 * time.Millisecond, 12 * time.Millisecond, 100}},
		{"fast", &Tamaraw{14 * time.Millisecond, 4 * time.Millisecond, 100}},
	}
}}

// Tamaraw (Cai et al., CCS 2014) sends at a fixed rate in each direction, so that a visit shows
// nothing but its rounded length. The simulation is pessimistic: no real cell leaves before all
// earlier ones of both directions.
type Tamaraw struct {
	// The time between cells: rho_out and rho_in in the paper.
	OutgoingInterval, IncomingInterval time.Duration
	// Each direction is padded to a multiple of this many cells: L.
	Multiple int
}

// Defend implements [Defense]. It draws no random numbers.
func (d *Tamaraw) Defend(t trace.Trace, _ *rand.Rand) trace.Trace {
	t = t.Unpack()
	client := &metronome{direction: trace.Outgoing, interval: d.OutgoingInterval}
	proxy := &metronome{direction: trace.Incoming, interval: d.IncomingInterval}
	for sent := 0; sent < len(t.Directions); {
		side := client
		if proxy.next() < client.next() {
			side = proxy
		}
		carries := t.Directions[sent] == side.direction && t.Times[sent] <= side.next()
		side.send(!carries)
		if carries {
			sent++
		}
	}
	for _, side := range []*metronome{client, proxy} {
		for len(side.cells) == 0 || len(side.cells)%d.Multiple != 0 {
			side.send(true)
		}
	}
	return withCells(t, merge(client.cells, proxy.cells))
}

type metronome struct {
	direction int8
	interval  time.Duration
	cells     []cell
}

func (m *metronome) next() time.Duration { return time.Duration(len(m.cells)) * m.interval }

func (m *metronome) send(dummy bool) { m.cells = append(m.cells, cell{m.next(), m.direction, dummy}) }

func (d *Tamaraw) settings() []setting {
	return []setting{
		{"out", &d.OutgoingInterval, 0.001, 1},
		{"in", &d.IncomingInterval, 0.001, 1},
		{"multiple", &d.Multiple, 1, mostDummies},
	}
}
