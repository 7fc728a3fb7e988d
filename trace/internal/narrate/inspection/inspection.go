// Package inspection words what is in a dataset. It stands apart from package narrate, so that reading traces
// does not depend on the attacks, some of which write traces.
package inspection

import (
	"fmt"
	"strings"
	"time"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/giveaway"
	"github.com/telltale-privacy/telltale/trace/internal/inventory"
)

// Report adds the inventory of a dataset in the given formats to r, which may have warnings already.
func Report(r *result.Result, in *inventory.Inventory, formats []string, labeling string) {
	r.Set("formats", formats)
	r.Metrics = []result.Metric{
		metric.Headline(metric.DatasetTraces.Exactly(in.All.Len())),
		metric.Headline(metric.DatasetSites.Exactly(len(in.Sites))),
		metric.Headline(metric.DatasetUnmonitored.Exactly(in.Unmonitored.Len())),
	}
	cells, outgoing, kind := metric.DatasetCells, metric.DatasetOutgoing, ""
	if in.Sized > 0 {
		cells, outgoing, kind = cells.Labeled("Packets"), outgoing.Labeled("Outgoing packets"), " They are packets with sizes, and not Tor cells."
	}
	r.Metrics = append(r.Metrics, cells.Exactly(in.Cells), outgoing.Exactly(in.Outgoing),
		metric.DatasetRepeated.Exactly(in.Repeated), metric.DatasetStubs.Exactly(in.Stubs), metric.DatasetUntimed.Exactly(in.Untimed))
	if in.Sized > 0 {
		r.Metrics = append(r.Metrics, metric.DatasetSized.Exactly(in.Sized))
	}
	if in.Padded > 0 {
		r.Metrics = append(r.Metrics, metric.DatasetPadded.Exactly(in.Padded))
	}
	warnOfTraces(r, in)
	warnOfSites(r, in)
	r.Tables = []result.Table{siteTable(in)}

	holds := prose.Count(in.Monitored.Len(), "trace") + " of " + prose.Count(len(in.Sites), "site")
	if in.Unmonitored.Len() > 0 {
		holds += " and " + prose.Count(in.Unmonitored.Len(), "unmonitored trace")
	}
	r.Finding = strings.TrimSpace(fmt.Sprintf("The dataset holds %s, in the format %s.%s %s",
		holds, strings.Join(formats, " and "), kind, labeling))
	switch n := len(r.Warnings); n {
	case 0:
		r.Advice = "Nothing looks wrong with it."
	case 1:
		r.Advice = "Read the warning before you trust an audit of it."
	default:
		r.Advice = fmt.Sprintf("Read the %d warnings before you trust an audit of it.", n)
	}
	hint.Advise(r, hint.AuditDataset{})
}

func warnOfTraces(r *result.Result, in *inventory.Inventory) {
	const longestVisit = 30 * time.Minute
	ofAll := func(some int) string { return prose.Number(some) + " of " + prose.Count(in.All.Len(), "trace") }
	if in.Repeated > 0 {
		r.Warnf("%s repeat the direction sequence of another, and keeping one of each would remove %s; repeats flatter an attacker",
			ofAll(in.Repeated), prose.Number(in.Surplus))
	}
	if in.Stubs > 0 {
		r.Warnf("%s are stubs of fewer than %d cells, such as error pages and failed visits", ofAll(in.Stubs), inventory.StubCells)
	}
	if in.Untimed > 0 {
		r.Warnf("%s have no times; an audit by directions alone can overrate a defense", ofAll(in.Untimed))
	}
	if in.Frozen > 0 {
		r.Warnf("%s have the same time on every cell, so their times are as good as missing", ofAll(in.Frozen))
	}
	if median := inventory.Median(in.All.Seconds).Value; median > longestVisit.Seconds() {
		r.Warnf("the median trace lasts %.0f seconds; check that the times are in seconds", median)
	}
	if 2*in.OneWay > in.All.Len() {
		r.Warnf("%s have cells in one direction only; check that incoming cells are negative", ofAll(in.OneWay))
	} else if 3*in.Outgoing > 2*in.Cells {
		r.Warnf("most cells are outgoing, which is rare for web pages; check that incoming cells are the negative ones")
	}
}

// warnOfSites names none, since they may be private.
func warnOfSites(r *result.Result, in *inventory.Inventory) {
	if len(in.Sites) == 0 {
		r.Warnf("no trace has a site, so there is nothing to audit")
		return
	}
	const unevenRatio = 5
	largest, median, smallest := in.Sites[0].Len(), in.Sites[len(in.Sites)/2].Len(), in.Sites[len(in.Sites)-1].Len()
	if largest >= unevenRatio*smallest {
		r.Warnf("the classes are very uneven: sites have from %d to %d traces, so the largest weigh most in overall figures", smallest, largest)
	}
	if median == 1 && len(in.Sites) >= inventory.PooledBelow {
		hint.Warn(r, hint.UnmonitoredFile{}, "most sites have a single trace")
	}
	giveaway.Length.Find(in.Monitored.Lengths, in.Unmonitored.Lengths, in.All.Private).Warn(r)
	giveaway.Duration.Find(in.Monitored.Seconds, in.Unmonitored.Seconds, in.All.Private).Warn(r)
}

func siteTable(in *inventory.Inventory) result.Table {
	table := result.Table{
		Name: "sites", Title: "Sites", Caption: "The sites with the most traces come first.",
		Columns: []result.Column{
			{Name: "site", Label: "Site"},
			{Name: "traces", Label: "Traces", Unit: result.Count},
			{Name: "median_cells", Label: "Median cells", Unit: result.Count},
			{Name: "median_seconds", Label: "Median seconds"},
		},
	}
	if in.Sized > 0 {
		table.Columns[2].Label = "Median packets"
	}
	addRow := func(name string, g *inventory.Group) {
		row := []any{name, g.Len(), inventory.Median(g.Lengths), inventory.Median(g.Seconds)}
		if g.IsHidden() {
			row[2], row[3] = result.Undefined(), result.Undefined()
		}
		if g.Len() > 0 {
			table.Rows = append(table.Rows, row)
		}
	}
	addRow("(unmonitored)", &in.Unmonitored)
	shown, pool := in.Pooled()
	for _, site := range shown {
		addRow(site.Name, site)
	}
	addRow(fmt.Sprintf("(%s with fewer than %d traces)", prose.Count(len(in.Sites)-len(shown), "private site"), inventory.PooledBelow), pool)
	return table
}
