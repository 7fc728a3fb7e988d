package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"
)

func newRoot() *cobra.Command {
	root := group(&cobra.Command{
		Use:   "telltale",
		Short: `Measure what encrypted traffic and "anonymized" logs still give away`,
		Long: `Telltale measures what encrypted traffic and "anonymized" logs still give away,
and what a remedy buys. Every guess is scored against labels that you already have.`,
		Example: `  # See both audits on made-up data.
  telltale demo
  # Can these sites be told apart over Tor?
  telltale traces audit traces/ --html report.html
  # Can this log's users be followed?
  telltale logs audit access.log --html report.html`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	},
		newDemo(),
		newTraces(),
		newLogs(),
		newMonitor(),
		newLab(),
		newCompletion(),
	)
	root.Flags().BoolP("version", "v", false, "print the version")
	root.SetHelpFunc(printHelp)
	root.SetHelpCommand(newHelp())
	return root
}

func newTraces() *cobra.Command {
	return group(&cobra.Command{
		Use:   "traces",
		Short: "Measure website fingerprinting on Tor cell traces",
		Example: `  telltale traces inspect traces/
  telltale traces audit traces/ --html report.html`,
	},
		newTracesInspect(), newTracesAudit(), newTracesFewShot(), newTracesTransfer(), newTracesBenchmark(), newTracesDefend(),
		newTracesTrain(), newTracesEmbed(), newTracesConvert(),
	)
}

func newLogs() *cobra.Command {
	return group(&cobra.Command{
		Use:   "logs",
		Short: "Measure and reduce how well the users of a proxy or DNS log can be followed",
		Example: `  telltale logs audit access.log --html report.html
  telltale logs sanitize access.log --out safer.csv`,
	},
		newLogsInspect(), newLogsAudit(), newLogsSanitize(), newLogsSimulate(),
	)
}

func newLab() *cobra.Command {
	return group(&cobra.Command{
		Use:     "lab",
		Short:   "Collect labeled traces on a private Tor network",
		Example: "  telltale lab run --out lab-traces",
	},
		newLabRun(),
	)
}

// release is set by the linker when release archives are built.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
