package hostlog

import (
	"context"
	"math"
	"runtime"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
)

// A tally is one user's requests in one bin. They pile up in pending, and are summed into visits in bulk.
// That touches far less memory than a hash table of pairs would.
type tally struct {
	pending    []mark
	base       int64 // the start of the bin, on the clock that cuts bins
	start, end int64
	visits     []Visit // First and Last count from origin
	user       uint32
}

// origin returns a time before any request of the tally, whatever the zone's offset.
func (t *tally) origin() int64 { return t.base - 2*secondsPerDay }

// A mark is a request in a tally: its host, and its seconds since the origin above its 24th of the period.
type mark struct{ host, when uint32 }

const slotBits = 5

// A summer adds tallies up into one visit for each host.
type summer struct {
	visits []Visit
	// places holds, by host, its position in visits counted from 1, or 0.
	places []uint32
}

// add includes a tally, with shift added to its times.
func (s *summer) add(t *tally, shift uint32) {
	known := len(s.visits)
	s.visits = slices.Grow(s.visits, len(t.visits)+len(t.pending))
	// Whether a host is new cannot be guessed, so all hosts get their places first, without a branch.
	places, n := s.places, uint32(known)
	place := func(host uint32) {
		p, fresh := places[host], uint32(0)
		if p == 0 {
			fresh = 1
		}
		n += fresh
		places[host] = p | n&-fresh
	}
	for _, v := range t.visits {
		place(v.Host)
	}
	for _, m := range t.pending {
		place(m.host)
	}
	visits := s.visits[:n]
	for i := range visits[known:] {
		visits[known+i] = Visit{First: math.MaxUint32}
	}
	for _, v := range t.visits {
		visits[places[v.Host]-1].include(v.Host, v.Count, v.First+shift, v.Last+shift, v.Slots)
	}
	for _, m := range t.pending {
		at := m.when>>slotBits + shift
		visits[places[m.host]-1].include(m.host, 1, at, at, 1<<(m.when%(1<<slotBits)))
	}
	s.visits = visits
}

func (v *Visit) include(host, count, first, last, slots uint32) {
	v.Host, v.Count, v.First, v.Last, v.Slots = host, v.Count+count, min(v.First, first), max(v.Last, last), v.Slots|slots
}

func (s *summer) reset() {
	for _, v := range s.visits {
		s.places[v.Host] = 0
	}
	s.visits = s.visits[:0]
}

// sum turns each run of tallies into a session, on all cores, and empties the tallies.
func sum(runs [][]*tally, hosts int) []Session {
	sessions := make([]Session, len(runs))
	share := len(runs)/runtime.GOMAXPROCS(0) + 1
	_ = parallel.Chunks(context.Background(), len(runs), share, func(from, to int) { // it fails only with its context
		s := summer{places: make([]uint32, hosts)}
		var keys []uint64
		for i := from; i < to; i++ {
			first, last := runs[i][0], runs[i][len(runs[i])-1]
			s.reset()
			for _, t := range runs[i] {
				s.add(t, uint32(t.origin()-first.start))
				t.pending, t.visits = nil, nil
			}
			// Sorting plain numbers is much faster than sorting with a comparison function.
			keys = keys[:0]
			for j, v := range s.visits {
				keys = append(keys, uint64(v.Host)<<32|uint64(j))
			}
			slices.Sort(keys)
			sessions[i] = Session{User: first.user, Start: first.start, End: last.end, Visits: make([]Visit, len(keys))}
			for j, key := range keys {
				sessions[i].Visits[j] = s.visits[uint32(key)]
			}
		}
	})
	return sessions
}
