package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// needPaths is the Args of a command that takes PATH...
func needPaths(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usagef("name a file, a folder, an archive or - to read")
	}
	return nil
}

// noArgs is the Args of a command that takes only flags.
func noArgs(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usagef("%q belongs to no flag, and this command takes only flags", args[0])
	}
	return nil
}

// group completes a command that only holds others. Alone, it prints its help.
func group(cmd *cobra.Command, members ...*cobra.Command) *cobra.Command {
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
	var near []string
	for _, name := range cmd.SuggestionsFor(args[0]) {
		near = append(near, strconv.Quote(name))
	}
	for _, member := range cmd.Commands() {
		if found, _, _ := member.Find(args[:1]); found != nil && found != member {
			near = append(near, strconv.Quote(member.Name()+" "+found.Name()))
		}
	}
	if len(near) == 0 {
		return usagef("unknown command %q", args[0])
	}
	return usagef("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
}

func explainFlagError(cmd *cobra.Command, err error) error {
	// The flags after a mistyped command are unknown too, but they are not the mistake.
	if args := cmd.Flags().Args(); cmd.HasSubCommands() && len(args) > 0 {
		return noUnknownCommand(cmd, args)
	}
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	number, isNumber := errors.AsType[*strconv.NumError](err)
	if !ok || !isNumber {
		return err
	}
	wanted := "a whole number in plain digits, such as 1000"
	switch number.Func {
	case "ParseFloat":
		wanted = "a number, such as 0.1 for 10%"
	case "ParseBool":
		wanted = "no value"
	}
	return usagef("--%s takes %s, not %q", invalid.GetFlag().Name, wanted, invalid.GetValue())
}
