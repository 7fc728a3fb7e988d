package tracefile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/result"
)

// pooledBelow is how many traces a site of other people's circuits needs for a row of its own.
const pooledBelow = pseudonym.MinAggregate

// Inspect says what is in a dataset, and what looks wrong with it. It reads as Read does, but keeps no
// cells, so the dataset may be larger than memory. Doubtful labels are warnings.
func Inspect(ctx context.Context, paths []string, o Options) (*result.Result, error) {
	o.LabelsOptional = true
	c, err := collect(ctx, paths, o, true)
	if err != nil {
		return nil, err
	}
	all, bySite := group{}, map[string]*group{}
	for _, r := range c.records {
		if bySite[r.Site] == nil {
			bySite[r.Site] = &group{name: r.Site}
		}
		all.add(r)
		bySite[r.Site].add(r)
	}
	unmonitored := cmp.Or(bySite[""], &group{})
	delete(bySite, "")
	sites := slices.SortedFunc(maps.Values(bySite), func(a, b *group) int {
		return cmp.Or(cmp.Compare(len(b.traces), len(a.traces)), cmp.Compare(len(a.name), len(b.name)), cmp.Compare(a.name, b.name))
	})

	r := &result.Result{Warnings: c.warnings}
	r.Set("formats", c.formats)
	r.AddCount("traces", "Traces", len(all.traces))
	r.AddCount("sites", "Sites", len(sites))
	r.AddCount("unmonitored", "Unmonitored traces", len(unmonitored.traces))
	r.AddCount("cells", "Cells", all.sum(func(s summary) int { return s.cells }))
	r.AddCount("outgoing", "Outgoing cells", all.sum(func(s summary) int { return s.outgoing }))
	for i := range 3 {
		r.Metrics[i].Headline = true
	}
	checkRepeats(r, c.records)
	checkTraces(r, all)
	checkClasses(r, sites)
	checkGiveaways(r, sites, unmonitored)
	r.Tables = []result.Table{siteTable(sites, unmonitored)}

	r.Finding = fmt.Sprintf("The dataset holds %s of %s and %s, in the format %s.",
		prose.Count(len(all.traces)-len(unmonitored.traces), "trace"), prose.Count(len(sites), "site"),
		prose.Count(len(unmonitored.traces), "unmonitored trace"), strings.Join(c.formats, " and "))
	r.Advice = `Nothing looks wrong with it. To see how well its sites can be told apart, run "telltale traces audit".`
	if len(r.Warnings) > 0 {
		r.Advice = fmt.Sprintf(`Read the %s before you trust what "telltale traces audit" says of it.`, prose.Count(len(r.Warnings), "warning"))
	}
	return r, nil
}

// A group is some traces, such as those of one site.
type group struct {
	name    string
	private bool // some of them are other people's
	traces  []summary
}

func (g *group) add(r *record) {
	g.traces, g.private = append(g.traces, r.summary), g.private || r.Private
}

func (g *group) sum(of func(summary) int) (total int) {
	for _, s := range g.traces {
		total += of(s)
	}
	return total
}

func (g *group) count(is func(summary) bool) (n int) {
	for _, s := range g.traces {
		if is(s) {
			n++
		}
	}
	return n
}

// sorted returns a measure of each trace that has it, in rising order.
func (g *group) sorted(m measure) []float64 {
	var values []float64
	for _, s := range g.traces {
		if v, ok := m.of(s); ok {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	return values
}

func (g *group) median(m measure) result.Estimate {
	values := g.sorted(m)
	if len(values) == 0 {
		return result.Undefined()
	}
	return result.Exact((values[(len(values)-1)/2] + values[len(values)/2]) / 2)
}

func siteTable(sites []*group, unmonitored *group) result.Table {
	table := result.Table{
		Name: "sites", Title: "Sites", Caption: "The sites with the most traces come first.",
		Columns: []result.Column{
			{Name: "site", Label: "Site"},
			{Name: "traces", Label: "Traces", Unit: result.Count},
			{Name: "median_cells", Label: "Median cells", Unit: result.Count},
			{Name: "median_seconds", Label: "Median seconds"},
		},
	}
	addRow := func(name string, g *group) {
		row := []any{name, len(g.traces), g.median(length), g.median(duration)}
		if g.private && len(g.traces) < pooledBelow { // too few to hide one person's visit
			row[2], row[3] = result.Undefined(), result.Undefined()
		}
		if len(g.traces) > 0 {
			table.Rows = append(table.Rows, row)
		}
	}
	addRow("(unmonitored)", unmonitored)
	pool, pooled := &group{private: true}, 0
	for _, site := range sites {
		if site.private && len(site.traces) < pooledBelow {
			pool.traces, pooled = append(pool.traces, site.traces...), pooled+1
		} else {
			addRow(site.name, site)
		}
	}
	addRow(fmt.Sprintf("(%s with fewer than %d traces)", prose.Count(pooled, "private site"), pooledBelow), pool)
	return table
}
