// Package volume links sessions by how many requests they make. That is enough for devices whose traffic is the same every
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
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
)

const (
	// reach is how many later sessions a profile is compared with, on each side of its own size.
	reach = 16
	// hoursWeight is the distance between two sessions that share no hour. It equals that of sizes a third apart.
	hoursWeight = 0.3
)

// Kinds are the two linkers. One sees a session's size and hours. The other sees how often it asks for its two busiest
// hosts of those that no other session has, which is what masking leaves of a device that polls its own server.
var Kinds = []linker.Kind{kind("volume", whole), kind("masked-counts", masked)}

func kind(name string, measure func(all []*linker.Session) func(*linker.Session) shape) linker.Kind {
	return linker.Kind{Name: name, New: func(_ hostlog.Cut, seed uint64) linker.Linker {
		return matcher{rand.New(rand.NewPCG(seed, 0)), measure}
	}}
}

type matcher struct {
	random  *rand.Rand
	measure func(all []*linker.Session) func(*linker.Session) shape
}

// A shape is all that a linker sees of a session.
type shape struct {
	position int        // among the profiles or the sessions
	sizes    [2]float64 // logarithms
	slots    uint32
}

func whole([]*linker.Session) func(*linker.Session) shape {
	return func(s *linker.Session) shape {
		requests, slots := 0, uint32(0)
		for _, v := range s.Visits {
			requests, slots = requests+int(v.Count), slots|v.Slots
		}
		return shape{sizes: [2]float64{math.Log1p(float64(requests)), math.Log1p(float64(len(s.Visits)))}, slots: slots}
	}
}

func masked(all []*linker.Session) func(*linker.Session) shape {
	var seen []uint8 // by host: in how many sessions, up to 2
	for _, s := range all {
		for _, v := range s.Visits {
			seen = scratch.Extend(seen, int(v.Host)+1)
			seen[v.Host] = min(seen[v.Host]+1, 2)
		}
	}
	return func(s *linker.Session) shape {
		var first, second uint32
		for _, v := range s.Visits {
			if seen[v.Host] == 1 {
				first, second = max(first, v.Count), max(second, min(first, v.Count))
			}
		}
		return shape{sizes: [2]float64{math.Log1p(float64(first)), math.Log1p(float64(second))}}
	}
}

func (a shape) distance(b shape) float64 {
	apart := float64(bits.OnesCount32(a.slots^b.slots)) / float64(max(bits.OnesCount32(a.slots|b.slots), 1))
	return (math.Abs(a.sizes[0]-b.sizes[0])+math.Abs(a.sizes[1]-b.sizes[1]))/2 + hoursWeight*apart
}

func bySize(a, b shape) int { return cmp.Compare(a.sizes[0]+a.sizes[1], b.sizes[0]+b.sizes[1]) }

// shapes returns those of the sessions, in an order that says nothing of their users.
func (m matcher) shapes(sessions []*linker.Session, measure func(*linker.Session) shape) []shape {
	shapes := make([]shape, len(sessions))
	for i, position := range m.random.Perm(len(sessions)) {
		shapes[i] = measure(sessions[position])
		shapes[i].position = position
	}
	return shapes
}

// Observe implements [linker.Linker].
func (matcher) Observe(context.Context, []linker.Period) error { return nil }

// Link implements [linker.Linker]. It gives each profile the nearest session, and claims that if no other profile is nearer.
func (m matcher) Link(_ context.Context, profiles []linker.Profile, sessions []*linker.Session) (g linker.Guesses, _ error) {
	latest := make([]*linker.Session, len(profiles))
	for i, p := range profiles {
		latest[i] = p[len(p)-1]
	}
	measure := m.measure(slices.Concat(latest, sessions))
	later := m.shapes(sessions, measure)
	slices.SortStableFunc(later, bySize)
	type bid struct {
		linker.Link
		distance float64
	}
	bids := slices.Repeat([]bid{{distance: math.Inf(1)}}, len(sessions))
	for _, own := range m.shapes(latest, measure) {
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
