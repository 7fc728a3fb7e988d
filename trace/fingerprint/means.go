package fingerprint

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/telltale-privacy/telltale/internal/parallel"
)

// nobody stands in for a site's number where there is no monitored site.
const nobody = -1

// directions is a list of vectors of length 1, stored end to end.
type directions struct {
	size   int
	values []float32
}

func (d *directions) len() int { return len(d.values) / max(d.size, 1) }

func (d *directions) at(i int) []float32 { return d.values[i*d.size:][:d.size] }

func (d *directions) add(v []float32) {
	d.size = len(v)
	d.values = append(d.values, v...)
	normalize(d.at(d.len()-1), v)
}

// cosines returns the cosine of each vector with a unit vector. It reuses the memory of into.
func (d *directions) cosines(unit, into []float32) []float32 {
	n := d.len()
	into = slices.Grow(into[:0], n)[:n]
	const rowsPerCore = 2048 // fewer are done before another core wakes
	_ = parallel.Chunks(context.Background(), n, rowsPerCore, func(from, to int) {
		gonum.Implementation{}.Sgemv(blas.NoTrans, to-from, d.size, 1, d.values[from*d.size:], d.size, unit, 1, 0, into[from:], 1)
	})
	return into
}

// normalize writes v, scaled to length 1, to unit. A zero vector stays zero.
func normalize[T float32 | float64](unit []float32, v []T) {
	var squares float64
	for _, x := range v {
		squares += float64(x) * float64(x)
	}
	scale := 0.0
	if squares > 0 {
		scale = 1 / math.Sqrt(squares)
	}
	for i, x := range v {
		unit[i] = float32(float64(x) * scale)
	}
}

// argmax returns the place of the first of the largest values.
func argmax(values []float32) int {
	best, largest := 0, values[0]
	for i, x := range values {
		if x > largest {
			best, largest = i, x
		}
	}
	return best
}

// means is the nearest-mean classifier. Its zero value knows no site and weighs all visits equally.
type means struct {
	// fading is the share of its weight that a visit loses with each later visit to its site.
	fading float64

	sites []int       // in the order in which they were first learned
	rows  map[int]int // each site's place in sites, sums and units
	sums  [][]float64 // a cosine ignores scale, so a sum serves for a mean
	units directions

	unit, cosines []float32 // scratch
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

// compare returns the cosine of v with the mean of each of m.sites. The next call reuses the slice.
func (m *means) compare(v []float32) []float32 {
	m.unit = append(m.unit[:0], v...)
	normalize(m.unit, v)
	m.cosines = m.units.cosines(m.unit, m.cosines)
	return m.cosines
}

// nearest returns the site whose mean has the least cosine distance to v, or nobody if none is known.
func (m *means) nearest(v []float32) (site int, distance float64) {
	if len(m.sites) == 0 {
		return nobody, math.Inf(1)
	}
	cosines := m.compare(v)
	row := argmax(cosines)
	return m.sites[row], 1 - float64(cosines[row])
}

// reader returns a copy with scratch memory of its own, for one goroutine to guess with while nothing is learned.
func (m *means) reader() *means { return &means{sites: m.sites, units: m.units} }
