package logs

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/result"
)

func newInspect() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect PATH...",
		Short: "Describe a log: its requests, users, hosts and days",
		Long: `Inspect reads a proxy or DNS log as an audit would, and says what is in it: requests, users,
hosts and days, the users on each day, how requests spread, and every line that was left out.
Formats are recognized by content. Several files, or a folder of rotated ones, are one log.`,
		Example: `  telltale logs inspect /var/log/squid/
  telltale logs inspect export.csv --user-column employee --date-order dmy
  telltale logs inspect other.log --line-pattern '^(?P<time>\S+) .* ip=(?P<user>\S+) .* url=(?P<host>\S+)'`,
		Args: command.NeedPaths,
	}
	var in logFlags
	var showNames bool
	in.register(cmd)
	in.registerSample(cmd)
	cmd.Flags().BoolVar(&showNames, "show-names", false, "list the busiest users and hosts by name")

	return command.Reporting(cmd, func(ctx context.Context, j *command.Job) (*result.Result, error) {
		source, err := in.source(j)
		if err != nil {
			return nil, err
		}
		r, err := hostlog.Inspect(ctx, source, hostlog.InspectOptions{Zone: in.zone.Location, ShowNames: showNames})
		if err != nil {
			return nil, err
		}
		return withFormat(r), nil
	}, command.Always(metric.LogsInspect), command.Always(metric.Cluster))
}
