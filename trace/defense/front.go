package defense

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense/internal/link"
)

var frontKind = kind{name: "front", summary: "adds dummies early, and holds nothing back", presets: func() []preset {
	return []preset{
		{"ft-1", &front{1700, 1700, time.Second, 14 * time.Second}},
		{"ft-2", &front{2500, 2500, time.Second, 14 * time.Second}},
	}
}}

// front is FRONT (Gong and Wang, USENIX Security 2020). It hides the start of a visit under a random number of dummies.
type front struct {
	// Each side sends from 1 dummy up to its budget: Nc and Ns in the paper.
	clientBudget, proxyBudget int
	// Each side's dummies are densest at a time drawn between these: Wmin and Wmax.
	minWindow, maxWindow time.Duration
}

func (f *front) settings() []setting {
	return []setting{
		{"client", &f.clientBudget, 1, mostDummies},
		{"proxy", &f.proxyBudget, 1, mostDummies},
		{"min-window", &f.minWindow, 0, 3600},
		{"max-window", &f.maxWindow, f.minWindow.Seconds(), 3600},
	}
}

func (f *front) simulate(t trace.Trace, l *Link, rng *rand.Rand) (trace.Trace, error) {
	end := t.Duration()
	if l != nil {
		end = link.Never // the padding can put it off
	}
	client := f.dummies(trace.Outgoing, f.clientBudget, end, rng)
	proxy := f.dummies(trace.Incoming, f.proxyBudget, end, rng)
	if l == nil {
		return withDummies(t, merge(client, proxy)), nil
	}
	return l.runUntilLoaded(t, &timetable{client}, &timetable{proxy})
}

// dummies draws one side's dummies from a Rayleigh distribution, and keeps those before the end.
func (f *front) dummies(direction int8, budget int, end time.Duration, rng *rand.Rand) []cell {
	count := 1 + rng.IntN(budget)
	window := f.minWindow.Seconds() + rng.Float64()*(f.maxWindow-f.minWindow).Seconds()
	cells := make([]cell, 0, count)
	// The least of n exponential draws is one with n times the rate. Drawing in order saves a sort.
	exponential := 0.0
	for left := count; left > 0; left-- {
		exponential += rng.ExpFloat64() / float64(left)
		at := seconds(window * math.Sqrt(2*exponential))
		if at >= end {
			break
		}
		cells = append(cells, cell{at: at, direction: direction, dummy: true})
	}
	return cells
}

// A timetable sends dummies at times that are fixed in advance.
type timetable struct{ dummies []cell }

func (t *timetable) Start(s *link.Side) uint16 {
	t.Handle(s, link.PaddingSent, 0)
	return 1 << link.PaddingSent
}

func (t *timetable) Handle(s *link.Side, _ link.Event, _ int) {
	if len(t.dummies) > 0 {
		s.Pad(0, s.Origin()+t.dummies[0].at, link.Flags{})
		t.dummies = t.dummies[1:]
	}
}
