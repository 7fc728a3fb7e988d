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
	order  []rowPlace
}

type rowPlace struct{ part, row uint32 }

// rows yields each row of parts as often as it counts. The requests of a large step are dealt at random into rounds
// that are shuffled one by one, which makes every order as likely as one shuffle would.
func (s *shuffler) rows(parts []grouped.Part) iter.Seq2[grouped.Part, grouped.Row] {
	return func(yield func(grouped.Part, grouped.Row) bool) {
		var places []rowPlace
		var left []uint32
		requests := 0
		for p, part := range parts {
			for r, row := range part.Rows {
				places, left, requests = append(places, rowPlace{uint32(p), uint32(r)}), append(left, row.Count), requests+int(row.Count)
			}
		}
		for rounds := requests/max(s.atOnce, len(places)) + 1; rounds > 0; rounds-- {
			for _, place := range s.draw(places, left, rounds) {
				if !yield(parts[place.part], parts[place.part].Rows[place.row]) {
					return
				}
			}
		}
	}
}

// draw takes the first of so many rounds from the requests that are left of each row, and shuffles it.
func (s *shuffler) draw(places []rowPlace, left []uint32, rounds int) []rowPlace {
	s.order = s.order[:0]
	for i, n := range left {
		if rounds > 1 && n > 0 {
			n = uint32(distuv.Binomial{N: float64(n), P: 1 / float64(rounds), Src: s.random}.Rand())
		}
		for left[i] -= n; n > 0; n-- {
			s.order = append(s.order, places[i])
		}
	}
	s.random.Shuffle(len(s.order), func(i, j int) { s.order[i], s.order[j] = s.order[j], s.order[i] })
	return s.order
}
