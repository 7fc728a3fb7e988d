package defense

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

var frontKind = kind{name: "front", summary: "adds dummies early, and holds nothing back", presets: func() []preset {
	return []preset{
		{"ft-1", &Front{1700, 1700, time.Second, 14 * time.Second}},
		{"ft-2", &Front{2500, 2500, time.Second, 14 * time.Second}},
	}
}}

// Front is FRONT (Gong and Wang, USENIX Security 2020). It hides the start of a visit under a
// random number of dummies, and delays nothing.
type Front struct {
	// Each side sends from 1 dummy up to its budget: Nc and Ns in the paper.
	ClientBudget, ProxyBudget int
	// Each side's dummies are densest at a time drawn between these: Wmin and Wmax.
	MinWindow, MaxWindow time.Duration
}

// Defend implements [Defense].
func (f *Front) Defend(t trace.Trace, rng *rand.Rand) trace.Trace {
	t = t.Unpack()
	end := t.Duration()
	client := f.dummies(trace.Outgoing, f.ClientBudget, end, rng)
	proxy := f.dummies(trace.Incoming, f.ProxyBudget, end, rng)
	return withCells(t, merge(cellsOf(t), merge(client, proxy)))
}

// dummies draws one side's dummies from a Rayleigh distribution, and keeps those before the end.
func (f *Front) dummies(direction int8, budget int, end time.Duration, rng *rand.Rand) []cell {
	count := 1 + rng.IntN(budget)
	window := f.MinWindow.Seconds() + rng.Float64()*(f.MaxWindow-f.MinWindow).Seconds()
	cells := make([]cell, 0, count)
	// The least of n exponential draws is one with n times the rate. Drawing in order saves a sort.
	exponential := 0.0
	for left := count; left > 0; left-- {
		exponential += rng.ExpFloat64() / float64(left)
		at := seconds(window * math.Sqrt(2*exponential))
		if at >= end {
			break
		}
		cells = append(cells, cell{at, direction, true})
	}
	return cells
}

func (f *Front) settings() []setting {
	return []setting{
		{"client", &f.ClientBudget, 1, mostDummies},
		{"proxy", &f.ProxyBudget, 1, mostDummies},
		{"min-window", &f.MinWindow, 0, 3600},
		{"max-window", &f.MaxWindow, f.MinWindow.Seconds(), 3600},
	}
}
