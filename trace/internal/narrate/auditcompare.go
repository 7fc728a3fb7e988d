package narrate

import (
	"cmp"
	"fmt"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/online"
)

// auditFactors holds the name, title, caption and first column of each comparison's table.
var auditFactors = map[online.Factor]result.Table{
	online.Models: {
		Name: "models", Title: "Models", Columns: []result.Column{{Name: "model", Label: "Model"}},
		Caption: "Each model is given the same traces.",
	},
	online.Crawl: {
		Name: "training", Title: "Crawled against genuine training traces", Columns: []result.Column{{Name: "training", Label: "Learned from"}},
		Caption: "All three are scored on the genuine traces only.",
	},
	online.HalfLife: {
		Name: "drift", Title: "Weighted against plain means", Columns: []result.Column{{Name: "mean", Label: "Mean"}},
		Caption: "A weighted mean follows a site that changes, and is noisier for one that does not.",
	},
	online.NestedSets: {
		Name: "set_sizes", Title: "Monitored sets of growing size", Columns: []result.Column{{Name: "set", Label: "Monitored set"}},
		Caption: "Each set is drawn at random and holds the smaller ones. Visits to the other sites count as unmonitored.",
	},
	online.RandomSets: {
		Name: "random_sets", Title: "Random monitored sets", Columns: []result.Column{{Name: "set", Label: "Monitored set"}},
		Caption: "The spread shows how much depends on which sites are monitored.",
	},
}

// auditComparison adds a table with a row for each attacker, and figures with a curve for each.
func auditComparison(r *result.Result, o *online.Outcome, c online.Comparison) {
	table, mark := auditFactors[c.Factor], result.Line
	if c.Factor == online.RandomSets {
		table.Title += " of " + prose.Count(o.Config.RandomSetSize, "site")
		mark = result.Strand // only their spread matters
	}
	table.Columns = []result.Column{
		table.Columns[0], rateColumn("accuracy", "Accuracy"), rateColumn("baseline_accuracy", "Baseline"),
		rateColumn("generalized_precision", "Precision"), rateColumn("generalized_recall", "Recall"),
		rateColumn("average_precision", "Average precision"),
	}
	var instant, curves []result.Series
	for i, s := range c.Scores {
		label := auditRowLabel(o, c, i)
		table.Rows = append(table.Rows, []any{label, s.Accuracy, s.Baseline, s.Precision, s.Recall, s.AveragePrecision})
		instant = append(instant, curveSeries(label, mark, s.Timeline.Accuracy))
		curves = append(curves, curveSeries(label, mark, s.PrecisionRecall))
	}
	r.Tables = append(r.Tables, table)
	addFigure(r, instantFigure(table.Name+"_instant_accuracy", table.Title+": instant accuracy", o.Exit.Timeline.Width, instant...))
	addFigure(r, monitoredOrNotFigure(table.Name+"_precision_recall", table.Title+": monitored or not", curves...))
}

func auditRowLabel(o *online.Outcome, c online.Comparison, row int) string {
	switch {
	case c.Factor == online.Crawl:
		return []string{"Crawl, frozen", "Crawl, then online", "Online only"}[row]
	case c.Factor == online.HalfLife:
		return []string{fmt.Sprintf("Half-life of %v visits", o.Config.Config.HalfLife), "All visits alike"}[row]
	case c.Factor == online.NestedSets:
		return prose.Count(c.Scores[row].SetSize, "site")
	case c.Factor == online.RandomSets:
		return fmt.Sprintf("Set %d", row+1)
	case row < len(o.TrainedOn):
		return fmt.Sprintf("Trained on %d traces a site", o.TrainedOn[row])
	default:
		return cmp.Or(o.Config.Models[row].Name, fmt.Sprintf("Model %d", row+1))
	}
}
