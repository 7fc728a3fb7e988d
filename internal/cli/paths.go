package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/output"
)

// checkFile returns an error if path cannot be written, or is one of the job's inputs.
// Call it before long work, and write the file with output.File.
func (j *job) checkFile(path string) error { return output.CheckFile(path, j.inputs()...) }

// outputFlags are the flags that name something to write.
var outputFlags = []string{"out", "html", "figures"}

// checkOutputsDiffer returns an error if one output would replace another.
func (j *job) checkOutputsDiffer() error {
	var seen []*pflag.Flag
	for _, name := range outputFlags {
		if !j.cmd.Flags().Changed(name) {
			continue
		}
		flag := j.cmd.Flags().Lookup(name)
		for _, other := range seen {
			if output.Same(flag.Value.String(), other.Value.String()) {
				return usagef("--%s and --%s name the same path; give each its own", other.Name, name)
			}
		}
		seen = append(seen, flag)
	}
	return nil
}

// inputFlags are the flags that name something which is read only after other inputs.
var inputFlags = []string{"model", "compare-model", "embeddings", "crawl", "defended", "entry"}

// checkInputsExist returns an error if one of the inputFlags names nothing, so that a slip costs no wait,
// or if the job would wait for a file to be typed.
func (j *job) checkInputsExist() error {
	if slices.Contains(j.inputs(), input.Stdin) && term.IsTerminal(int(os.Stdin.Fd())) {
		return usagef("- reads standard input, but nothing is piped in; name a file, or pipe one to telltale")
	}
	for _, flag := range givenFlags(j.cmd) {
		if !slices.Contains(inputFlags, flag.Name) || placeholder(flag) == "SOCKET" {
			continue
		}
		for _, path := range flagValues(flag) {
			if path != builtinModel && isMissing(path) {
				return fmt.Errorf("--%s %s does not exist; check the path", flag.Name, path)
			}
		}
	}
	return nil
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return path != input.Stdin && errors.Is(err, fs.ErrNotExist)
}

// inputs returns every word of the command line that might name something to read.
func (j *job) inputs() []string {
	inputs := slices.Clone(j.args)
	j.cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(outputFlags, flag.Name) {
			inputs = append(inputs, flagValues(flag)...)
		}
	})
	for _, word := range inputs {
		if _, path, ok := strings.Cut(word, "="); ok { // as in --site NAME=DIR
			inputs = append(inputs, path)
		}
	}
	return inputs
}

func flagValues(flag *pflag.Flag) []string {
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}
