package logs

import (
	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
)

func init() {
	command.Word(func(_ *command.Job, h hint.LogColumn) string {
		return "name the " + h.Role + "'s column with --" + h.Role + "-column"
	})
	command.Say[hint.LogColumnNumbers]("give the columns' names or numbers with --time-column, --user-column and --host-column")
	command.Say[hint.LogFormat]("name the format with --format, or describe the lines with --line-pattern")
	command.Say[hint.LinePattern]("check --line-pattern, such as '^(?P<time>\\S+) (?P<user>\\S+) (?P<host>\\S+)'")
	command.Say[hint.UserPerFile]("if each is one person's own log, use --user-per-file")
	command.Say[hint.UserColumnOrFile]("name the right column with --user-column, or use --user-per-file")
	command.Say[hint.TimeFormat]("spell it out with --time-format, such as '%d.%m.%Y %H:%M' or '%s'")
	command.Say[hint.DateOrder]("settle it with --date-order dmy or --date-order mdy")
	command.Say[hint.LastDay]("say when the log ends with --last-day")
	command.Say[hint.LogZone]("if they are local times, say so with --log-timezone")
	command.Say[hint.TimeRange]("check --from and --until")

	command.Say[hint.HourlySessions]("Try the audit with --session 1h.")
	command.Word(func(j *command.Job, _ hint.AuditThisLog) string {
		return "Run " + j.Advise("logs audit") + " to see how well these users can be followed from day to day."
	})

	command.Say[hint.ClusterLogin]("use trino:// and set TELLTALE_TRINO_PASSWORD or TELLTALE_TRINO_TOKEN")
	command.Say[hint.ClusterAuthority]("name your authority's certificate in " + command.TrinoCA)
	command.Say[hint.ClusterReadLess]("read less with --users, --from or --until")
	command.Say[hint.ClusterCompleteTime]("stop at a time that is complete with --until")
}
