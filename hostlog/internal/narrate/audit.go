package narrate

import (
	"fmt"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/bayes"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

const transformsTitle, transformsCaption = "The paper's eight transforms", "Each weighs the counts in its own way."

// Audit reports an audit.
func Audit(o *audit.Outcome) *result.Result {
	r := &result.Result{}
	addAuditFinding(r, o)
	addAuditRates(r, o)
	if o.Lineup.Rivals {
		r.Tables = append(r.Tables, bestAndPaper(o))
	} else if len(o.Others) > 0 { // the AV row of the paper's table 3
		r.Tables = append(r.Tables, scoreTable("transforms", transformsTitle, transformsCaption, "Transform"))
		for _, s := range o.Others {
			r.Tables[0].Rows = append(r.Tables[0].Rows, scoreRow(s.Variant, s))
		}
	}
	if o.Lineup.Name == bayes.Name && len(o.Others) == 0 {
		r.Tables = append(r.Tables, caseTable(o.Strongest))
	}
	addSpread(r, o.ByUser)
	returning, all := o.Users()
	r.Metrics = append(r.Metrics,
		metric.Headline(metric.ReturningUsers.Exactly(returning)), metric.UsersEverLinked.Exactly(o.EverLinked),
		metric.DistinctiveHosts.Exactly(o.Linkability.Hosts), metric.UsersWithDistinctiveHost.Exactly(o.Linkability.Users))
	addDistinctions(r, o.Linkability.ByLength)
	if o.ShowNames {
		r.Tables = append(r.Tables, mostExposed(o.MostExposed))
	}
	if returned := o.Chance.N; returned < audit.FewReturns {
		r.Warnf("users return only %s, so the rates are rough; a longer log narrows their intervals", prose.Count(returned, "time"))
	}
	if o.Doubt != audit.NoDoubt {
		markInconclusive(r, Doubt(o.Doubt))
	}
	warnFewReturn(r, returning, all)
	if o.Trend != nil {
		addTrend(r, o.Trend)
	}
	recordLineup(r, o.Lineup)
	r.Set("learning", o.Learning)
	r.Set("show_names", o.ShowNames)
	recordCut(r, o.Cut)
	return r
}

func addAuditRates(r *result.Result, o *audit.Outcome) {
	s := o.Strongest
	r.Metrics = append(r.Metrics,
		metric.Headline(metric.ForcedLinkRate.Against(metric.ChanceLinkRate, o.Found)),
		metric.Headline(metric.LinkRate.Against(metric.ChanceLinkRate, s.Linked)),
		metric.ChanceLinkRate.Of(o.Chance),
		metric.Headline(metric.LinkPrecision.Of(s.Precision)),
		metric.LinkF1.Of(s.F1),
		metric.LinkAccuracy.Against(metric.AbsentAccuracy, s.Accuracy),
		metric.AbsentAccuracy.Of(s.Absent),
		metric.DetectableErrors.Of(s.Detectable),
		metric.UndetectableErrors.Of(s.Undetectable))
	if !s.Precision.Defined() {
		r.Warnf("%s is not defined, because the linker gave no user exactly one session", metric.LinkPrecision.Name)
	}
	for i, m := range metric.LinkCases {
		r.Metrics = append(r.Metrics, m.Exactly(s.Cases[i+1]))
	}
}

// caseTable is the 2010 paper's way of scoring.
func caseTable(s audit.Score) result.Table {
	table := result.Table{Name: "cases", Title: "The paper's six cases", Columns: []result.Column{
		{Name: "case", Label: "Outcome"}, {Name: "sessions", Label: "Sessions", Unit: result.Count},
	}}
	for i, m := range metric.LinkCases {
		table.Rows = append(table.Rows, []any{m.Label, s.Cases[i+1]})
	}
	return table
}

func bestAndPaper(o *audit.Outcome) result.Table {
	paper, caption := o.Others[0], "The same sessions, linked in two ways."
	if o.Strongest.Name == paper.Name {
		caption += fmt.Sprintf(" On this log the best is the paper's linker with the transform %s.", o.Strongest.Variant)
	} else if o.Strongest.Name != o.Lineup.Referee.Name {
		caption += fmt.Sprintf(" On this log the best is the linker %q.", o.Strongest.Name)
	}
	if paper.Sampled {
		caption += " In so large a crowd, the paper's linker is tried on a sample of the returns, which shows only whom it finds."
	}
	table := scoreTable("linkers", "The best linker and the 2010 paper's", caption, "Linker")
	table.Detail = true
	table.Rows = [][]any{scoreRow(o.Lineup.Name, o.Strongest), scoreRow(paper.Name, paper)}
	return table
}

// scoreTable returns a table that awaits a scoreRow for each linker.
func scoreTable(name, title, caption, first string) result.Table {
	column := func(m metric.Metric, label string) result.Column {
		return result.Column{Name: m.Name, Label: label, Unit: m.Unit}
	}
	table := result.Table{Name: name, Title: title, Caption: caption, Main: metric.ForcedLinkRate.Name, Columns: []result.Column{
		{Name: strings.ToLower(first), Label: first},
		column(metric.ForcedLinkRate, "Found"), column(metric.LinkRate, "Linked"), column(metric.LinkPrecision, "Right"),
		column(metric.LinkF1, "F1"), column(metric.LinkAccuracy, "Accuracy"), column(metric.AbsentAccuracy, "Baseline"),
	}}
	for i, m := range metric.LinkCases {
		table.Columns = append(table.Columns, column(m, fmt.Sprint("Case ", i+1)))
	}
	return table
}

func scoreRow(name string, s audit.Score) []any {
	row := []any{name, s.Found, s.Linked, s.Precision, s.F1, s.Accuracy, s.Absent}
	for _, n := range s.Cases[audit.Linked:] {
		row = append(row, n)
	}
	for i := 2; i < len(row) && s.Sampled; i++ {
		row[i] = result.Undefined()
	}
	return row
}

func mostExposed(users []audit.NamedUser) result.Table {
	table := result.Table{
		Name: "most_exposed", Title: "The most exposed users", Caption: "Shown by name, as asked. Do not pass this report on.",
		Columns: []result.Column{
			{Name: "user", Label: "User"},
			{Name: "linked", Label: "Linked", Unit: result.Count},
			{Name: "returns", Label: "Returns", Unit: result.Count},
			{Name: "linkability", Label: "Linkability"},
			{Name: "host", Label: "Their most telling host"},
		},
	}
	for _, u := range users {
		table.Rows = append(table.Rows, []any{u.Name, u.Linked, u.Returns, u.Linkability, u.Host})
	}
	return table
}
