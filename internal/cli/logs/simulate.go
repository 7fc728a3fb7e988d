package logs

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/hostlog/linkage"
	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/result"
)

func init() {
	command.Word(func(j *command.Job, _ hint.AuditLog) string {
		return "For the risk in this log as it is, run " + j.Advise("logs audit") + "."
	})
	command.Say[hint.VaryFactors]("Add --vary all to see the effect of session length, crowd size, time and remedies.")
	command.Say[hint.SmallerCrowd]("a smaller --crowd may do")
	command.Say[hint.FinishedSpan]("limit it to a time that is over, with --until")
}

func newSimulate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate PATH...",
		Short: "Show what makes users easier or harder to follow",
		Long: `Draw equal crowds of users from the log, with one session to train on and a later one to
recognize for each, and vary one thing at a time. These are the 2010 paper's simulations.

--crowd sets the users in a draw. A setting that the log is too small for gets no value,
and a warning.`,
		Example: `  telltale logs simulate access.log --vary keep-top
  telltale logs simulate log.csv --linker paper --transform all --vary all --html report.html`,
		Args: command.NeedPaths,
	}
	var in logFlags
	var s linkage.Simulation
	var vary []string
	flags := cmd.Flags()
	flags.StringSliceVar(&vary, "vary", nil, "`FACTORS` to vary: duration, users, offset, training, proxies, keep-top, skip-top or all")
	factors := []string{"all"}
	for _, factor := range linkage.Factors() {
		factors = append(factors, string(factor))
	}
	_ = cmd.RegisterFlagCompletionFunc("vary", cobra.FixedCompletions(factors, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	attackerFlags(cmd, &s.Attacker)
	flags.IntVar(&s.Users, "crowd", 0, "users in each draw (default 28, or all of a smaller log)")
	flags.IntVar(&s.Repeats, "repeats", 25, "how often the users are picked anew")
	flags.IntVar(&s.Draws, "draws", 10, "draws of sessions in each repeat")
	in.registerCut(cmd)
	in.register(cmd)
	in.registerSample(cmd)

	return command.Reporting(cmd, func(ctx context.Context, j *command.Job) (r *result.Result, err error) {
		if slices.Contains(vary, "all") {
			s.Vary = linkage.Factors()
		}
		for _, factor := range vary {
			if factor != "all" {
				s.Vary = append(s.Vary, linkage.Factor(factor))
			}
		}
		if s.Cut, err = in.cut(); err != nil {
			return nil, err
		}
		if err := s.Validate(); err != nil {
			return nil, command.Usagef("%w", err)
		}
		source, err := in.recuttable(ctx, j)
		if err != nil {
			return nil, err
		}
		s.Seed, s.Progress = j.Seed, j.Progress("Simulating")
		r, err = linkage.Simulate(ctx, source, s)
		return annotated(j, source, r, err)
	}, command.Always(metric.LogsSimulate), command.Always(metric.Cluster))
}
