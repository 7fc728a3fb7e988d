package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// ChoiceFlag adds a flag that takes one of a few words, which shells can complete.
// Its default is what value holds now.
func ChoiceFlag[T ~string](cmd *cobra.Command, value *T, name, usage string, choices ...T) {
	c := &choice[T]{value: value}
	for _, word := range choices {
		c.words = append(c.words, string(word))
	}
	c.register(cmd, name, usage)
}

// FormatFlag adds --format. The value is empty for "auto", as readers want it.
func FormatFlag(cmd *cobra.Command, value *string, formats []string) {
	c := &choice[string]{value: value, words: append([]string{"auto"}, formats...), empty: "auto"}
	c.register(cmd, "format", "format of the files")
}

type choice[T ~string] struct {
	value *T
	words []string
	empty string // the word that stands for an empty value, if any
}

func (c *choice[T]) register(cmd *cobra.Command, name, usage string) {
	cmd.Flags().Var(c, name, usage)
	// This fails only for a flag that does not exist or was registered before.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp))
}

func (c *choice[T]) String() string { return cmp.Or(string(*c.value), c.empty) }

func (c *choice[T]) Type() string { return strings.Join(c.words, "|") }

func (c *choice[T]) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose one of %s", strings.Join(c.words, ", "))
	}
	if *c.value = T(word); word == c.empty {
		*c.value = ""
	}
	return nil
}
