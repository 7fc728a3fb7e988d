package disclosure

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/floats"

	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
)

// topMasked is how many of the reference's masked domains are guessed among.
const topMasked = 100

// An unmasker guesses the domain of a masked row by naive Bayes, from the row's number of requests and from the
// lasting hosts that its session has in the same time step.
type unmasker struct {
	reference *side
	domains   []uint32
	bySize    [33][]float64 // by the bits of a row's count and by domain, the logarithm of the rows
	byHost    [][]float64   // by host of the reference and by domain, the log likelihood ratio
	context   []float64     // the sum of those for the present step
	scores    []float64
}

func newUnmasker(log *grouped.Log, reference *side) *unmasker {
	requests := make([]int, len(log.Hosts))
	for _, s := range reference.sessions {
		for _, r := range s.Rows {
			if r.IsMasked() {
				requests[log.DomainOf(r)] += int(r.Count)
			}
		}
	}
	u := &unmasker{reference: reference, domains: log.Top(requests, topMasked), byHost: make([][]float64, len(reference.hosts))}
	place := map[uint32]int{}
	for d, domain := range u.domains {
		place[domain] = d
	}
	rows := make([]float64, len(u.domains))
	u.context, u.scores = make([]float64, len(rows)), make([]float64, len(rows))
	for _, table := range [][][]float64{u.bySize[:], u.byHost} {
		for i := range table {
			table[i] = make([]float64, len(rows))
		}
	}
	reference.eachStep(func(_ *grouped.Session, step []grouped.Row) {
		clear(u.context)
		for _, r := range step {
			if d, ok := place[log.DomainOf(r)]; ok && r.IsMasked() {
				u.context[d]++
				u.bySize[bits.Len32(r.Count)][d]++
			}
		}
		floats.Add(rows, u.context)
		for _, r := range step {
			if i, ok := reference.place[r.Host]; ok {
				floats.Add(u.byHost[i], u.context)
			}
		}
	})
	u.takeLogarithms(rows)
	return u
}

// takeLogarithms turns counts into scores, given the rows of each domain.
func (u *unmasker) takeLogarithms(rows []float64) {
	const smoothing = 2
	for _, counts := range u.bySize {
		for d, n := range counts {
			counts[d] = math.Log(n + 0.1)
		}
	}
	for _, counts := range u.byHost {
		usual := floats.Sum(counts) / floats.Sum(rows)
		for d, n := range counts {
			counts[d] = math.Log((n + smoothing) / (usual*rows[d] + smoothing))
		}
	}
}

// see takes in a session's time step, whose lasting hosts are known only through guesses.
func (u *unmasker) see(step []grouped.Row, guesses map[uint32]uint32) {
	clear(u.context)
	seen := 0.0
	for _, r := range step {
		if guess, ok := guesses[r.Host]; ok {
			floats.Add(u.context, u.byHost[u.reference.place[guess]])
			seen++
		}
	}
	floats.Scale(1/math.Sqrt(max(seen, 1)), u.context) // hosts that come together repeat each other's evidence
}

// guess returns the likeliest domain of a masked row of the present step, or grouped.Masked if it knows none.
func (u *unmasker) guess(r grouped.Row) uint32 {
	if len(u.domains) == 0 {
		return grouped.Masked
	}
	return u.domains[floats.MaxIdx(floats.AddTo(u.scores, u.context, u.bySize[bits.Len32(r.Count)]))]
}
