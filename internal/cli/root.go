package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/cli/logs"
	"github.com/telltale-privacy/telltale/internal/cli/traces"
)

func newRoot() *cobra.Command {
	root := command.Group(&cobra.Command{
		Use:   "telltale",
		Short: `Measure what encrypted traffic and "anonymized" logs still give away`,
		Long: `Telltale measures what encrypted traffic and "anonymized" logs still give away,
and what a remedy buys. Every guess is scored against labels that you already have.`,
		Example: `  # See both audits on synthetic data.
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
		traces.Commands(),
		logs.Commands(),
		traces.Monitor(),
		traces.Lab(),
		command.Completion(),
	)
	root.Flags().BoolP("version", "v", false, "print the version")
	root.SetHelpFunc(command.PrintHelp)
	root.SetHelpCommand(command.Help())
	return root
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
