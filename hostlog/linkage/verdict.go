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

func beatsChance(rates attack.Rates) bool { return rates.Exposed.Low > rates.Chance.Value }

// verdict puts an audit into words. It never calls a log safe.
func verdict(rates attack.Rates, linker Linker, sessions *hostlog.Sessions) (finding, advice string) {
	period := periodName(sessions.Cut)
	figures := fmt.Sprintf("With every name hidden, an observer recognizes %s of returning users the next %s "+
		"from the hosts they visit; guessing gets %s.",
		prose.Percent(rates.Linked.Value), period, prose.Percent(rates.Chance.Value))
	if rates.Precision.Defined() {
		figures += fmt.Sprintf(" Of the links it makes, %s are right.", prose.Percent(rates.Precision.Value))
	}

	switch {
	case beatsChance(rates):
		who := "Some users"
		if rates.Linked.Value >= 0.5 {
			who = "Most users"
		} else if rates.Exposed.Value < 0.05 {
			who = "A few users"
		}
		finding = fmt.Sprintf("%s of this log can be followed from one %s to the next. %s", who, period, figures)
		advice = "Treat the log as personal data: replacing names or addresses will not stop this. " + AdviseRemedy(rates.Chance)
	case rates.Linked.N < FewReturns:
		finding = fmt.Sprintf("This log is too small for a firm answer. Its users return only %s. %s",
			prose.Count(rates.Linked.N, "time"), figures)
		advice = "Treat the log as personal data, and audit a longer one: a few weeks are enough. In a small group, even guessing often works."
	default:
		finding = "This audit did no better than guessing. That does not show that the log is safe. " + figures
		advice = "First check that each user is one person who keeps their name. If names change hands, right links count as wrong."
		if slices.ContainsFunc(sessions.Users, hostlog.IsAddress) {
			advice += " Here users are addresses, which often do."
		}
		advice += " Even if they don't, an observer who knows more may do better."
	}
	if linker == Paper {
		advice += " These figures are for the 2010 paper's method; the default linker is usually stronger."
	}
	return finding, advice
}

// AdviseRemedy returns a sentence that suggests a limit on the link rate, given what guessing finds.
// No remedy goes below guessing, and a limit must also leave room for the interval.
func AdviseRemedy(chance result.Estimate) string {
	limit := math.Ceil(10*1.8*chance.High) / 10
	if limit > 0.6 {
		return "So few users cannot hide among each other, whatever is removed: share totals in place of the log."
	}
	return fmt.Sprintf(`To find out what must go, run "telltale logs sanitize" with --max-link-rate %.1f.`, limit)
}
