package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The headings under which help lists flags, in order. A command's own flags come first.
const (
	ownSection    = "Options"
	inputSection  = "Reading"
	modelSection  = "Model"
	reportSection = "Report"
)

const (
	helpWidth  = 100
	flagColumn = 28 // where the descriptions begin
)

// section lists the flags that are added to cmd until done is called under a heading:
//
//	defer section(cmd, inputSection)()
func section(cmd *cobra.Command, heading string) (done func()) {
	flags := cmd.Flags()
	flags.SortFlags = false // help shows them as they were added, the most wanted first
	before := len(allFlags(cmd))
	return func() {
		for _, flag := range allFlags(cmd)[before:] {
			_ = flags.SetAnnotation(flag.Name, "section", []string{heading}) // it fails for unknown flags only
		}
	}
}

func allFlags(cmd *cobra.Command) []*pflag.Flag {
	var flags []*pflag.Flag
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { flags = append(flags, flag) })
	return flags
}

// usage prints the part of a command's help that follows its description.
func usage(cmd *cobra.Command) error {
	var b strings.Builder
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&b, "Usage:\n  %s COMMAND\n\nCommands:\n", cmd.CommandPath())
		listCommands(&b, cmd, "")
	} else {
		fmt.Fprintf(&b, "Usage:\n  %s\n", cmd.UseLine())
	}
	if cmd.HasExample() {
		fmt.Fprintf(&b, "\nExamples:\n%s\n", cmd.Example)
	}
	for _, heading := range []string{ownSection, inputSection, modelSection, reportSection} {
		flags := slices.DeleteFunc(allFlags(cmd), func(flag *pflag.Flag) bool {
			return flag.Hidden || flag.Name == "help" || append(flag.Annotations["section"], ownSection)[0] != heading
		})
		if len(flags) > 0 {
			fmt.Fprintf(&b, "\n%s:\n", heading)
		}
		for _, flag := range flags {
			describeFlag(&b, flag)
		}
	}
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&b, "\nRun '%s COMMAND --help' for a command's options and examples.\n", cmd.CommandPath())
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), b.String())
	return err
}

// listCommands lists the members of a group in place of the group, so that one screen shows all there is.
func listCommands(b *strings.Builder, cmd *cobra.Command, prefix string) {
	for _, member := range cmd.Commands() {
		switch {
		case !member.IsAvailableCommand():
		case member.HasAvailableSubCommands() && member.Runnable():
			listCommands(b, member, prefix+member.Name()+" ")
		default:
			describe(b, prefix+member.Name(), member.Short, 20)
		}
	}
}

func describeFlag(b *strings.Builder, flag *pflag.Flag) {
	value, text := pflag.UnquoteUsage(flag)
	text, fallback, _ := strings.Cut(text, " (default")
	switch choices := strings.Split(value, "|"); {
	case len(choices) > 4: // too many for the flag's own column
		value, text = strings.ToUpper(flag.Name), text+": "+strings.Join(choices, ", ")
	case len(choices) == 1 && value == flag.Value.Type():
		value = strings.ToUpper(value)
	}
	if fallback == "" && !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
		fallback = " " + strings.Trim(flag.DefValue, "[]") + ")"
	}
	if fallback != "" {
		text += " (default" + fallback
	}
	describe(b, strings.TrimSpace("--"+flag.Name+" "+value), text, flagColumn)
}

// describe writes a term, and its description in a column beside it.
func describe(b *strings.Builder, term, text string, column int) {
	line := "  " + term + " "
	if len(line) >= column {
		b.WriteString("  " + term + "\n")
		line = ""
	}
	for word := range strings.FieldsSeq(text) {
		if len(line)+1+len(word) > helpWidth {
			b.WriteString(line + "\n")
			line = ""
		}
		line = fmt.Sprintf("%-*s %s", column-1, line, word)
	}
	b.WriteString(line + "\n")
}
