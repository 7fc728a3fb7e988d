package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/telltale-privacy/telltale/internal/cli/command"
)

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, member := range cmd.Commands() {
		all = append(all, allCommands(member)...)
	}
	return all
}

func flagsOf(cmd *cobra.Command) (flags []*pflag.Flag) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { flags = append(flags, flag) })
	return flags
}

func TestEveryHelpHasAWorkingExample(t *testing.T) {
	for _, cmd := range allCommands(newRoot()) {
		var page strings.Builder
		command.Execute(t.Context(), newRoot(), append(strings.Fields(cmd.CommandPath())[1:], "--help"), &page, &page)
		if _, examples, _ := strings.Cut(page.String(), "\nExamples:\n"); !strings.Contains(examples, "  "+cmd.CommandPath()+" ") {
			t.Errorf("%s has no example:\n%s", cmd.CommandPath(), &page)
		}
		for _, flag := range flagsOf(cmd) {
			if flag.Usage == "" || !strings.Contains(page.String(), "\n  --"+flag.Name) {
				t.Errorf("the help of %s does not explain --%s", cmd.CommandPath(), flag.Name)
			}
		}
		for _, words := range shownCommands(cmd.Example) {
			checkUsage(t, words)
		}
	}
}

// Only what is meant to be typed, or is laid out as a table, may be wider than the window.
func TestHelpFitsTheWindow(t *testing.T) {
	for _, cmd := range allCommands(newRoot()) {
		for _, width := range []int{60, 80} {
			for line := range strings.Lines(command.HelpText(cmd, width)) {
				line = strings.TrimSuffix(line, "\n")
				verbatim := strings.HasPrefix(line, "  ") && strings.Contains(cmd.Example+cmd.Long+"  "+cmd.UseLine(), line)
				if len(line) >= width && !verbatim {
					t.Errorf("%s, at %d columns: %s", cmd.CommandPath(), width, line)
				}
			}
		}
	}
}

func TestFlagsThatMeanTheSameHaveTheSameName(t *testing.T) {
	synonyms := map[string][]string{
		"out": {"output", "out-dir", "out-file", "dir", "save"}, "seed": {"random-seed"}, "html": {"report"},
		"format": {"input-format", "type"}, "model": {"extractor", "weights"}, "passes": {"steps"},
		"timezone": {"zone", "tz"}, "show-names": {"names"}, "session": {"period"},
	}
	nameOf := map[string]string{} // by description
	for _, cmd := range allCommands(newRoot()) {
		for _, flag := range flagsOf(cmd) {
			if other, ok := nameOf[flag.Usage]; ok && other != flag.Name {
				t.Errorf("--%s and --%s are described alike", other, flag.Name)
			}
			nameOf[flag.Usage] = flag.Name
			for name, others := range synonyms {
				if slices.Contains(others, flag.Name) {
					t.Errorf("%s: call --%s --%s, as other commands do", cmd.CommandPath(), flag.Name, name)
				}
			}
		}
		// Readers' and models' flags come as sets.
		for _, set := range [][]string{{"model", "view", "device"}, {"unmonitored", "cut"}, {"time-column", "user-column", "timezone"}} {
			has := func(name string) bool { return cmd.Flags().Lookup(name) != nil }
			if has(set[0]) && slices.ContainsFunc(set, func(name string) bool { return !has(name) }) {
				t.Errorf("%s lacks one of the flags %v", cmd.CommandPath(), set)
			}
		}
	}
}
