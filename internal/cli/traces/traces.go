// Package traces holds the commands that work on traffic traces: the groups traces and lab, and monitor.
package traces

import (
	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
)

// Commands returns the group "traces".
func Commands() *cobra.Command {
	return command.Group(&cobra.Command{
		Use:   "traces",
		Short: "Measure website fingerprinting on Tor cell traces",
		Example: `  telltale traces inspect traces/
  telltale traces audit traces/ --html report.html`,
	},
		newInspect(), newAudit(), newFewShot(), newTransfer(), newBenchmark(), newDefend(),
		newTrain(), newEmbed(), newConvert(),
	)
}

// Lab returns the group "lab".
func Lab() *cobra.Command {
	return command.Group(&cobra.Command{
		Use:     "lab",
		Short:   "Collect labeled traces on a private Tor network",
		Example: "  telltale lab run --out lab-traces",
	},
		newLabRun(),
	)
}
