package logs

import (
	"fmt"
	"os"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/trino"
	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/input"
)

// fileOnlyFlags say how to parse a file, and mean nothing for a table.
var fileOnlyFlags = []string{"format", "line-pattern", "user-per-file", "date-order", "time-format", "last-day"}

// table returns the table on a cluster that the job's one argument names.
func (f *logFlags) table(j *command.Job, span hostlog.Span) (hostlog.Source, error) {
	if len(j.Args) > 1 {
		return nil, command.Usagef("a table on a cluster must be the only PATH; join several in a view")
	}
	for _, name := range fileOnlyFlags {
		if j.Cmd.Flags().Changed(name) {
			return nil, command.Usagef("--%s is for files, not for a table on a cluster", name)
		}
	}
	if j.Cmd.Flags().Changed("users") && f.users < 2 {
		return nil, command.Usagef("--users must be at least 2")
	}
	options := trino.Options{
		Columns: f.options.Columns, Span: span, Zone: f.logZone.Location, Users: f.users, Seed: j.Seed, Progress: j.Progress,
		Password: os.Getenv("TELLTALE_TRINO_PASSWORD"), Token: os.Getenv("TELLTALE_TRINO_TOKEN"),
	}
	if path := os.Getenv(command.TrinoCA); path != "" {
		var err error
		if options.Authorities, err = input.Await(j.Cmd.Context(), func() ([]byte, error) { return os.ReadFile(path) }); err != nil {
			return nil, fmt.Errorf("TELLTALE_TRINO_CA: %w", err)
		}
	}
	table, err := trino.Open(j.Args[0], options)
	if err != nil {
		return nil, command.Usagef("%w", err)
	}
	return table, nil
}
