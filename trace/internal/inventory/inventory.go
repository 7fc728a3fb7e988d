// Package inventory counts what is in a dataset, from the summaries of its traces.
package inventory

import (
	"cmp"
	"maps"
	"slices"

	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// StubCells is the length below which a trace is an error page or a failed visit, as Deep Fingerprinting has it.
const StubCells = 50

// PooledBelow is how many traces a site of other people's circuits needs for a row of its own.
const PooledBelow = pseudonym.MinAggregate

// An Inventory is the counts of a dataset. Unless they say otherwise, they count traces.
type Inventory struct {
	All, Monitored, Unmonitored Group
	Sites                       []*Group // the largest first

	Cells, Outgoing int
	// Repeated traces share their directions with another. Keeping one of each would remove the Surplus.
	Repeated, Surplus             int
	Stubs, Untimed, Sized, Padded int
	Frozen                        int // with the same time on every cell
	OneWay                        int
}

// A Group is some traces, such as those of one site.
type Group struct {
	Name             string
	Private          bool      // some of them are other people's
	Lengths, Seconds []float64 // the latter of those that have times
}

// Take counts the records.
func Take(records []*record.Record) *Inventory {
	in, bySite, copies := new(Inventory), map[string]*Group{}, map[uint64]int{}
	for _, r := range records {
		if in.All.add(r); r.Site == "" {
			in.Unmonitored.add(r)
		} else {
			if bySite[r.Site] == nil {
				bySite[r.Site] = &Group{Name: r.Site}
			}
			in.Monitored.add(r)
			bySite[r.Site].add(r)
		}
		in.count(r.Summary)
		copies[r.Summary.Sequence]++
	}
	for _, n := range copies {
		if n > 1 {
			in.Repeated, in.Surplus = in.Repeated+n, in.Surplus+n-1
		}
	}
	in.Sites = slices.SortedFunc(maps.Values(bySite), func(a, b *Group) int {
		return cmp.Or(cmp.Compare(b.Len(), a.Len()), cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return in
}

func (in *Inventory) count(s record.Summary) {
	in.Cells, in.Outgoing = in.Cells+s.Cells, in.Outgoing+s.Outgoing
	countIf := func(n *int, is bool) {
		if is {
			*n++
		}
	}
	countIf(&in.Stubs, s.Cells < StubCells)
	countIf(&in.Untimed, !s.Timed)
	countIf(&in.Sized, s.Sized)
	countIf(&in.Padded, s.Padded)
	countIf(&in.Frozen, s.Timed && s.Duration == 0 && s.Cells >= StubCells)
	countIf(&in.OneWay, s.Outgoing == 0 || s.Outgoing == s.Cells)
}

func (g *Group) add(r *record.Record) {
	if g.Lengths, g.Private = append(g.Lengths, float64(r.Summary.Cells)), g.Private || r.Private; r.Summary.Timed {
		g.Seconds = append(g.Seconds, r.Summary.Duration.Seconds())
	}
}

// Len returns the number of traces.
func (g *Group) Len() int { return len(g.Lengths) }

// IsHidden reports whether the traces are too few to hide one person's visit.
func (g *Group) IsHidden() bool { return g.Private && g.Len() < PooledBelow }

// Pooled returns the sites that may be shown, and the others as one group.
func (in *Inventory) Pooled() (shown []*Group, pool *Group) {
	pool = &Group{Private: true}
	for _, site := range in.Sites {
		if site.IsHidden() {
			pool.Lengths, pool.Seconds = append(pool.Lengths, site.Lengths...), append(pool.Seconds, site.Seconds...)
		} else {
			shown = append(shown, site)
		}
	}
	return shown, pool
}

// Median sorts the values.
func Median(values []float64) result.Estimate {
	if len(values) == 0 {
		return result.Undefined()
	}
	slices.Sort(values)
	return result.Exact((values[(len(values)-1)/2] + values[len(values)/2]) / 2)
}
