package narrate

import (
	"fmt"

	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// addAuditFinding puts an audit into words. It never calls a log safe.
func addAuditFinding(r *result.Result, o *audit.Outcome) {
	period := periodName(o.Cut)
	figures := fmt.Sprintf("With every name hidden, an observer who guesses for everybody finds %s of returning users the next %s, "+
		"from the hosts they visit and when; blind guessing finds %s.", prose.Percent(o.Found.Value), period, prose.Percent(o.Chance.Value))
	r.Advice = "Treat the log as personal data. To measure it, audit a log in which each user is one person who keeps their name."
	if o.Addresses {
		r.Advice += " Here users are addresses: give each device a fixed one, or log user names."
	}
	switch {
	case o.Doubt == audit.NamesRefuted:
		r.Finding = fmt.Sprintf("This log's users can probably be followed, but its names cannot say how well. Sessions that look like one "+
			"person's often bear another name the next %s, so right links count as wrong, and the rates below are too low.", period)
	case o.Doubt == audit.NoSignal && o.Chance.N < audit.FewReturns:
		r.Finding = fmt.Sprintf("This log is too small for a firm answer. Its users return only %s. %s", prose.Count(o.Chance.N, "time"), figures)
		r.Advice = "Treat the log as personal data, and audit a longer one: a few weeks are enough. In a small group, even guessing often works."
	case o.Doubt == audit.NoSignal:
		r.Finding = "This audit cannot tell whether users can be followed. It did no better than guessing, which does not show that the log " +
			"is safe: if names change hands, right links count as wrong."
	default:
		r.Finding = fmt.Sprintf("%s of this log can be followed from one %s to the next. %s", howMany(o.Found.Value), period, figures)
		r.Advice = "Treat the log as personal data: replacing names or addresses will not stop this."
	}
	if r.Finding += " " + restsOn(len(o.ByUser), o.Addresses); !o.Lineup.Rivals {
		r.Finding += fmt.Sprintf(" These figures are for the linker %q alone; the default is usually stronger.", o.Lineup.Name)
	}
}

func howMany(found float64) string {
	switch {
	case found >= 0.5:
		return "Most users"
	case found >= 0.05:
		return "Some users"
	}
	return "A few users"
}
