package narrate

import (
	"fmt"
	"time"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/benchmark"
)

func scoreCaption(c benchmark.Conditions) string {
	caption := fmt.Sprintf("On the same %d folds.", c.Folds)
	if c.Test != nil {
		caption = "On the given test set."
	} else if c.FirstFold {
		caption = fmt.Sprintf("On the first of %d folds.", c.Folds)
	}
	if c.Unmonitored > 0 {
		caption += " Accuracy, F1 and bits are those of the monitored visits. TPR and FPR are the true and false positive rates."
	}
	return caption
}

func scoreColumns(c benchmark.Conditions) []result.Column {
	columns := []result.Column{{Name: "attack", Label: "Attack"}, rateColumn("accuracy", "Accuracy"), {Name: "macro_f1", Label: "Macro F1"}}
	if c.Unmonitored > 0 {
		columns = append(columns,
			rateColumn("true_positive_rate", "TPR"), rateColumn("false_positive_rate", "FPR"), rateColumn("r_precision", "r-precision"))
	}
	return append(columns, result.Column{Name: "leakage_bits", Label: "Bits"})
}

func scoreRow(c benchmark.Conditions, s benchmark.Score) []any {
	row := []any{scoreName(s), s.Accuracy, s.MacroF1}
	if c.Unmonitored > 0 {
		row = append(row, s.Recall, s.FalsePositiveRate, s.RPrecision)
	}
	return append(row, s.Bits)
}

func scoreName(s benchmark.Score) string {
	switch {
	case s.Skipped.Cells > 0:
		return fmt.Sprintf("%s, after %s", s.Name, prose.Count(s.Skipped.Cells, "cell"))
	case s.Skipped.Time > 0:
		return fmt.Sprintf("%s, after %v", s.Name, s.Skipped.Time.Round(100*time.Millisecond))
	}
	return s.Name
}

func addAttackDifferences(r *result.Result, scores []benchmark.Score, seed uint64) {
	t := result.Table{
		Name: "differences", Title: "Differences in accuracy", Detail: len(scores) > 3, // 21 rows for all attacks
		Caption: "The interval is paired: it resamples the same sites for both attacks. If it holds 0, they may be equally strong.",
		Columns: []result.Column{{Name: "attack", Label: "Attack"}, {Name: "minus", Label: "Minus"}, rateColumn("difference", "Difference")},
	}
	for i, a := range scores {
		for _, b := range scores[i+1:] {
			t.Rows = append(t.Rows, []any{a.Name, b.Name, a.Minus(b, seed)})
		}
	}
	if len(t.Rows) > 0 {
		r.Tables = append(r.Tables, t)
	}
}

func addConfusions(r *result.Result, s benchmark.Score) {
	t := result.Table{
		Name: "confusions", Detail: true, Title: "The sites that " + s.Name + " confuses most",
		Columns: []result.Column{
			{Name: "site", Label: "Site"}, {Name: "taken_for", Label: "Taken for"},
			{Name: "visits", Label: "Visits", Unit: result.Count}, rateColumn("share", "Share of the site's visits"),
		},
	}
	for _, c := range s.Confusions {
		t.Rows = append(t.Rows, []any{c.Site, c.TakenFor, c.Count, result.Proportion(c.Count, c.Of)})
	}
	if len(t.Rows) > 0 {
		r.Tables = append(r.Tables, t)
	}
}

func addThresholdCurves(r *result.Result, scores []benchmark.Score, ratio float64) {
	const each = " Each point is a threshold of the table \"thresholds\"."
	found := result.Axis{Label: "True positive rate", Unit: result.Rate}
	roc := result.Figure{
		Name: "roc", Title: "True against false positives", X: result.Axis{Label: "False positive rate", Unit: result.Rate}, Y: found,
		Caption: "A true positive is a monitored visit that is given the right site." + each,
	}
	precision := result.Figure{
		Name: "precision_recall", Title: "Precision against recall", X: found, Y: result.Axis{Label: "r-precision", Unit: result.Rate},
		Caption: fmt.Sprintf("How often a named site is right, with %.4g unmonitored visits for each monitored one.", ratio) + each,
	}
	t := result.Table{
		Name: "thresholds", Detail: true, Title: "Thresholds",
		Caption: "The attack names its likeliest site if the distance is at most the threshold. For most attacks, that is 1 minus the " +
			"site's probability. WPR is the share of monitored visits that are given a wrong site.",
		Columns: []result.Column{
			{Name: "attack", Label: "Attack"}, {Name: "threshold", Label: "Threshold"}, rateColumn("true_positive_rate", "TPR"),
			rateColumn("wrong_positive_rate", "WPR"), rateColumn("false_positive_rate", "FPR"),
			rateColumn("precision", "Precision"), rateColumn("r_precision", "r-precision"),
		},
	}
	for _, s := range scores {
		rates, precisions := result.Series{Label: s.Title}, result.Series{Label: s.Title}
		for _, p := range s.Curve {
			rates.Add(p.FalsePositiveRate, result.Exact(p.Recall))
			precisions.Add(p.Recall, result.Exact(p.RPrecision))
			t.Rows = append(t.Rows, []any{s.Name, p.Distance, p.Recall, p.WrongPositiveRate, p.FalsePositiveRate, p.Precision, p.RPrecision})
		}
		roc.Series, precision.Series = append(roc.Series, rates), append(precision.Series, precisions)
	}
	addFigure(r, roc)
	if addFigure(r, precision); len(t.Rows) > 0 {
		r.Tables = append(r.Tables, t)
	}
}

func guessingLine(x, chance float64) result.Series {
	return result.Series{Label: "Guessing", Mark: result.Reference, X: []float64{x}, Y: []float64{chance}}
}

func addLearningCurves(r *result.Result, c benchmark.Curves, chance float64) {
	add := func(name, title, label, caption string, points []benchmark.Point) {
		if len(points) == 0 {
			return
		}
		series := result.Series{Label: c.Attacker.Title}
		for _, p := range points {
			addPoint(&series, p.X, p.Accuracy)
		}
		addFigure(r, result.Figure{
			Name: name, Title: title, X: result.Axis{Label: label, Log: true}, Y: result.Axis{Label: "Accuracy", Unit: result.Rate},
			Caption: caption + " To save time, this is the first fold alone, in a closed world, and no network is trained.",
			Series:  []result.Series{series, guessingLine(points[0].X, chance)},
		})
	}
	add("accuracy_by_visits", "Accuracy by visits to each site", "Training visits to each site",
		"The attack is trained anew for each point.", c.ByVisits)
	add("accuracy_by_seconds", "Accuracy by seconds of the load", "Seconds seen",
		"The attack is trained and tested on the start of each load, with "+prose.Count(c.Shots, "visit")+" to each site.", c.BySeconds)
}

// Folds lists the fold of each trace.
func Folds(placements []benchmark.Placement) result.Table {
	t := result.Table{Name: "folds", Columns: []result.Column{{Name: "row"}, {Name: "name"}, {Name: "site"}, {Name: "fold"}}}
	for _, p := range placements {
		t.Rows = append(t.Rows, []any{p.Row, p.Name, p.Site, p.Fold})
	}
	return t
}
