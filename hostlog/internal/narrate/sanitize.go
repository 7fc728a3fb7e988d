package narrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/naming"
	"github.com/telltale-privacy/telltale/hostlog/internal/release"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

const floorOnRisk = "A measured attack is a floor on the risk, not a proof of safety."

// A Key describes the key file behind a copy's pseudonyms. The zero Key is one that was destroyed.
type Key struct {
	CheckCode string
	Weak      bool
}

// Sanitized reports on a copy.
func Sanitized(o *release.Outcome, key Key) *result.Result {
	r := &result.Result{Finding: strings.Join([]string{sanitizedLinking(o), sanitizedDisclosure(o), sanitizedUse(o)}, " ")}
	r.Finding += " " + restsOn(len(o.Original.Users), hasAddresses(o))
	adviseOnCopy(r, o)
	r.Metrics = sanitizedMetrics(o)
	if o.Chosen.Obstacle == nil && o.Before.Conclusive() {
		addSpread(r, o.Chosen.ByUser)
	}
	addSearch(r, o)
	if o.Before.Obstacle == nil {
		addBeforeAndAfter(r, o)
	}
	switch {
	case o.Before.Obstacle != nil:
		r.Inconclusive = fmt.Sprintf("the link rates are not known: %v", o.Before.Obstacle)
		r.Warnf("%s", r.Inconclusive)
	case o.Before.Doubt != audit.NoDoubt:
		markInconclusive(r, "in the original, "+Doubt(o.Before.Doubt))
	case o.Chosen.Obstacle != nil:
		r.Inconclusive = "link_rate_after is not known: the remedy leaves too few returning users to measure, which does not make it safe"
		r.Warnf("%s", r.Inconclusive)
	}
	if !o.HostsRecovered.Defined() {
		r.Warnf("hosts_recovered is not known: it takes two users, so that one can serve as a reference")
	}
	if key.Weak {
		hint.Warn(r, hint.NewKey{}, "the key file's secret is short, and whoever guesses it can recover host names")
	}
	if key.CheckCode != "" && o.Chosen.Kept.Unmasked < 1 {
		hint.Warn(r, hint.NoLimit{}, "only the domains that are not masked can be compared with other contributors' copies")
	}
	recordRemedy(r, o)
	r.Set("host_key", "destroyed")
	if key.CheckCode != "" {
		r.Set("host_key", "from a key file, with the check code "+key.CheckCode)
	}
	return r
}

func sanitizedMetrics(o *release.Outcome) []result.Metric {
	kept := o.Chosen.Kept
	identity := metric.RequestsUnmasked.Of(result.Exact(kept.Unmasked))
	named := metric.RequestsNamed.Of(result.Exact(o.RequestsNamed))
	identity.Headline, named.Headline = o.RequestsNamed == 0, o.RequestsNamed > 0
	before, after := metric.LinkRateBefore.Of(o.Before.Found), metric.LinkRateAfter.Against(metric.ChanceLinkRate, o.Chosen.Found)
	before.Headline, after.Headline = o.Before.Conclusive(), o.Before.Conclusive() // rates in doubt would pass for low ones
	return []result.Metric{
		before,
		after,
		metric.ChanceLinkRate.Of(o.Chosen.Chance),
		metric.Headline(metric.SingledOut.Against(metric.SingledOutBefore, o.SingledOut)),
		metric.SingledOutBefore.Of(o.SingledOutBefore),
		metric.Headline(metric.HostsRecovered.Against(metric.HostsGuessed, o.HostsRecovered)),
		metric.HostsGuessed.Of(o.HostsGuessed),
		metric.RequestsKept.Of(result.Exact(kept.Requests)),
		identity,
		named,
		metric.TopDomainsKept.Labeled(fmt.Sprintf("Top %[1]d %[2]ss that stay in the top %[1]d", o.Top, hostNoun(o))).
			Of(result.Exact(float64(o.TopKept) / float64(o.Top))),
		metric.HourlyVolumeKept.Of(result.Exact(o.HourlyVolume)),
		metric.CacheHitsAfter.Against(metric.CacheHitsBefore, result.Exact(o.HitRateAfter)),
		metric.CacheHitsBefore.Of(result.Exact(o.HitRateBefore)),
		metric.HostDetailKept.Of(result.Exact(kept.HostDetail)),
		metric.TimeDetailKept.Of(result.Exact(kept.TimeDetail)),
		metric.SessionsKept.Of(result.Exact(kept.Sessions)),
		metric.TotalKept.Of(result.Exact(kept.Total())),
		metric.RequestsWritten.Exactly(o.Copy.Requests()),
		metric.HostsUnmasked.Labeled("Distinct " + hostNoun(o) + "s that are not masked").Exactly(kept.Hosts),
	}
}

func hasAddresses(o *release.Outcome) bool {
	return slices.ContainsFunc(o.Original.Users, naming.IsAddress)
}

func hostNoun(o *release.Outcome) string {
	if o.Copy.ByDomain() {
		return "domain"
	}
	return "host"
}

// sanitizedLinking says how well users can be followed in the copy. It never calls a copy safe.
func sanitizedLinking(o *release.Outcome) string {
	after := o.Chosen
	if !o.Before.Conclusive() || after.Obstacle != nil {
		return "The risk that users are followed in this copy could not be measured."
	}
	figures := fmt.Sprintf("With every name hidden, an observer finds %s of returning users the next %s in the original, and %s in the copy; "+
		"guessing finds %s.", prose.Percent(o.Before.Found.Value), periodName(o.Copy.Cut), prose.Percent(after.Found.Value),
		prose.Percent(after.Chance.Value))
	switch {
	case o.Limit > 0:
		return fmt.Sprintf("The copy meets the limit of %s on following users. %s", tenths(o.Limit), figures)
	case after.Found.Low > after.Chance.Value:
		return "Users can still be followed in the sanitized copy. " + figures
	case after.Found.N < audit.FewReturns:
		return "Too few users return in the copy to tell how well they can be followed. " + figures
	}
	return fmt.Sprintf("This audit cannot show that users are still followed, but their true link rate may be up to %s. %s",
		prose.Percent(after.Found.High), figures)
}

func sanitizedDisclosure(o *release.Outcome) string {
	text := fmt.Sprintf("Two known visits single out %s of its sessions", prose.Percent(o.SingledOut.Value))
	if o.HostsRecovered.Defined() {
		text += fmt.Sprintf(", and a similar log undoes the pseudonyms of %s of its requests", prose.Percent(o.HostsRecovered.Value))
	}
	return text + "."
}

func sanitizedUse(o *release.Outcome) string {
	kept, noun := o.Chosen.Kept, hostNoun(o)
	text := "It keeps every request"
	if kept.Requests < 1 {
		text = fmt.Sprintf("It keeps %s of the requests", prose.Percent(kept.Requests))
	}
	text += ", with times rounded to " + prose.Duration(o.Copy.TimeStep)
	switch {
	case kept.Unmasked == 0:
		return text + ", but every host is masked, so it shows only volumes."
	case o.RequestsNamed > 0:
		text += fmt.Sprintf("; %s of them have their domain in clear", prose.Percent(o.RequestsNamed))
	case kept.Unmasked < 1:
		text += fmt.Sprintf("; %s of them have a lasting pseudonym for their %s", prose.Percent(kept.Unmasked), noun)
	default:
		text += fmt.Sprintf(" and %s under lasting pseudonyms", prose.Count(kept.Hosts, noun))
	}
	return text + fmt.Sprintf(", and %d of the top %d %ss keep a place there.", o.TopKept, o.Top, noun)
}

func adviseOnCopy(r *result.Result, o *release.Outcome) {
	r.Advice = "The copy still has sessions, so treat it as personal data, and share no other copy of these days. " + floorOnRisk
	switch kept := o.Chosen.Kept; {
	case !o.Before.Conclusive():
		r.Advice += " To learn the risk, sanitize a log of several users who keep their names for days."
	case o.Limit == 0 && kept.Unmasked == 1 && o.Chosen.Found.Low > o.Chosen.Chance.Value:
		r.Advice += " Pseudonyms alone change nothing: the hosts that somebody visits link their sessions, whatever those are called."
		hint.Advise(r, hint.DefaultLimit{})
	case kept.Unmasked == 0:
		hint.Advise(r, hint.ShareTotals{})
	case o.Limit > 0 && o.RequestsNamed == 0:
		hint.Advise(r, hint.NameHosts{})
	}
}

// recordRemedy adds the settings that every report of a sanitizer has, whether or not it wrote a copy.
func recordRemedy(r *result.Result, o *release.Outcome) {
	recordCut(r, o.Original.Cut)
	r.Set("remedy", strings.Join(o.Chosen.Remedy.Settings(), ", "))
	if o.Copy == nil || o.Copy.ByDomain() {
		r.Set("public_suffix_list", naming.SuffixListVersion())
	}
	if o.Limit > 0 {
		r.Set("max_link_rate", o.Limit)
	}
	if len(o.Original.Columns) > 0 {
		r.Set("kept_columns", o.Original.Columns)
	}
}

const forcedCaption = "Each linker must guess for every user. A user who is split counts as found if any fragment is."

var foundAxis = result.Axis{Label: "Returning users found", Unit: result.Rate}

func addBeforeAndAfter(r *result.Result, o *release.Outcome) {
	before, after := o.Before, o.Chosen
	r.Tables = append(r.Tables, result.Table{
		Name: "linkers", Detail: true, Title: "Returning users found, by linker", Caption: forcedCaption,
		Columns: []result.Column{
			{Name: "linker", Label: "Linker"},
			{Name: "before", Label: "Original", Unit: result.Rate},
			{Name: "after", Label: "Copy", Unit: result.Rate},
		},
		Rows: [][]any{{"best", before.Found, after.Found}, {"paper", before.Paper, after.Paper}, {"guessing", before.Chance, after.Chance}},
	})
	bars := result.Series{Label: "The best linker", Mark: result.Bars}
	bars.Add(0, before.Found)
	bars.Add(1, after.Found)
	r.Figures = append(r.Figures, result.Figure{
		Name: "link_rate", Title: "Before and after", Caption: forcedCaption,
		X: result.Axis{Label: "Log", Names: []string{"Original", "Sanitized copy"}}, Y: foundAxis,
		Series: []result.Series{bars, {Label: "Guessing", Mark: result.Reference, X: []float64{0}, Y: []float64{before.Chance.Value}}},
	})
}
