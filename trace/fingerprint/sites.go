package fingerprint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// A siteRow is what a report says of one site, or of the pool.
type siteRow struct {
	registeredSite
	siteTally
}

func (s siteRow) recall() float64 { return float64(s.right) / float64(s.traces) }

// siteRows returns the sites that have traces, the most exposed first. The sites of other people's
// circuits that have too few traces for an aggregate are in pool instead, whose name is empty if there are none.
func siteRows(sites []registeredSite, tallies []siteTally) (rows []siteRow, pool siteRow) {
	pooled := 0
	for number, t := range tallies {
		switch {
		case t.traces == 0:
		case sites[number].private && t.traces < minAggregate:
			pooled++
			pool.siteTally = siteTally{pool.traces + t.traces, pool.right + t.right, pool.mistakenFor + t.mistakenFor}
			pool.name = poolName(pooled)
		default:
			rows = append(rows, siteRow{sites[number], t})
		}
	}
	slices.SortStableFunc(rows, func(a, b siteRow) int {
		return cmp.Or(cmp.Compare(b.recall(), a.recall()), cmp.Compare(b.traces, a.traces))
	})
	return rows, pool
}

func poolName(sites int) string {
	return fmt.Sprintf("(%s with fewer than %d traces)", prose.Count(sites, "site"), minAggregate)
}

func addSiteTable(r *result.Result, rows []siteRow, pool siteRow) {
	table := result.Table{
		Name: "sites", Title: "Sites, the most exposed first",
		Caption: "The false negative rate is the share of a site's visits that were not named rightly. " +
			"False alarms are other visits that were taken for it.",
		Columns: []result.Column{
			{Name: "site", Label: "Site"},
			{Name: "traces", Label: "Traces", Unit: result.Count},
			{Name: "false_negative_rate", Label: "False negative rate", Unit: result.Rate},
			{Name: "false_alarms", Label: "False alarms", Unit: result.Count},
		},
	}
	if pool.traces > 0 {
		rows = append(slices.Clip(rows), pool)
	}
	for _, s := range rows {
		rate := result.Proportion(s.traces-s.right, s.traces)
		if s == pool && pool.traces < minAggregate {
			rate = result.Undefined()
			r.Warnf("the pooled sites have fewer than %d traces together, so their rate is withheld", minAggregate)
		}
		table.Rows = append(table.Rows, []any{s.name, s.traces, rate, s.mistakenFor})
	}
	if len(table.Rows) > 0 {
		r.Tables = append(r.Tables, table)
	}
}
