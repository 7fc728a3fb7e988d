package narrate

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/release"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// A Written describes the file of a copy.
type Written struct {
	SHA256  []byte
	Bytes   int
	Version string // of Telltale
	Seed    uint64
	Key     Key
}

// ReleaseRecord returns the text that goes with a copy, for whoever approves it and whoever gets it.
// It holds no user, no host and no path.
func ReleaseRecord(o *release.Outcome, w Written) string {
	var text strings.Builder
	section := func(title string, items ...string) {
		fmt.Fprintf(&text, "\n%s\n%s\n", title, strings.Repeat("-", len(title)))
		for _, item := range items {
			lines := prose.Wrap(prose.Printable(item), func(line string) bool { return len(line) <= 86 })
			text.WriteString("* " + strings.Join(lines, "\n  ") + "\n")
		}
	}
	text.WriteString("RELEASE RECORD FOR A SANITIZED LOG\n\nThis copy is pseudonymous, not anonymous. Treat it as personal data.\n")
	section("The copy", recordedFile(o, w)...)
	section("Its columns", recordedColumns(o, w.Key)...)
	section("What was distorted", recordedDistortions(o)...)
	section("What was measured", recordedMeasures(o)...)
	section("What is still at risk", recordedRisks(o, w.Key)...)
	text.WriteString("\nRecipient and purpose: ______________________________________________\n" +
		"\nApproved by, and date: ______________________________________________\n")
	return text.String()
}

func recordedFile(o *release.Outcome, w Written) []string {
	sessions := o.Copy.Sessions
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	for _, s := range sessions {
		first, last = min(first, s.Time(s.Rows[0])), max(last, s.Time(s.Rows[len(s.Rows)-1]))
	}
	date := func(t int64) string { return time.Unix(t, 0).In(o.Copy.Cut.Zone).Format(time.DateOnly) }
	return []string{
		fmt.Sprintf("SHA-256 %x", w.SHA256),
		fmt.Sprintf("CSV of %s: %s in %s, from %s to %s.", prose.Count(w.Bytes, "byte"), prose.Count(o.Copy.Requests(), "request"),
			prose.Count(len(sessions), "session"), date(first), date(last)),
		fmt.Sprintf("The original has %s of %s.", prose.Count(o.Original.Requests(), "request"), prose.Count(len(o.Original.Users), "user")),
		fmt.Sprintf("Made by Telltale %s with seed %d and this remedy: %s.", w.Version, w.Seed, strings.Join(o.Chosen.Remedy.Settings(), ", ")),
	}
}

func recordedColumns(o *release.Outcome, key Key) []string {
	cut := o.Copy.Cut
	session := fmt.Sprintf("one user's requests in one %s (time zone %s)", periodName(cut), cut.Zone)
	if cut.Gap > 0 {
		session = "one user's requests until they are idle for more than " + prose.Duration(cut.Gap)
	}
	host := "host: a pseudonym for the " + hostNoun(o) + ", under a key that was destroyed."
	if key.CheckCode != "" {
		host = "host: a pseudonym for the " + hostNoun(o) + ", under a key that the contributors hold (check code " + key.CheckCode + ")."
	}
	if o.RequestsNamed > 0 {
		host += " A registrable domain that several users share is in clear, unless it is an address or a local name."
	}
	if o.Chosen.Kept.Unmasked < 1 {
		host += " A masked host has a random pseudonym that occurs in one session only."
	}
	columns := []string{
		"time: the start of the " + prose.Duration(o.Copy.TimeStep) + " step that holds the request, in UTC. " +
			"Rows of one step are in random order.",
		"user: a random name for one session, which is " + session + ". No name is used twice.",
		host,
	}
	for _, name := range o.Copy.Columns {
		columns = append(columns, name+`: as in the original, or "(rare)" for a value that only one user or one domain has. `+
			"A value that a spreadsheet would run has an apostrophe in front.")
	}
	return append(columns, "All other fields of the original are left out.")
}

func recordedDistortions(o *release.Outcome) (items []string) {
	for _, effect := range o.Chosen.Remedy.Describe() {
		items = append(items, effect+".")
	}
	kept := o.Chosen.Kept
	return append(items,
		fmt.Sprintf("%s of the requests are kept. Of those, %s are masked and %s have their domain in clear.",
			prose.Percent(kept.Requests), prose.Percent(1-kept.Unmasked), prose.Percent(o.RequestsNamed)),
		fmt.Sprintf("Ranking: %d of the original's top %d %ss are as high in the copy.", o.TopKept, o.Top, hostNoun(o)),
		fmt.Sprintf("Volume: %s of the original's requests by hour are in the same hour of the copy.", prose.Percent(o.HourlyVolume)),
		fmt.Sprintf("Caching: a shared cache that is emptied each %s has a hit rate of %s on the copy, and of %s on the original.",
			periodName(o.Copy.Cut), prose.Percent(o.HitRateAfter), prose.Percent(o.HitRateBefore)))
}

// withInterval words a rate as a share of something.
func withInterval(e result.Estimate, whole string) string {
	if !e.HasInterval() {
		return "an unknown share of " + whole
	}
	return fmt.Sprintf("%s of %s (95%% interval %s to %s, n = %s)", prose.Percent(e.Value), whole, prose.Percent(e.Low),
		prose.Percent(e.High), prose.Number(e.N))
}

func recordedMeasures(o *release.Outcome) []string {
	guessed := ""
	if o.HostsGuessed.Defined() {
		guessed = " Taking every pseudonym for the busiest host is right for " + prose.Percent(o.HostsGuessed.Value) + "."
	}
	return append(recordedLinking(o),
		fmt.Sprintf("Singling out: two known visits, with their time steps, identify %s. "+
			"In the original it is %s.", withInterval(o.SingledOut, "sessions"), prose.Percent(o.SingledOutBefore.Value)),
		fmt.Sprintf("Undoing pseudonyms: with the other half of the users as a reference, popularity and co-occurrence recover the hosts of %s. "+
			"Domains in clear do not count.%s", withInterval(o.HostsRecovered, "requests"), guessed))
}

func recordedLinking(o *release.Outcome) []string {
	switch {
	case o.Before.Doubt != audit.NoDoubt:
		return []string{"Following users: NOT MEASURED, and no limit was checked. In the original, " + Doubt(o.Before.Doubt) + "."}
	case o.Before.Obstacle != nil || o.Chosen.Obstacle != nil:
		return []string{"Following users: NOT MEASURED, and no limit was checked. Too few users return under the same name."}
	}
	limit := "NO LIMIT was set on that rate."
	if o.Limit > 0 {
		limit = fmt.Sprintf("The limit on that rate was %s. Allowing for the remedies that were tried, it is at most %s.",
			tenths(o.Limit), tenths(o.Chosen.Bound))
	}
	returning, ever, mostly := 0, 0, 0
	const enoughReturns = 4
	for _, u := range o.Chosen.ByUser {
		returning, ever = returning+min(u.Returns, 1), ever+min(u.Found, 1)
		if u.Returns >= enoughReturns && 2*u.Found > u.Returns {
			mostly++
		}
	}
	return []string{
		fmt.Sprintf("Following users: an observer who holds the whole copy and must guess for everybody finds %s "+
			"the next %s. In the original it is %s, and guessing finds %s.",
			withInterval(o.Chosen.Found, "returning users"), periodName(o.Copy.Cut),
			prose.Percent(o.Before.Found.Value), prose.Percent(o.Chosen.Chance.Value)),
		limit,
		fmt.Sprintf("Of %s, %s found at least once, and %s found on most of four or more returns.",
			prose.Count(returning, "returning user"), were(ever), were(mostly)),
	}
}

func were(n int) string {
	switch n {
	case 0:
		return "none was"
	case 1:
		return "1 was"
	}
	return prose.Number(n) + " were"
}

func recordedRisks(o *release.Outcome, key Key) []string {
	risks := []string{
		floorOnRisk + " The rates are averages, and some users are found far more often.",
		"Whoever singles out or follows a session learns all of it: when that person was active, how much, and each host that is not masked.",
		"A reader who knows more about a person, such as their hours or an older log of theirs, needs less than the attacks above.",
		"Another copy of the same days can be matched to this one row by row, and the two then tell more than either.",
	}
	if hasAddresses(o) {
		risks = append(risks, "The original tells users apart by their addresses. Where one is shared or changes hands, "+
			"people are easier to follow than the rates above say.")
	}
	if o.Chosen.Kept.Unmasked > 0 {
		risks = append(risks, "Assume that the recipient can read the lasting pseudonyms of popular hosts.")
	}
	if o.Chosen.Kept.Unmasked < 1 {
		risks = append(risks, "A masked host still shows when and how often its session asks for it. "+
			"The rate above includes an attack on those counts, but a device with a steady rhythm may show more.")
	}
	if key.CheckCode != "" {
		risks = append(risks, "Whoever has the key file can test any host name against the lasting pseudonyms. The recipient must not get it.")
	}
	return risks
}
