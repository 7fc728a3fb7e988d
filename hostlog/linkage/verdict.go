package linkage

import (
	"fmt"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage/internal/attack"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// Advice quotes whole commands, in which LOG stands for the log and the flags that say how to read and cut it.
const adviseTotals = `share only totals, such as the report of "telltale logs inspect LOG --html totals.html"`

// verdict puts an audit into words, given any doubt about the names and the pairs of periods in a row.
// It never calls a log safe.
func verdict(rates attack.Rates, doubt string, pairs int, sessions *hostlog.Sessions) (finding, advice string) {
	period := periodName(sessions.Cut)
	figures := fmt.Sprintf("With every name hidden, an observer recognizes %s of returning users the next %s "+
		"from the hosts they visit; guessing gets %s.",
		prose.Percent(rates.Linked.Value), period, prose.Percent(rates.Chance.Value))
	if rates.Precision.Defined() {
		figures += fmt.Sprintf(" Of the links it makes, %s are right.", prose.Percent(rates.Precision.Value))
	}
	checkNames := "Treat the log as personal data. To measure it, audit a log in which each user is one person who keeps their name."
	if slices.ContainsFunc(sessions.Users, hostlog.IsAddress) {
		checkNames += " Here users are addresses: give each device a fixed one, or log user names."
	}

	switch {
	case doubt == namesRefuted:
		return fmt.Sprintf("This log's users can probably be followed, but its names cannot say how well. Sessions that look like one "+
			"person's often bear another name the next %s, so right links count as wrong, and the rates below are too low.", period), checkNames
	case doubt != "" && rates.Linked.N < FewReturns:
		return fmt.Sprintf("This log is too small for a firm answer. Its users return only %s. %s", prose.Count(rates.Linked.N, "time"), figures),
			"Treat the log as personal data, and audit a longer one: a few weeks are enough. In a small group, even guessing often works."
	case doubt != "":
		return "This audit cannot tell whether users can be followed. It did no better than guessing, which does not show that the log " +
			"is safe: if names change hands, right links count as wrong.", checkNames
	}
	who := "Some users"
	if rates.Linked.Value >= 0.5 {
		who = "Most users"
	} else if rates.Exposed.Value < 0.05 {
		who = "A few users"
	}
	return fmt.Sprintf("%s of this log can be followed from one %s to the next. %s", who, period, figures),
		"Treat the log as personal data: replacing names or addresses will not stop this. " + adviseRemedy(rates.Chance, pairs, sessions.Cut)
}

// adviseRemedy suggests a limit on the link rate, given what guessing finds.
// No remedy goes below guessing, and a limit must also leave room for the interval.
func adviseRemedy(chance result.Estimate, pairs int, cut hostlog.Cut) string {
	const pairsToSearch = 3 // one to choose on, one to confirm on, and the one between them
	switch limit := math.Ceil(10*1.8*chance.High) / 10; {
	case limit > 0.6:
		return "So few users cannot hide among each other, whatever is removed. In place of the log, " + adviseTotals + "."
	case pairs < pairsToSearch:
		return fmt.Sprintf("Finding out what must go takes a log of four %ss or more. Without one, %s.", periodName(cut), adviseTotals)
	default:
		return fmt.Sprintf(`To write a copy that tells less, run "telltale logs sanitize LOG --out safer.csv --max-link-rate %.1f".`, limit)
	}
}
