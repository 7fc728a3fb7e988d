// Package narrate turns the typed outcomes of the experiments on host logs into findings, advice, tables and figures.
// It measures nothing, and names no flag or command: for those it leaves a hint.
package narrate

import (
	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/registry"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// periodName returns what a report calls one period of a cut, such as "day".
var periodName = audit.PeriodName

// recordCut adds to r the settings that say where sessions end.
func recordCut(r *result.Result, cut hostlog.Cut) {
	cut = cut.WithDefaults()
	r.Set("session", prose.Duration(cut.Length))
	r.Set("timezone", cut.Zone.String())
	if cut.Gap > 0 {
		r.Set("idle_gap", prose.Duration(cut.Gap))
	}
}

// Doubt returns the clause that says why a log's names may not follow people, or "" if there is no doubt.
func Doubt(d audit.Doubt) string {
	switch d {
	case audit.NamesRefuted:
		return "sessions that look like one person's often bear different names, as when addresses change hands"
	case audit.NoSignal:
		return "no linker is clearly better than guessing, as when addresses change hands or the log is very small"
	default:
		return ""
	}
}

// markInconclusive says in r that low rates mean nothing, for a reason from [Doubt].
func markInconclusive(r *result.Result, reason string) {
	r.Inconclusive = reason + "; that does not show that the log is safe, so use a longer one in which users keep their names"
	r.Warnf("%s", r.Inconclusive)
}

// recordLineup adds to r the settings that choose the linker.
func recordLineup(r *result.Result, lineup registry.Lineup) {
	if r.Set("linker", lineup.Name); lineup.Variant != "" {
		r.Set("transform", lineup.Variant)
	}
}

// restsOn says how many users a result comes from, and what stands for one.
func restsOn(users int, addresses bool) string {
	if addresses {
		return "This rests on " + prose.Count(users, "user") + ", told apart by their addresses."
	}
	return "This rests on " + prose.Count(users, "user") + ", told apart by the names in the log."
}

// warnFewReturn says if the rates rest on few of a log's users.
func warnFewReturn(r *result.Result, returning, all int) {
	if 2*returning < all {
		r.Warnf("only %d of %s ever return under the same name, and the rates say nothing of the others, "+
			"who may be people whose address changes", returning, prose.Count(all, "user"))
	}
}
