package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/output"
)

// jobFiles are the files that a job has read, and those that it will write.
type jobFiles struct {
	mu      sync.Mutex // guards the next three
	read    []string
	outputs []outputFile
	stdout  fs.FileInfo
}

type outputFile struct {
	path string
	info fs.FileInfo // nil if it does not exist yet
}

// watch returns a context under which a file that the job would write over cannot be read. That covers the inputs
// that no word of the command line names: those in folders, behind links, and beside the named ones.
func (f *jobFiles) watch(ctx context.Context) context.Context {
	f.stdout, _ = os.Stdout.Stat()
	return input.Watch(ctx, func(path string, info fs.FileInfo) error {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.read = append(f.read, path)
		for _, out := range f.outputs {
			if os.SameFile(info, out.info) {
				return output.OverInput(out.path)
			}
		}
		if os.SameFile(info, f.stdout) && info.Size() > 0 {
			return errors.New("will not add to the file that standard output goes to: it is among the inputs; redirect it elsewhere")
		}
		return nil
	})
}

// CheckFile returns an error if path cannot be written, or is one of the job's inputs or other outputs. From then on
// the job refuses to read that file. Call it before long work, and write the file with output.File.
func (j *Job) CheckFile(path string) error {
	if err := output.CheckFile(path, append(j.inputWords(), j.files.read...)...); err != nil {
		return err
	}
	if asJSON, _ := j.Cmd.Flags().GetBool("json"); asJSON && output.IsStdout(path) {
		return Usagef("%s is standard output, which --json needs for itself; name a file", path)
	}
	if figures := j.FlagValue("figures"); figures != "" && isFigureFile(figures, path) {
		return Usagef("--figures would replace %s; give it another name or folder", path)
	}
	j.files.mu.Lock()
	defer j.files.mu.Unlock()
	for _, other := range j.files.outputs {
		if path == other.path && path == j.FlagValue("out") { // it is checked twice
			return nil
		} else if output.Same(path, other.path) {
			return Usagef("two outputs would be written to %s; give each its own name", path)
		}
	}
	info, _ := os.Stat(path)
	j.files.outputs = append(j.files.outputs, outputFile{path, info})
	return nil
}

// CheckApart returns an error if path lies in a folder that the job reads: one of its arguments, or of the others given.
// Call it for an output that a reader would accept, such as a copy of the data.
func (j *Job) CheckApart(path string, others ...string) error {
	for _, dir := range slices.Concat(j.Args, others) {
		if output.Within(path, dir) && !output.IsStdout(path) {
			return fmt.Errorf("will not write %s into the input folder %s, where the next run would read it too; put it outside", path, dir)
		}
	}
	return nil
}

// AddInput records a file that was read without the job's context. It returns an error if that is one of the job's outputs.
func (j *Job) AddInput(path string) error {
	j.files.read = append(j.files.read, path)
	for _, out := range j.files.outputs {
		if output.Same(out.path, path) {
			return output.OverInput(out.path)
		}
	}
	return nil
}

// takesStdout reports whether one of the job's output files goes to standard output.
func (j *Job) takesStdout() bool {
	return slices.ContainsFunc(j.files.outputs, func(out outputFile) bool { return output.IsStdout(out.path) })
}

// FlagValue returns the value of a flag, or "" if it was not given.
func (j *Job) FlagValue(name string) string {
	if !j.Cmd.Flags().Changed(name) {
		return ""
	}
	return j.Cmd.Flags().Lookup(name).Value.String()
}

// outputFlags are the flags that name something to write.
var outputFlags = []string{"out", "html", "figures", "save-folds", "record"}

// checkOutputsDiffer returns an error if one output would replace another.
func (j *Job) checkOutputsDiffer() error {
	var seen []*pflag.Flag
	for _, name := range outputFlags {
		if !j.Cmd.Flags().Changed(name) {
			continue
		}
		flag := j.Cmd.Flags().Lookup(name)
		for _, other := range seen {
			if output.Same(flag.Value.String(), other.Value.String()) {
				return Usagef("--%s and --%s name the same path; give each its own", other.Name, name)
			}
		}
		seen = append(seen, flag)
	}
	return nil
}

// BuiltinModel stands for the built-in model where a file is expected.
const BuiltinModel = "built-in"

// TrinoCA is the variable that names a file of certificates.
const TrinoCA = "TELLTALE_TRINO_CA"

// inputFlags are the flags that name something which is read only after other inputs.
var inputFlags = []string{"model", "compare-model", "embeddings", "crawl", "test", "entry"}

// checkInputsExist returns an error if one of the inputFlags names nothing, so that a slip costs no wait,
// or if the job would wait for a file to be typed.
func (j *Job) checkInputsExist() error {
	if slices.Contains(j.inputWords(), input.Stdin) && term.IsTerminal(int(os.Stdin.Fd())) {
		return Usagef("- reads standard input, but nothing is piped in; name a file, or pipe one to telltale")
	}
	for _, flag := range givenFlags(j.Cmd) {
		if !slices.Contains(inputFlags, flag.Name) || placeholder(flag) == "SOCKET" {
			continue
		}
		for _, path := range flagValues(flag) {
			if path != BuiltinModel && IsMissing(path) {
				return fmt.Errorf("--%s %s does not exist; check the path", flag.Name, path)
			}
		}
	}
	return nil
}

// IsMissing reports whether path names nothing to read.
func IsMissing(path string) bool {
	_, err := os.Stat(path)
	return path != input.Stdin && errors.Is(err, fs.ErrNotExist)
}

// Inputs returns all that a folder of reports must not replace: what the job may read or has read, and its other outputs.
func (j *Job) Inputs() []string {
	paths := append(j.inputWords(), j.files.read...)
	for _, out := range j.files.outputs {
		paths = append(paths, out.path)
	}
	return paths
}

// inputWords returns every word of the command line and the environment that might name something to read.
func (j *Job) inputWords() []string {
	inputs := slices.Clone(j.Args)
	if path := os.Getenv(TrinoCA); path != "" {
		inputs = append(inputs, path)
	}
	j.Cmd.Flags().Visit(func(flag *pflag.Flag) {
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
