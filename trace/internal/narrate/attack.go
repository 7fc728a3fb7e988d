package narrate

import (
	"fmt"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

const minAggregate = pseudonym.MinAggregate

func rateColumn(name, label string) result.Column {
	return result.Column{Name: name, Label: label, Unit: result.Rate}
}

func countColumn(name, label string) result.Column {
	return result.Column{Name: name, Label: label, Unit: result.Count}
}

// addAttack records which attack ran, and what it could not see.
func addAttack(r *result.Result, s visit.Setup) {
	if r.Set("attack", s.Kind.Name); s.Config.Untimed && !s.IgnoreTimes {
		r.Warnf("these traces have no cell times, so the attacker saw only directions; times would tell it more")
	}
}

// addMembers adds a table of an ensemble and its members. Each list of scores fills a column, and has the ensemble's first.
func addMembers(
	r *result.Result, kind attack.Kind, members []attack.Member, caption string, columns []result.Column, scores ...[]result.Estimate,
) {
	if len(members) == 0 || len(scores) == 0 {
		return
	}
	table := result.Table{
		Name: "members", Title: "What gives the sites away", Caption: caption + " Each member of the attack is shown as if it guessed alone.",
		Columns: append([]result.Column{{Name: "member", Label: "Attacker"}, {Name: "sees", Label: "Sees"}}, columns...),
	}
	for i, m := range append([]attack.Member{{Name: kind.Name, Sees: "all of the below"}}, members...) {
		row := []any{m.Name, m.Sees}
		for _, column := range scores {
			row = append(row, column[i])
		}
		table.Rows = append(table.Rows, row)
	}
	r.Tables = append(r.Tables, table)
}

// siteName names a site, or a pool of that many.
func siteName(name string, pooled int) string {
	if pooled == 0 {
		return name
	}
	return fmt.Sprintf("(%s with fewer than %d traces)", prose.Count(pooled, "site"), minAggregate)
}
