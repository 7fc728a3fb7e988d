package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/linkage"
	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/result"
)

func init() {
	command.Word(func(j *command.Job, _ hint.ShareTotals) string {
		return "Share only totals, such as the report of " + j.Advise("logs inspect", "--html", "totals.html") + "."
	})
	command.Say[hint.ShorterSession]("or choose a shorter --session")
	command.Say[hint.LongerSession]("or choose a longer --session")
	command.Say[hint.ShorterGap]("or choose a shorter --idle-gap")
}

func newAudit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit PATH...",
		Short: "Measure how well users can be followed from day to day",
		Long: `Hide who is who, try to find each day's users again the next day from the hosts they
visit, and check the answers against the log's own users.

The log needs at least two users who keep their names or addresses over two days in a row.
The report names no user and no host, unless you add --show-names.`,
		Example: `  telltale logs audit /etc/pihole/pihole-FTL.db --html report.html
  telltale logs audit access.log --session 1h --timezone Europe/Paris
  telltale logs audit log.csv --linker paper --transform all`,
		Args: command.NeedPaths,
	}
	var in logFlags
	var options linkage.Options
	attackerFlags(cmd, &options.Attacker)
	cmd.Flags().BoolVar(&options.Learning, "learning", false, "let the observer add the sessions that it links to its profiles")
	cmd.Flags().BoolVar(&options.ShowNames, "show-names", false, "list the most exposed users and their most telling hosts")
	in.registerCut(cmd)
	in.register(cmd)
	in.registerSample(cmd)

	return command.Reporting(cmd, func(ctx context.Context, j *command.Job) (*result.Result, error) {
		if err := options.Validate(); err != nil {
			return nil, command.Usagef("%w", err)
		}
		cut, err := in.cut()
		if err != nil {
			return nil, err
		}
		source, err := in.source(j)
		if err != nil {
			return nil, err
		}
		isDefault := options.Transform == "" && cmp.Or(options.Linker, linkage.Best) == linkage.Best
		options.Seed, options.Progress = j.Seed, j.Progress("Linking periods")
		sessions, err := source.Sessions(ctx, cut)
		if err != nil {
			return nil, err
		}
		command.CollectOften()
		r, err := linkage.Audit(ctx, sessions, options)
		if err == nil && isDefault { // the advice takes another audit with that linker
			adviseSanitize(ctx, j, source, sessions, r)
		}
		return annotated(j, source, r, err)
	}, command.Always(metric.LogsAudit), command.Always(metric.Cluster))
}

// attackerFlags adds the flags that choose a linker.
func attackerFlags(cmd *cobra.Command, a *linkage.Attacker) {
	command.ChoiceFlag(cmd, &a.Linker, "linker",
		"the strongest linker, the 2010 paper's, or one of the strongest's plain rivals (default best)", linkage.Linkers()...)
	command.ChoiceFlag(cmd, &a.Transform, "transform", "how the paper's linker weighs counts; implies --linker paper (default tfn)",
		append(linkage.Transforms(), linkage.AllTransforms)...)
}

// annotated adds to a result how its log was read. Where there is no result, the warnings may say why, and are printed.
func annotated(j *command.Job, source hostlog.Source, r *result.Result, err error) (*result.Result, error) {
	if err == nil {
		source.Annotate(r)
		return withFormat(r), nil
	}
	if errors.Is(err, linkage.ErrNoGroundTruth) {
		var notes result.Result
		source.Annotate(&notes)
		j.WordHints(&notes)
		for _, warning := range notes.Warnings {
			j.Notef("warning: %s", warning)
		}
	}
	return nil, err
}

// withFormat ends a finding with the format that its log was taken for.
func withFormat(r *result.Result) *result.Result {
	for _, s := range r.Settings {
		if s.Name == "format" && s.Value != "" {
			r.Finding += fmt.Sprintf(" The log was read as %s.", s.Value)
		}
	}
	return r
}
