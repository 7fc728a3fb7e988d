// Package logs holds the commands that work on proxy and DNS logs.
package logs

import (
	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
)

// Commands returns the group "logs".
func Commands() *cobra.Command {
	return command.Group(&cobra.Command{
		Use:   "logs",
		Short: "Measure and reduce how well the users of a proxy or DNS log can be followed",
		Example: `  telltale logs audit access.log --html report.html
  telltale logs sanitize access.log --out safer.csv`,
	},
		newInspect(), newAudit(), newSanitize(), newSimulate(),
	)
}
