package cli

import "github.com/telltale-privacy/telltale/internal/hint"

func init() {
	word(func(_ *job, h hint.LogColumn) string {
		return "name the " + h.Role + "'s column with --" + h.Role + "-column"
	})
	say[hint.LogColumnNumbers]("give the columns' names or numbers with --time-column, --user-column and --host-column")
	say[hint.LogFormat]("name the format with --format, or describe the lines with --line-pattern")
	say[hint.LinePattern]("check --line-pattern, such as '^(?P<time>\\S+) (?P<user>\\S+) (?P<host>\\S+)'")
	say[hint.UserPerFile]("if each is one person's own log, use --user-per-file")
	say[hint.UserColumnOrFile]("name the right column with --user-column, or use --user-per-file")
	say[hint.TimeFormat]("spell it out with --time-format, such as '%d.%m.%Y %H:%M' or '%s'")
	say[hint.DateOrder]("settle it with --date-order dmy or --date-order mdy")
	say[hint.LastDay]("say when the log ends with --last-day")
	say[hint.LogZone]("if they are local times, say so with --log-timezone")
	say[hint.TimeRange]("check --from and --until")

	say[hint.HourlySessions]("Try the audit with --session 1h.")
	word(func(j *job, _ hint.AuditThisLog) string {
		return "Run " + j.advise("logs audit") + " to see how well these users can be followed from day to day."
	})

	say[hint.ClusterLogin]("use trino:// and set TELLTALE_TRINO_PASSWORD or TELLTALE_TRINO_TOKEN")
	say[hint.ClusterAuthority]("name your authority's certificate in " + trinoCA)
	say[hint.ClusterReadLess]("read less with --users, --from or --until")
	say[hint.ClusterCompleteTime]("stop at a time that is complete with --until")
}
