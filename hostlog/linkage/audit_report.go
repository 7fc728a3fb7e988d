package linkage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage/internal/attack"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// namedUsers is how many users a report lists when it is asked for names.
const namedUsers = 25

// caseLabels describe the paper's six outcomes.
var caseLabels = [...]string{
	attack.Linked:      "Right: the user was found",
	attack.Gone:        "Right: the user was seen to be absent",
	attack.ManyWrong:   "Visibly wrong: several sessions, none theirs",
	attack.AmongOthers: "Visibly wrong: several sessions, one theirs",
	attack.Lost:        "Silently wrong: the user was lost",
	attack.Mistaken:    "Silently wrong: somebody else was taken for them",
}

func caseName(c attack.Case) string { return fmt.Sprint("case_", int(c)) }

func auditReport(c *contest, links *linkability, sessions *hostlog.Sessions, options Options) *result.Result {
	lead, byDefault := c.playing(options.lead()), options.lead().Linker == Best
	if byDefault {
		lead = c.strongest()
	}
	rates, signatures := lead.rates(options.Seed), links.signatures()
	if byDefault {
		rates.Exposed = c.exposure(options.Seed).Best
	}

	r := &result.Result{}
	doubt := doubtNames(rates.Exposed, rates.Chance.Value, c.players[0].tally.Total)
	r.Finding, r.Advice = verdict(rates, doubt, c.pairs, sessions)
	addRates(r, rates, lead.tally.Total)
	if byDefault {
		r.Tables = append(r.Tables, linkersTable(c, lead, options.Seed))
	} else {
		r.Advice += " These figures are for the 2010 paper's method; the default linker is usually stronger."
	}
	if options.Transform == AllTransforms {
		r.Tables = append(r.Tables, transformsTable(c, options.Seed))
	}
	addSpread(r, lead.tally.ByUser)
	links.report(r, signatures, options.Seed)
	if options.ShowNames {
		r.Tables = append(r.Tables, namesTable(lead.tally.ByUser, links, signatures, sessions))
	}
	if returned := rates.Linked.N; returned < FewReturns {
		r.Warnf("users return only %s, so the rates are rough; a longer log narrows their intervals", prose.Count(returned, "time"))
	}
	if doubt != "" {
		MarkInconclusive(r, doubt)
	}
	if warning := coverageDoubt(lead.tally.Users()); warning != "" {
		r.Warnf("%s", warning)
	}
	options.record(r)
	r.Set("learning", options.Learning)
	r.Set("show_names", options.ShowNames)
	RecordCut(r, sessions.Cut)
	return r
}

func addRates(r *result.Result, rates attack.Rates, total attack.Record) {
	for _, m := range []result.Metric{
		{Name: "link_rate", Label: "Returning users linked", Estimate: rates.Linked, Baseline: "chance_link_rate", Headline: true},
		{Name: "chance_link_rate", Label: "Linked by guessing", Estimate: rates.Chance},
		{Name: "link_precision", Label: "Links that are right", Estimate: rates.Precision, Headline: true},
		{Name: "link_f1", Label: "Both in one figure (link F1)", Estimate: rates.F1},
		{Name: "forced_link_rate", Label: "Found when made to guess for everybody", Estimate: rates.Exposed, Baseline: "chance_link_rate"},
		{Name: "accuracy", Label: "The 2010 paper's accuracy", Estimate: rates.Accuracy, Baseline: "baseline_accuracy"},
		{Name: "baseline_accuracy", Label: `Accuracy of always saying "absent"`, Estimate: rates.Absent},
		{Name: "detectable_errors", Label: "Errors that the observer can see", Estimate: rates.Detectable},
		{Name: "undetectable_errors", Label: "Errors that it cannot see", Estimate: rates.Undetectable},
	} {
		m.Unit = result.Rate
		r.Metrics = append(r.Metrics, m)
	}
	if !rates.Precision.Defined() {
		r.Warnf("link_precision is not defined, because the linker gave no user exactly one session")
	}
	for c := attack.Linked; c <= attack.Mistaken; c++ {
		r.AddCount(caseName(c), fmt.Sprintf("Case %d. %s", c, caseLabels[c]), total.Cases[c])
	}
}

// transformsTable is the AV row of the paper's table 3.
func transformsTable(c *contest, seed uint64) result.Table {
	table := comparison("transforms", "The paper's eight transforms", "Each weighs the counts in its own way.", "Transform")
	for _, p := range c.players {
		table.Rows = append(table.Rows, comparisonRow(string(p.Transform), p, seed))
	}
	return table
}

func linkersTable(c *contest, best *player, seed uint64) result.Table {
	caption := "The same sessions, linked in two ways."
	if best.Linker == Paper {
		caption += fmt.Sprintf(" On this log the best is the paper's linker with the transform %s.", best.Transform)
	}
	table := comparison("linkers", "The best linker and the 2010 paper's", caption, "Linker")
	table.Rows = [][]any{
		comparisonRow(string(Best), best, seed),
		comparisonRow(string(Paper), c.playing(Attacker{Paper, TFN}), seed),
	}
	return table
}

// comparison returns a table that awaits a comparisonRow for each attacker.
func comparison(name, title, caption, attacker string) result.Table {
	table := result.Table{Name: name, Title: title, Caption: caption, Columns: []result.Column{
		{Name: strings.ToLower(attacker), Label: attacker},
		{Name: "link_rate", Label: "Linked", Unit: result.Rate},
		{Name: "link_precision", Label: "Right", Unit: result.Rate},
		{Name: "link_f1", Label: "F1", Unit: result.Rate},
		{Name: "accuracy", Label: "Accuracy", Unit: result.Rate},
		{Name: "baseline_accuracy", Label: "Baseline", Unit: result.Rate},
	}}
	for c := attack.Linked; c <= attack.Mistaken; c++ {
		table.Columns = append(table.Columns, result.Column{Name: caseName(c), Label: fmt.Sprint("Case ", int(c)), Unit: result.Count})
	}
	return table
}

func comparisonRow(name string, p *player, seed uint64) []any {
	rates, total := p.rates(seed), p.tally.Total
	row := []any{name, rates.Linked, rates.Precision, rates.F1, rates.Accuracy, rates.Absent}
	for _, n := range total.Cases[attack.Linked:] {
		row = append(row, n)
	}
	return row
}

// addSpread says how the risk spreads over users: an average can hide a few who are always found.
func addSpread(r *result.Result, records []attack.Record) {
	bands := []string{
		"Never", "Up to a quarter of the time", "Up to half of the time", "Up to three quarters of the time", "Nearly always", "Always",
	}
	users, returns := make([]int, len(bands)), make([]int, len(bands))
	returning := 0
	for _, record := range records {
		linked := record.Cases[attack.Linked]
		if record.Returned == 0 {
			continue
		}
		band := (4*linked + record.Returned - 1) / record.Returned
		if linked == record.Returned {
			band = len(bands) - 1
		}
		users[band], returns[band], returning = users[band]+1, returns[band]+record.Returned, returning+1
	}
	r.AddCount("returning_users", "Users who ever return", returning)
	r.AddCount("users_ever_linked", "Users linked at least once", returning-users[0])

	const title, caption = "How the risk spreads over users", "Returning users, by the share of their returns on which they were linked."
	table := result.Table{Name: "risk", Title: title, Caption: caption, Columns: []result.Column{
		{Name: "linked", Label: "Linked"}, {Name: "users", Label: "Users", Unit: result.Count},
		{Name: "share", Label: "Share", Unit: result.Rate}, {Name: "returns", Label: "Their returns", Unit: result.Count},
	}}
	bars := result.Series{Label: "Users", Mark: result.Bars}
	for band, name := range slices.Backward(bands) {
		table.Rows = append(table.Rows, []any{name, users[band], float64(users[band]) / float64(returning), returns[band]})
	}
	for band, n := range users {
		bars.Add(float64(band), result.Exact(float64(n)))
	}
	r.Tables = append(r.Tables, table)
	r.Figures = append(r.Figures, result.Figure{
		Name: "risk", Title: title, Caption: caption, Series: []result.Series{bars},
		X: result.Axis{Label: "How often a user was linked", Names: bands},
		Y: result.Axis{Label: "Users", Unit: result.Count},
	})
}

func namesTable(records []attack.Record, links *linkability, signatures []signature, sessions *hostlog.Sessions) result.Table {
	record := func(s signature) attack.Record {
		if s.user >= len(records) {
			return attack.Record{}
		}
		return records[s.user]
	}
	signatures = slices.Clone(signatures)
	slices.SortStableFunc(signatures, func(a, b signature) int {
		return cmp.Or(record(b).Cases[attack.Linked]-record(a).Cases[attack.Linked], cmp.Compare(b.highest[whole], a.highest[whole]))
	})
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
	for _, s := range signatures[:min(len(signatures), namedUsers)] {
		table.Rows = append(table.Rows, []any{
			sessions.Users[s.user], record(s).Cases[attack.Linked], record(s).Returned, s.highest[whole], links.mostTelling(s, sessions.Hosts),
		})
	}
	return table
}
