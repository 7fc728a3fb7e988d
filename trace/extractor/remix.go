package extractor

import (
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/trace"
)

// A remix makes up sites from real ones. The visits to a made-up site come from different real
// visits, so they differ as those do, and the network meets far more sites than the data has.
type remix struct {
	splice  float64 // the share that joins two sites
	crop    float64 // the share of parts that lose their end
	behead  float64 // the share of parts that lose their start
	reverse float64 // the share of parts that run backward
	size    float64 // the spread of a part's incoming bursts
	stretch float64 // the spread of a part's gaps
}

// A part is a site, and how each visit to it is changed. The zero value of the rest changes nothing.
type part struct {
	site          []trace.Trace
	head, tail    float64 // the shares of cells left off
	reversed      bool
	size, stretch float32
}

func (r *remix) draw(rng *rand.Rand, sites [][]trace.Trace) []part {
	parts := make([]part, 1, 2)
	if rng.Float64() < r.splice {
		parts = parts[:2]
	}
	for i := range parts {
		p := part{site: sites[rng.IntN(len(sites))], reversed: rng.Float64() < r.reverse}
		if rng.Float64() < r.crop {
			p.tail = 0.2 + 0.6*rng.Float64()
		}
		if rng.Float64() < r.behead {
			p.head = (1 - p.tail) * 0.7 * rng.Float64()
		}
		if r.size > 0 {
			p.size = spread(rng, r.size)
		}
		if r.stretch > 0 {
			p.stretch = spread(rng, r.stretch)
		}
		parts[i] = p
	}
	return parts
}

// add appends a visit to b.cells.
func (p *part) add(b *batch, t *trace.Trace, rng *rand.Rand) {
	if p.head == 0 && p.tail == 0 && !p.reversed && p.size == 0 && p.stretch == 0 {
		b.cells = appendCells(b.cells, t)
		return
	}
	b.spare = appendCells(b.spare[:0], t)
	n := float64(len(b.spare))
	cells := b.spare[int(p.head*n) : len(b.spare)-int(p.tail*n)]
	if p.reversed {
		slices.Reverse(cells)
	}
	if p.stretch > 0 {
		for i := range cells {
			cells[i].gap *= p.stretch
		}
	}
	if p.size > 0 {
		b.cells = resizeBursts(b.cells, cells, p.size, 0, rng)
	} else {
		b.cells = append(b.cells, cells...)
	}
}
