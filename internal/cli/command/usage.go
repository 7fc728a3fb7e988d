package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// NeedPaths is the Args of a command that takes PATH...
func NeedPaths(_ *cobra.Command, args []string) error {
	if len(args) == 0 || slices.Contains(args, "") {
		return Usagef("name a file, a folder, an archive or - to read")
	}
	return nil
}

// NoArgs is the Args of a command that takes only flags.
func NoArgs(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return Usagef("%q belongs to no flag, and this command takes only flags", args[0])
	}
	return nil
}

// MissingOut is the error of a command that needs --out.
func MissingOut(example string) error {
	return Usagef("say where to write with --out, such as --out %s", example)
}

// Exclusive marks two flags of cmd that cannot be given together.
func Exclusive(cmd *cobra.Command, name, other string) {
	excluded := cmd.Flags().Lookup(name).Annotations["excludes"]
	_ = cmd.Flags().SetAnnotation(name, "excludes", append(excluded, other)) // it fails for unknown flags only
}

// checkFlags finds the mistakes that parsing lets through.
func checkFlags(cmd *cobra.Command) error {
	for _, flag := range givenFlags(cmd) {
		for _, other := range flag.Annotations["excludes"] {
			if cmd.Flags().Changed(other) {
				return Usagef("--%s and --%s do not go together; leave one out", flag.Name, other)
			}
		}
		for _, value := range flagValues(flag) {
			if strings.HasPrefix(value, "--") { // the value was forgotten, and the next flag took its place
				return missingValue(flag)
			}
		}
	}
	return nil
}

func missingValue(flag *pflag.Flag) error {
	return Usagef("--%s needs a value after it: --%[1]s %s", flag.Name, placeholder(flag))
}

// Group completes a command that only holds others. Alone, it prints its help.
func Group(cmd *cobra.Command, members ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(members...)
	cmd.SuggestionsMinimumDistance = 2
	cmd.Args = noUnknownCommand
	cmd.SetFlagErrorFunc(explainFlagError)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	return cmd
}

func noUnknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	near := cmd.SuggestionsFor(args[0])
	for _, member := range cmd.Commands() {
		if found, _, _ := member.Find(args[:1]); found != nil && found != member {
			near = append(near, member.Name()+" "+found.Name())
		}
	}
	if cmd.Version != "" && args[0] == "version" {
		near = []string{"--version"}
	}
	return Usagef("unknown command %q%s", args[0], didYouMean(near))
}

// explainFlagError rewords an error of the flag parser so that it says what to type.
func explainFlagError(cmd *cobra.Command, err error) error {
	// The flags after a mistyped command are unknown too, but they are not the mistake.
	if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 {
		return noUnknownCommand(cmd, args)
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		return unknownFlag(cmd, unknown)
	}
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return missingValue(missing.GetFlag())
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return invalidValue(invalid)
	}
	return err
}

func unknownFlag(cmd *cobra.Command, err *pflag.NotExistError) error {
	if cmd.HasSubCommands() {
		return Usagef("name a command first, and put its flags after it")
	}
	if err.GetSpecifiedShortnames() != "" {
		return Usagef("flags have whole names and two dashes, such as --html")
	}
	var names []string
	for _, flag := range allFlags(cmd) {
		names = append(names, "--"+flag.Name)
	}
	typed := "--" + err.GetSpecifiedName()
	return Usagef("unknown flag %s%s", typed, didYouMean(similar(typed, names)))
}

func invalidValue(err *pflag.InvalidValueError) error {
	flag := err.GetFlag()
	wanted, ok := map[string]string{
		"bool":     "no value",
		"int":      "a whole number in plain digits, such as 1000",
		"uint64":   "a whole number in plain digits, such as 1000",
		"intSlice": "whole numbers with commas between them, such as 2,5,20",
		"float64":  "a number, such as 0.1 for 10%",
		"duration": "a number with its unit, such as 60s or 5ms",
		"Addr":     "an IP address, such as 192.0.2.1",
	}[flag.Value.Type()]
	if !ok { // Telltale's own types say what they take
		return Usagef("cannot use %q for --%s: %w", err.GetValue(), flag.Name, err.Unwrap())
	}
	return Usagef("--%s takes %s, not %q", flag.Name, wanted, err.GetValue())
}

// similar returns the names that begin as typed does, or that a slip of the hand turns into it.
func similar(typed string, names []string) []string {
	menu := &cobra.Command{SuggestionsMinimumDistance: 2} // cobra suggests commands only
	for _, name := range names {
		menu.AddCommand(&cobra.Command{Use: name, Run: func(*cobra.Command, []string) {}})
	}
	return menu.SuggestionsFor(typed)
}

func didYouMean(names []string) string {
	if len(names) == 0 {
		return ""
	}
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return fmt.Sprintf("; did you mean %s?", strings.Join(quoted, " or "))
}
