package fingerprint

import (
	"math"
	"slices"
)

// nobody stands in for a site's number where there is no monitored site.
const nobody = -1

// means is the nearest-mean classifier. Its zero value knows no site and weighs all visits equally.
type means struct {
	// fading is the share of its weight that a visit loses with each later visit to its site.
	fading float64

	sites []int       // in the order in which they were first learned
	rows  map[int]int // each site's place in sites, sums and units
	sums  [][]float64 // a cosine ignores scale, so a sum serves for a mean
	units unitVectors
}

func (m *means) learn(site int, v []float32) {
	row, known := m.rows[site]
	if !known {
		if m.rows == nil {
			m.rows = map[int]int{}
		}
		row = len(m.sites)
		m.rows[site] = row
		m.sites = append(m.sites, site)
		m.sums = append(m.sums, make([]float64, len(v)))
		m.units.add(v)
	}
	sum := m.sums[row]
	for i, x := range v {
		sum[i] = sum[i]*(1-m.fading) + float64(x)
	}
	normalize(m.units.at(row), sum)
}

// A lookup finds the nearest means for a block of vectors, while the means of some sites change from one to the next.
// All other means are compared with the whole block at once, which is several times faster.
type lookup struct {
	means   *means
	queries unitVectors
	settled []match // for each query, among the means that do not change
	moving  []int   // rows
	known   int     // the rows from here on are of sites that are new in the block
}

// lookUp prepares for the vectors. Until the last is asked for, only the given sites may be learned.
func (m *means) lookUp(vectors [][]float32, learning []int) *lookup {
	l := &lookup{means: m, queries: unitsOf(vectors), known: len(m.sites)}
	for _, site := range learning {
		if row, known := m.rows[site]; known && !slices.Contains(l.moving, row) {
			l.moving = append(l.moving, row)
		}
	}
	l.settled = m.units.nearest(l.queries, func(_, row int) bool { return slices.Contains(l.moving, row) })
	return l
}

// nearest returns the site whose mean now has the least cosine distance to a vector of the block, or nobody if none is known.
func (l *lookup) nearest(query int) (site int, distance float64) {
	m, best, unit := l.means, l.settled[query], l.queries.at(query)
	for _, row := range l.moving {
		best = best.or(m.units.match(row, unit))
	}
	for row := l.known; row < len(m.sites); row++ {
		best = best.or(m.units.match(row, unit))
	}
	if best == noMatch {
		return nobody, math.Inf(1)
	}
	return m.sites[best.row], 1 - float64(best.cosine)
}
