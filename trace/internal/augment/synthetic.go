package augment

import (
	"math/rand/v2"

	"github.com/telltale-privacy/telltale/trace"
)

const (
	splicedShare = 0.5 // of synthetic sites: they join two parts
	croppedShare = 0.6 // of parts: they lose their end
	lateShare    = 0.4 // of parts: they lose their start
	sizeSpread   = 0.9 // of a part's incoming bursts
	paceSpread   = 0.7 // of a part's gaps
)

// A Part is a real site, and how each visit to it is changed. With only Site set, none is changed.
type Part struct {
	Site       []trace.Trace
	head, tail float64 // the shares of cells left off
	size, pace float32 // factors for incoming bursts and for gaps
}

// SyntheticSite returns the parts of a site that does not exist. Its visits come from different real
// visits, so they differ as those do, and the network meets far more sites than the data has.
// That is what keeps a long training from learning the real ones by heart.
func SyntheticSite(sites [][]trace.Trace, rng *rand.Rand) []Part {
	parts := make([]Part, 1, 2)
	if rng.Float64() < splicedShare {
		parts = parts[:2]
	}
	for i := range parts {
		p := Part{Site: sites[rng.IntN(len(sites))], size: spread(rng, sizeSpread), pace: spread(rng, paceSpread)}
		if rng.Float64() < croppedShare {
			p.tail = 0.2 + 0.6*rng.Float64()
		}
		if rng.Float64() < lateShare {
			p.head = (1 - p.tail) * 0.7 * rng.Float64()
		}
		parts[i] = p
	}
	return parts
}

// AddPart appends a part's share of one of its site's visits.
func (v *Visit) AddPart(p Part, visit int, rng *rand.Rand) {
	if p.size == 0 {
		v.Add(p.Site[visit])
		return
	}
	t := p.Site[visit].Unpack()
	n := len(t.Directions)
	v.spare = appendCells(v.spare[:0], &t, int(p.head*float64(n)), n-int(p.tail*float64(n)))
	// An incoming burst keeps its first cell. Each further one adds to what is owed.
	var owed, gap float32
	previous := trace.Outgoing
	for _, c := range v.spare {
		switch {
		case c.direction == trace.Outgoing:
			owed = 1
		case previous == trace.Outgoing:
			owed = 1 + rng.Float32()
		default:
			owed += p.size
		}
		previous, gap = c.direction, gap+c.gap*p.pace
		for ; owed >= 1; owed-- {
			v.cells, gap = append(v.cells, cell{gap, c.direction}), 0
		}
	}
}
