// Package volume links sessions by their size and hours alone. That is enough for devices whose traffic is the same every
// day, even where every host is masked, and a model that was fitted on people does not trust it so far.
package volume

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
)

const (
	// reach is how many later sessions a profile is compared with, on each side of its own size.
	reach = 16
	// hoursWeight is the distance between two sessions that share no hour. It equals that of sizes a third apart.
	hoursWeight = 0.3
)

// Kind is the linker.
var Kind = linker.Kind{Name: "volume", New: func(_ hostlog.Cut, seed uint64) linker.Linker {
	return matcher{rand.New(rand.NewPCG(seed, 0))}
}}

type matcher struct{ random *rand.Rand }

// A shape is all that the linker sees of a session.
type shape struct {
	position        int     // among the profiles or the sessions
	requests, hosts float64 // logarithms
	slots           uint32
}

func (a shape) distance(b shape) float64 {
	apart := float64(bits.OnesCount32(a.slots^b.slots)) / float64(max(bits.OnesCount32(a.slots|b.slots), 1))
	return (math.Abs(a.requests-b.requests)+math.Abs(a.hosts-b.hosts))/2 + hoursWeight*apart
}

func bySize(a, b shape) int { return cmp.Compare(a.requests+a.hosts, b.requests+b.hosts) }

// shapes returns those of n sessions, in an order that says nothing of their users.
func (m matcher) shapes(n int, session func(int) *linker.Session) []shape {
	shapes := make([]shape, n)
	for i, position := range m.random.Perm(n) {
		visits, requests, slots := session(position).Visits, 0, uint32(0)
		for _, v := range visits {
			requests, slots = requests+int(v.Count), slots|v.Slots
		}
		shapes[i] = shape{position, math.Log1p(float64(requests)), math.Log1p(float64(len(visits))), slots}
	}
	return shapes
}

// Observe implements [linker.Linker].
func (matcher) Observe(context.Context, []linker.Period) error { return nil }

// Link implements [linker.Linker]. It gives each profile the nearest session, and claims that if no other profile is nearer.
func (m matcher) Link(_ context.Context, profiles []linker.Profile, sessions []*linker.Session) (g linker.Guesses, _ error) {
	later := m.shapes(len(sessions), func(i int) *linker.Session { return sessions[i] })
	slices.SortStableFunc(later, bySize)
	type bid struct {
		linker.Link
		distance float64
	}
	bids := slices.Repeat([]bid{{distance: math.Inf(1)}}, len(sessions))
	for _, own := range m.shapes(len(profiles), func(i int) *linker.Session { return profiles[i][len(profiles[i])-1] }) {
		at, _ := slices.BinarySearchFunc(later, own, bySize)
		nearest := slices.MinFunc(later[max(at-reach, 0):min(at+reach, len(later))], func(a, b shape) int {
			return cmp.Compare(own.distance(a), own.distance(b))
		})
		b := bid{linker.Link{Profile: own.position, Session: nearest.position}, own.distance(nearest)}
		if g.Forced = append(g.Forced, b.Link); b.distance < bids[b.Session].distance {
			bids[b.Session] = b
		}
	}
	for _, b := range bids {
		if !math.IsInf(b.distance, 1) {
			g.Claimed = append(g.Claimed, b.Link)
		}
	}
	return g, nil
}
