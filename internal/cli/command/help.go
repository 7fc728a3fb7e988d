package command

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/telltale-privacy/telltale/internal/prose"
)

// The headings under which help lists flags, in order. A command's own flags come first.
const (
	ownSection    = "Options"
	InputSection  = "Reading"
	ModelSection  = "Model"
	reportSection = "Report"
)

const (
	widestText = 100 // longer lines are hard to read, however wide the window
	// The columns at which descriptions begin.
	commandColumn = 20
	flagColumn    = 28
)

// Section lists the flags that are added to cmd until done is called under a heading:
//
//	defer command.Section(cmd, command.InputSection)()
func Section(cmd *cobra.Command, heading string) (done func()) {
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

func givenFlags(cmd *cobra.Command) []*pflag.Flag {
	return slices.DeleteFunc(allFlags(cmd), func(flag *pflag.Flag) bool { return !flag.Changed })
}

// Help is cobra's help command, but for an unknown command being wrong usage.
func Help() *cobra.Command {
	return &cobra.Command{
		Use:               "help [COMMAND]",
		Short:             "Describe a command",
		Example:           "  telltale help logs audit",
		ValidArgsFunction: completeCommands,
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, _ := cmd.Root().Find(args) // unknown words come back in rest
			if err := noUnknownCommand(topic, rest); err != nil {
				return err
			}
			return topic.Help()
		},
	}
}

// A helpPage is the help of one command, laid out for the width of a terminal.
type helpPage struct {
	strings.Builder
	width int
}

// PrintHelp is the help function of the root.
func PrintHelp(cmd *cobra.Command, _ []string) {
	out := cmd.OutOrStdout()
	_, _ = io.WriteString(out, HelpText(cmd, cmp.Or(TerminalWidth(out), 80))) // cobra has no way to report a failure here
}

// HelpText returns the help of cmd for a terminal of that width.
func HelpText(cmd *cobra.Command, width int) string {
	p := &helpPage{width: min(width-1, widestText)}
	p.description(cmp.Or(cmd.Long, cmd.Short))
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(p, "Usage:\n  %s COMMAND\n\nCommands:\n", cmd.CommandPath())
		p.commands(cmd, "")
	} else {
		fmt.Fprintf(p, "Usage:\n  %s\n", cmd.UseLine())
	}
	if cmd.HasExample() {
		fmt.Fprintf(p, "\nExamples:\n%s\n", cmd.Example)
	}
	for _, heading := range []string{ownSection, InputSection, ModelSection, reportSection} {
		flags := slices.DeleteFunc(allFlags(cmd), func(flag *pflag.Flag) bool {
			return flag.Hidden || flag.Name == "help" || append(flag.Annotations["section"], ownSection)[0] != heading
		})
		if len(flags) > 0 {
			fmt.Fprintf(p, "\n%s:\n", heading)
		}
		for _, flag := range flags {
			p.entry(strings.TrimSpace("--"+flag.Name+" "+placeholder(flag)), flagText(flag), flagColumn)
		}
	}
	if cmd.HasAvailableSubCommands() {
		p.WriteString("\n")
		p.description(fmt.Sprintf("Run '%s COMMAND --help' for a command's options and examples.", cmd.CommandPath()))
	}
	return strings.TrimRight(p.String(), "\n") + "\n"
}

// description refills each paragraph of text, except those that are indented.
func (p *helpPage) description(text string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if !strings.HasPrefix(paragraph, "  ") {
			paragraph = strings.Join(Fill(paragraph, p.width), "\n")
		}
		p.WriteString(paragraph + "\n\n")
	}
}

// commands lists the members of a group in place of the group, so that one screen shows all there is.
func (p *helpPage) commands(cmd *cobra.Command, prefix string) {
	for _, member := range cmd.Commands() {
		switch {
		case !member.IsAvailableCommand():
		case member.HasAvailableSubCommands():
			p.commands(member, prefix+member.Name()+" ")
		default:
			p.entry(prefix+member.Name(), member.Short, commandColumn)
		}
	}
}

// entry writes a term, and its description in a column beside it, or below it in a narrow window.
func (p *helpPage) entry(term, text string, column int) {
	const narrowest, indent = 45, 6
	if p.width-column < narrowest {
		column = indent
	}
	term = "  " + term
	if len(term)+2 > column {
		p.WriteString(term + "\n")
		term = ""
	}
	for _, line := range Fill(text, p.width-column) {
		fmt.Fprintf(p, "%-*s%s\n", column, term, line)
		term = ""
	}
}

// Fill breaks text into lines of at most width characters.
func Fill(text string, width int) []string {
	return prose.Wrap(strings.ReplaceAll(text, "\n", " "), func(line string) bool { return len(line) <= width })
}

// mostChoices is how many words fit beside a flag's name. More are listed in its description.
const mostChoices = 4

// placeholder returns what stands for the value of a flag, such as FILE or fast|paper.
func placeholder(flag *pflag.Flag) string {
	value, _ := pflag.UnquoteUsage(flag)
	switch choices := strings.Count(value, "|") + 1; {
	case choices > mostChoices:
		return strings.ToUpper(flag.Name)
	case value == "int":
		return "N"
	case choices == 1:
		return strings.ToUpper(value)
	}
	return value
}

// flagText returns the description of a flag, with its default.
func flagText(flag *pflag.Flag) string {
	value, text := pflag.UnquoteUsage(flag)
	text, fallback, _ := strings.Cut(text, " (default")
	if choices := strings.Split(value, "|"); len(choices) > mostChoices {
		text += ": " + strings.Join(choices, ", ")
	}
	if fallback == "" && !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
		fallback = " " + strings.Trim(flag.DefValue, "[]") + ")"
	}
	if fallback != "" {
		text += " (default" + fallback
	}
	return text
}
