package command

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// Completion returns the command "completion".
func Completion() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Make your shell complete commands and flags",
		Long: `Print a script with which your shell completes Telltale's commands, flags and their values.
Put your shell's line from the examples in its start-up file. Bash also needs the package
bash-completion, and zsh needs compinit.`,
		Example: `  source <(telltale completion bash)
  source <(telltale completion zsh)
  telltale completion fish | source
  telltale completion powershell | Out-String | Invoke-Expression`,
		ValidArgs:             []string{"bash", "zsh", "fish", "powershell"},
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			root, out := cmd.Root(), cmd.OutOrStdout()
			switch strings.Join(args, " ") {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(out)
			}
			return Usagef("name one shell: %s", strings.Join(cmd.ValidArgs, ", "))
		},
	}
}

// completeValues tells shells what the flags of cmd take, so that they offer files only where one is wanted.
func completeValues(cmd *cobra.Command) {
	for _, flag := range allFlags(cmd) {
		complete := cobra.NoFileCompletions
		switch value := placeholder(flag); {
		case flag.Name == "fail-above":
			complete = completeMetrics
		case value == "DIR":
			complete = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
		case slices.Contains([]string{"FILE", "PATH", "SOCKET", "SITES"}, value):
			continue
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // it fails for a flag that has its own words, which stay
	}
}

func completeMetrics(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	names := MetricsOf(cmd).names()
	for i := range names {
		names[i] += "="
	}
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func completeCommands(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	parent, _, _ := cmd.Root().Find(args) // it cannot fail, since the root checks its own arguments
	for _, member := range parent.Commands() {
		if member.IsAvailableCommand() {
			names = append(names, member.Name())
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
