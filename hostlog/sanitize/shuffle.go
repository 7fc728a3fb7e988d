package sanitize

import (
	"iter"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
)

// A shuffler puts the requests of a time step in random order.
type shuffler struct {
	random *rand.Rand
	atOnce int // about the most requests that it holds

	distinct, order []request // scratch, as is the next
	left            []uint32
}

// A request is a line of the copy, less its time.
type request struct{ session, host, values uint32 }

// rows yields each row of parts as often as it counts. The requests of a large step are dealt at random into rounds
// that are shuffled one by one, which makes every order as likely as one shuffle would.
func (s *shuffler) rows(parts []grouped.Part) iter.Seq[request] {
	return func(yield func(request) bool) {
		s.distinct, s.left = s.distinct[:0], s.left[:0]
		requests := 0
		for _, part := range parts {
			for _, row := range part.Rows {
				s.distinct = append(s.distinct, request{uint32(part.Session), row.Host, row.Values})
				s.left, requests = append(s.left, row.Count), requests+int(row.Count)
			}
		}
		for rounds := requests/max(s.atOnce, len(s.distinct)) + 1; rounds > 0; rounds-- {
			for _, r := range s.draw(rounds) {
				if !yield(r) {
					return
				}
			}
		}
	}
}

// draw takes the first of so many rounds from the requests that are left of each row, and shuffles it.
func (s *shuffler) draw(rounds int) []request {
	s.order = s.order[:0]
	for i, n := range s.left {
		if rounds > 1 && n > 0 {
			n = uint32(distuv.Binomial{N: float64(n), P: 1 / float64(rounds), Src: s.random}.Rand())
		}
		for s.left[i] -= n; n > 0; n-- {
			s.order = append(s.order, s.distinct[i])
		}
	}
	s.random.Shuffle(len(s.order), func(i, j int) { s.order[i], s.order[j] = s.order[j], s.order[i] })
	return s.order
}
