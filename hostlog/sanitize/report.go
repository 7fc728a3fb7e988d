package sanitize

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

const caveat = "A measured attack is a floor on the risk, not a proof of safety."

func (t *treatment) report() *result.Result {
	kept := t.subject.Kept(t.applied, t.Cut, t.Seed)
	// That is a forecast, which a sample does not meet exactly.
	kept.Requests = float64(len(t.treated.Log.Requests)) / float64(len(t.log.Requests))
	kept.Hosts = remedy.Study(t.treated.Log).Kept(remedy.Remedy{}, t.Cut, t.Seed).Hosts
	r := &result.Result{}
	r.Finding, r.Advice = t.verdict(kept)
	addRate(r, "link_rate_before", "Returning users found, before", t.before.Best, true)
	addRate(r, "link_rate_after", "Returning users found, after", t.after.Best, true)
	r.Metrics[len(r.Metrics)-1].Baseline = "chance_link_rate"
	addRate(r, "chance_link_rate", "Found by guessing, after", t.after.Chance, false)
	if t.search != nil {
		addRate(r, "link_rate_held_out", "Found on days that played no part in the choice", t.search.chosen.heldOut, false)
	}
	addKept(r, kept)
	r.AddCount("requests", "Requests written", len(t.treated.Log.Requests))
	r.AddCount("hosts", "Hosts left", kept.Hosts)

	if t.before.obstacle == nil {
		r.Tables = append(r.Tables, t.linkerTable())
		r.Figures = append(r.Figures, t.linkerFigure())
	}
	if t.search != nil {
		t.search.addTrials(r)
	}
	switch {
	case t.before.obstacle != nil:
		r.Warnf("the link rates are not known: %v", t.before.obstacle)
	case t.before.Doubt != "":
		linkage.MarkInconclusive(r, "in the original, "+t.before.Doubt)
	case t.after.obstacle != nil:
		r.Warnf("link_rate_after is not known: the remedy leaves too few returning users to measure, which does not make it safe")
	}
	if t.Secret != nil && t.Secret.weak {
		r.Warnf("the key file's secret is short; whoever guesses it can recover host names, so make a new one with --new-key")
	}
	t.record(r, t.applied)
	return r
}

func addRate(r *result.Result, name, label string, e result.Estimate, headline bool) {
	r.Metrics = append(r.Metrics, result.Metric{Name: name, Label: label, Unit: result.Rate, Estimate: e, Headline: headline})
}

func addKept(r *result.Result, kept remedy.Kept) {
	addRate(r, "requests_kept", "Requests kept", result.Exact(kept.Requests), true)
	addRate(r, "host_detail_kept", "Detail of hosts kept", result.Exact(kept.HostDetail), false)
	addRate(r, "time_detail_kept", "Detail of times kept", result.Exact(kept.TimeDetail), false)
	addRate(r, "sessions_kept", "Share of a session under one name", result.Exact(kept.Sessions), false)
	addRate(r, "total_kept", "Usefulness left, from those four", result.Exact(kept.Total()), false)
}

func (t *treatment) verdict(kept remedy.Kept) (finding, advice string) {
	const pseudonyms = "Pseudonyms alone change nothing: the hosts that somebody visits link their sessions, whatever those are called. "
	cost := t.cost(t.applied, kept)
	if cmp.Or(t.before.obstacle, t.after.obstacle) != nil || t.before.Doubt != "" {
		return "The risk of the sanitized copy could not be measured. " + cost,
			"Treat the copy as personal data. To learn its risk, sanitize a log of several users who keep their names for days. " +
				pseudonyms + caveat
	}
	after := t.after.Best
	figures := fmt.Sprintf("An observer who is made to guess for everybody finds %s of returning users in the copy, "+
		"against %s in the original; blind guessing finds %s. ",
		prose.Percent(after.Value), prose.Percent(t.before.Best.Value), prose.Percent(t.after.Chance.Value))
	switch {
	case t.search != nil:
		return fmt.Sprintf("The copy meets the limit of %s. ", prose.Percent(t.MaxLinkRate)) + figures + cost,
			fmt.Sprintf("Ask whoever gets the copy whether that is enough for their purpose, and share no other copy of these days. "+
				"The remedy was: %s. %s", flagsOf(t.applied), pseudonyms+caveat)
	case after.Low > t.after.Chance.Value:
		return "Users can still be followed in the sanitized copy. " + figures + cost,
			"Treat the copy as personal data. " + t.before.Advice + " " + pseudonyms + caveat
	case after.N < linkage.FewReturns:
		return "Too few users return in the copy to tell how well they can be followed. " + figures + cost,
			"Treat the copy as personal data. " + pseudonyms + caveat
	}
	return fmt.Sprintf("This audit cannot show that users are still followed. Their true link rate may be up to %s. ",
			prose.Percent(after.High)) + figures + cost,
		"Ask whoever gets the copy whether that is enough for their purpose. " + pseudonyms + caveat
}

// cost says in words what a remedy leaves.
func (t *treatment) cost(r remedy.Remedy, kept remedy.Kept) string {
	noun := "host"
	if r.Domains {
		noun = "domain"
	}
	all := t.subject.Kept(remedy.Remedy{Domains: r.Domains}, t.Cut, t.Seed).Hosts
	hosts := prose.Count(all, noun)
	if kept.Hosts < all {
		hosts = prose.Number(kept.Hosts) + " of the " + hosts
	}
	text := fmt.Sprintf("It keeps %s of the requests and %s under pseudonyms, with times rounded to %s",
		prose.Percent(kept.Requests), hosts, prose.Duration(r.TimeStep))
	if r.MaxHosts > 0 {
		text += fmt.Sprintf(" and at most %s in a session", prose.Count(r.MaxHosts, noun))
	}
	if r.Split > 1 {
		text += fmt.Sprintf(" and each session split in %d", r.Split)
	}
	return text + "."
}

// flagsOf spells a remedy as the flags that ask for it.
func flagsOf(r remedy.Remedy) string {
	flags := []string{"--time-step " + prose.Duration(r.TimeStep)}
	add := func(name string, value, unset float64) {
		if value > unset {
			flags = append(flags, name+" "+strconv.FormatFloat(value, 'f', -1, 64))
		}
	}
	if r.Domains {
		flags = append(flags, "--domains")
	}
	add("--keep-top", r.KeepTop, 0)
	add("--skip-top", r.SkipTop, 0)
	add("--min-users", float64(r.MinUsers), 1)
	add("--max-hosts", float64(r.MaxHosts), 0)
	add("--sample", r.Sample, 0)
	if r.Split > 1 {
		flags = append(flags, fmt.Sprintf("--split %d --split-by %s", r.Split, cmp.Or(r.SplitBy, remedy.AtRandom)))
	}
	return strings.Join(flags, " ")
}

// record adds what every report of a treatment has, whether or not it met its limit.
func (t *treatment) record(r *result.Result, applied remedy.Remedy) {
	if t.before.Warning != "" {
		r.Warnf("%s", t.before.Warning)
	}
	linkage.RecordCut(r, t.Cut)
	r.Set("remedy", flagsOf(applied))
	if applied.Domains {
		r.Set("public_suffix_list", hostlog.SuffixListVersion())
	}
	if t.MaxLinkRate > 0 {
		r.Set("max_link_rate", t.MaxLinkRate)
	}
	r.Set("host_key", "destroyed")
	if t.Secret != nil {
		r.Set("host_key", "from a key file, with the check code "+t.Secret.checkCode())
	}
}

const forcedCaption = "Each linker must guess for every user. A user who is split counts as found if any fragment is."

func (t *treatment) linkerTable() result.Table {
	return result.Table{
		Name: "linkers", Title: "Returning users found, by linker", Caption: forcedCaption,
		Columns: []result.Column{
			{Name: "linker", Label: "Linker"},
			{Name: "before", Label: "Before", Unit: result.Rate},
			{Name: "after", Label: "After", Unit: result.Rate},
		},
		Rows: [][]any{
			{string(linkage.Best), t.before.Best, t.after.Best},
			{string(linkage.Paper), t.before.Paper, t.after.Paper},
			{"guessing", t.before.Chance, t.after.Chance},
		},
	}
}

func (t *treatment) linkerFigure() result.Figure {
	bars := result.Series{Label: "The best linker", Mark: result.Bars}
	for i, e := range []result.Estimate{t.before.Best, t.after.Best} {
		bars.Add(float64(i), e)
	}
	return result.Figure{
		Name: "link_rate", Title: "Before and after", Caption: forcedCaption,
		X: result.Axis{Names: []string{"Original", "Sanitized copy"}}, Y: foundAxis,
		Series: []result.Series{bars, {Label: "Guessing", Mark: result.Reference, X: []float64{0}, Y: []float64{t.before.Chance.Value}}},
	}
}

var foundAxis = result.Axis{Label: "Returning users found", Unit: result.Rate}
