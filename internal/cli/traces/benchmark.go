package traces

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/report"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

func init() {
	command.Say[hint.RunAgain]("the same command goes on from there")
	command.Say[hint.AllAttacks]("Another attack may do better: try --attack best, or --attack all.")
	command.Say[hint.AdaptiveAttack]("Add --attack best.")
	command.Say[hint.WithNetworks]("leave out --no-tuning for a figure that you will quote")
	command.Say[hint.GiveOriginals](`to judge a defense, give its traces to "telltale traces defend" with --defended`)
}

// benchmarkFlags are the flags of the benchmark, with or without defenses.
type benchmarkFlags struct {
	in               traceFlags
	model            modelFlags
	embeddings       embeddingsFlag
	command, foldsTo string
	test             []string
	options          fingerprint.BenchmarkOptions
}

func newBenchmark() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "benchmark PATH...",
		Short: "Compare the field's attacks on the same folds",
		Long: `Train attacks on most visits and test them on the rest, under stratified cross-validation.
Unmonitored traces open the world. After Ctrl-C, the same command goes on from the last finished fold.

` + attackList() + `
--attack-command runs "COMMAND train.npz test.npz scores.npy" for each fold, without a shell. The
arrays are as "traces convert" writes them, but the test file has no labels. The command saves a row
of scores for each test trace, with a column for each label.`,
		Example: `  telltale traces benchmark traces/ --attack kfp,cumul --figures figures
  telltale traces benchmark traces/ --attack all --first-fold
  telltale traces benchmark january/ --test march/
  telltale traces benchmark traces/ --attack best --attack-command "python3 attack.py"`,
		Args: command.NeedPaths,
	}
	var f benchmarkFlags
	f.register(cmd)
	f.embeddings.register(cmd)
	command.Exclusive(cmd, "embeddings", "test")
	ofEachAttack := command.ByFlags(func() (set metric.Set) {
		names, _ := f.named(cmd).AttackNames() // the run reports a wrong one
		for _, name := range append(names, f.options.Attacks...) {
			set = append(set, metric.BenchmarkAccuracyOf(name))
		}
		return set
	})
	return command.Reporting(cmd, f.run, command.Always(metric.Benchmark), command.Always(metric.Filtered), ofEachAttack)
}

func attackList() string {
	var list strings.Builder
	for _, a := range fingerprint.Attacks() {
		fmt.Fprintf(&list, "  %-14s%s\n", a.Name, a.Summary)
	}
	return list.String()
}

func (f *benchmarkFlags) register(cmd *cobra.Command) {
	f.in.register(cmd)
	f.model.register(cmd)
	flags, o, names := cmd.Flags(), &f.options, []string{}
	for _, a := range fingerprint.Attacks() {
		names = append(names, a.Name)
	}
	flags.StringSliceVar(&o.Attacks, "attack", nil,
		"the attacks to run, by their `NAMES`: "+strings.Join(names, ", ")+", or all (default "+names[0]+"); the metrics describe the first")
	flags.StringVar(&f.command, "attack-command", "", "run the program `COMMAND` as an attack, beside those that --attack names")
	flags.IntVar(&o.Folds, "folds", 5, "cross-validate on `N` folds")
	flags.BoolVar(&o.FirstFold, "first-fold", false, "test on the first fold alone, for slow attacks")
	flags.StringArrayVar(&f.test, "test", nil, "train on all traces, and test on those in `PATH`; may be repeated")
	flags.IntVar(&o.Shots, "shots", 0, "train on only `N` visits to each site")
	flags.IntVar(&o.Epochs, "epochs", 0, "train each network for `N` epochs (default: until it stops improving)")
	flags.IntVar(&o.Trees, "trees", 0, "grow `N` trees in each forest (default: 1000 for kfp)")
	flags.BoolVar(&o.NoTuning, "no-tuning", false, "train no network: quicker, and the other attacks still learn from the traces")
	flags.Float64Var(&o.BaseRate, "base-rate", 0, "the `SHARE` of visits that are monitored, for r-precision (default 1 in 21: r = 20)")
	flags.StringVar(&f.foldsTo, "save-folds", "", "write the fold of each trace to `FILE`, as CSV")
	command.Exclusive(cmd, "folds", "test")
	command.Exclusive(cmd, "first-fold", "test")
	command.Exclusive(cmd, "epochs", "no-tuning")
	_ = cmd.RegisterFlagCompletionFunc("attack", cobra.FixedCompletions(append(names, "all"), cobra.ShellCompDirectiveNoFileComp))
}

// named returns the options with the attacks that the flags name or imply.
func (f *benchmarkFlags) named(cmd *cobra.Command) fingerprint.BenchmarkOptions {
	o := f.options
	o.Command = commandWords(f.command)
	if o.Attacks == nil && slices.ContainsFunc([]string{"view", "embeddings", "model"}, cmd.Flags().Changed) {
		o.Attacks = []string{"nearest-mean"}
	}
	return o
}

// commandWords splits a command at its spaces, but for those in quotes. Nothing else is special, so Windows paths stay whole.
func commandWords(command string) (words []string) {
	quoted := regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
	for _, word := range regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`).FindAllString(command, -1) {
		words = append(words, quoted.ReplaceAllString(word, "$1$2"))
	}
	return words
}

// prepare checks the flags, and completes the options as far as that needs no traces.
func (f *benchmarkFlags) prepare(ctx context.Context, j *command.Job) (err error) {
	f.options = f.named(j.Cmd)
	o, changed := &f.options, j.Cmd.Flags().Changed
	for _, name := range []string{"shots", "epochs", "trees"} {
		if n, _ := j.Cmd.Flags().GetInt(name); changed(name) && (n < 1 || n > 100_000) {
			return command.Usagef("--%s takes a number from 1 to 100000, not %d", name, n)
		}
	}
	names, err := o.AttackNames()
	switch {
	case err != nil:
		return command.Usagef("--attack: %w", err)
	case o.Folds < 2 || o.Folds > 100:
		return command.Usagef("--folds takes a number from 2 to 100, not %d; for one split, give --first-fold or --test", o.Folds)
	case changed("base-rate") && !(o.BaseRate > 0 && o.BaseRate < 1):
		return command.Usagef("--base-rate takes a share between 0 and 1, such as 0.01")
	case changed("attack-command") && len(o.Command) == 0:
		return command.Usagef("--attack-command needs a program to run")
	}
	if f.foldsTo != "" {
		if err := j.CheckFile(f.foldsTo); err != nil {
			return err
		}
		o.SaveFolds = func(t result.Table) error {
			return output.File(f.foldsTo, func(w io.Writer) error { return report.CSV(w, t) })
		}
	}
	f.model.noteDevice(j, names...)
	o.Options, o.Seed = f.model.options, j.Seed
	o.StateDir, o.Version = resumeState(j)
	o.Model, err = readModel(ctx, f.model.path)
	return err
}

// resumeState returns where finished folds wait for the rest, and what tells this build of the program from any other.
// Without either, a run cannot be resumed.
func resumeState(j *command.Job) (dir, build string) {
	cache, err := os.UserCacheDir()
	program, _ := os.Executable()
	info, errProgram := os.Stat(program)
	if err != nil || errProgram != nil {
		return "", ""
	}
	return filepath.Join(cache, "telltale", "folds"), fmt.Sprint(j.Version(), info.Size(), info.ModTime().UnixNano())
}

// readTest reads the traces of --test into the options. Their warnings join those of data.
func (f *benchmarkFlags) readTest(ctx context.Context, j *command.Job, data *trace.Dataset) error {
	if f.test == nil {
		return nil
	}
	test, err := f.in.read(ctx, j, f.test)
	if err == nil {
		f.options.Test, data.Warnings = test.Traces, append(data.Warnings, test.Warnings...)
	}
	return err
}

func (f *benchmarkFlags) record(r *result.Result, data *trace.Dataset) {
	f.in.record(r, data)
	f.embeddings.record(r)
	if slices.ContainsFunc(r.Settings, func(s result.Setting) bool { return s.Name == "view" }) {
		r.Set("model", f.model.path)
	}
}

func (f *benchmarkFlags) run(ctx context.Context, j *command.Job) (*result.Result, error) {
	if err := f.prepare(ctx, j); err != nil {
		return nil, err
	}
	data, err := f.in.read(ctx, j, j.Args)
	if err == nil {
		err = f.readTest(ctx, j, data)
	}
	if err == nil && f.embeddings != "" {
		f.options.Vectors, err = readOne(ctx, string(f.embeddings), func(file *input.File) ([][]float32, error) { return npy.ReadMatrix(file) })
	}
	if err != nil {
		return nil, err
	}
	f.options.Progress = j.Progress("Training and testing")
	r, err := fingerprint.Benchmark(ctx, data, f.options)
	if err == nil {
		f.record(r, data)
	}
	return r, err
}
