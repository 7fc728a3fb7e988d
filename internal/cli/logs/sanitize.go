package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/hostlog/sanitize"
	"github.com/telltale-privacy/telltale/hostlog/trino"
	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/result"
)

func init() {
	command.Say[hint.OtherTimeStep]("choose another --time-step")
	command.Say[hint.NewKey]("make a new one with --new-key")
	command.Say[hint.NoLimit]("--max-link-rate none keeps every host's pseudonym, and leaves users as easy to follow as before")
	command.Say[hint.UncheckedLimit]("use a longer log in which users keep their names, or leave out --max-link-rate to mask it unchecked")
	command.Say[hint.DefaultLimit]("Leave out --max-link-rate none to mask what gives users away.")
	command.Say[hint.NameHosts]("If the recipient needs to know the domains, add --name-hosts.")
	command.Word(func(_ *command.Job, h hint.WorkableLimit) string {
		return fmt.Sprintf("If that risk is acceptable, --max-link-rate %g keeps every request, and a higher limit masks less.", h.Limit)
	})
	command.Word(func(j *command.Job, h hint.SanitizeUnder) string {
		flags := []string{"--out", "safer.csv"}
		if h.Limit > 0 {
			flags = append(flags, "--max-link-rate", fmt.Sprint(h.Limit))
		}
		return "To write a copy that tells less, run " + j.Advise("logs sanitize", flags...) + "."
	})
}

// adviseSanitize adds to a conclusive audit of files a command that is sure to write a copy, or the advice not to.
func adviseSanitize(ctx context.Context, j *command.Job, source hostlog.Source, sessions *hostlog.Sessions, r *result.Result) {
	if r.Inconclusive != "" || slices.ContainsFunc(j.Args, trino.IsAddress) {
		return
	}
	const highestOfUse = 0.6
	switch limit, err := sanitize.SuggestLimit(ctx, source, sessions, j.Seed); {
	case err != nil: // the audit stands without this advice, which a pipe cannot be read again for
	case limit > highestOfUse:
		hint.Advise(r, hint.ShareTotals{})
	default:
		hint.Advise(r, hint.SanitizeUnder{Limit: math.Ceil(10*limit) / 10})
	}
}

// sanitizeFlags are the flags of logs sanitize.
type sanitizeFlags struct {
	in                   logFlags
	options              sanitize.Options
	limit                string
	strengths            map[string]func() float64 // by the name of a remedy's step
	out, record, keyFile string
	newKey               bool
}

func newSanitize() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sanitize PATH... --out FILE",
		Short: "Write a safer copy of a log, and measure what it still gives away",
		Long: `Write a CSV file with time, user and host, and a release record beside it. Every request stays.
Times are rounded down to the hour, and each user gets a new random name every session.

A domain keeps its identity only where enough users share it. Every other host is masked: its
pseudonym lasts for one session. As much is masked as it takes to keep the share of users who can
be followed within 0.1 of guessing. If no remedy is enough, nothing is written.`,
		Example: `  telltale logs sanitize access.log --out safer.csv --html report.html
  telltale logs sanitize pihole.log --out safer.csv --max-link-rate 0.2 --name-hosts --keep-column type
  telltale logs sanitize access.log --out safer.csv --max-link-rate none --key-file study.key --new-key`,
		Args: command.NeedPaths,
	}
	var f sanitizeFlags
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "write the copy to `FILE`")
	flags.StringVar(&f.record, "record", "", "write the release record to `FILE` (default: beside the copy, as NAME.record.txt)")
	flags.StringVar(&f.limit, "max-link-rate", "", "let at most this `SHARE` of returning users be found, or none (default: guessing + 0.1)")
	flags.BoolVar(&f.options.NameHosts, "name-hosts", false, "write the domains that several users share in clear")
	flags.StringArrayVar(&f.options.KeepColumns, "keep-column", nil, "also copy the field `NAME`, such as type or status; may be repeated")
	flags.StringVar(&f.keyFile, "key-file", "", "take hosts' pseudonyms from the secret in `FILE`, so that several logs match")
	flags.BoolVar(&f.newKey, "new-key", false, "make the key file, which must not exist yet")
	f.in.registerCut(cmd)
	f.registerRemedies(cmd)
	f.in.register(cmd)
	return command.Reporting(cmd, f.run, command.Always(metric.LogsSanitize))
}

// registerRemedies adds a flag for each step of a remedy.
func (f *sanitizeFlags) registerRemedies(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.strengths = map[string]func() float64{}
	for _, step := range remedy.Steps {
		switch step.Unit {
		case remedy.Count:
			n := flags.Int(step.Name, 0, step.Usage)
			f.strengths[step.Name] = func() float64 { return float64(*n) }
		case remedy.Share:
			share := flags.Float64(step.Name, 0, step.Usage)
			f.strengths[step.Name] = func() float64 { return *share }
		case remedy.Length:
			var length lengthFlag
			flags.Var(&length, step.Name, step.Usage)
			f.strengths[step.Name] = func() float64 { return time.Duration(length).Seconds() }
		case remedy.Switch:
			on := flags.Bool(step.Name, false, step.Usage)
			f.strengths[step.Name] = func() float64 { return map[bool]float64{true: 1}[*on] }
		}
	}
	f.options.Remedy.SplitBy = remedy.AtRandom
	command.ChoiceFlag(cmd, &f.options.Remedy.SplitBy, "split-by", "how --split deals out requests",
		remedy.AtRandom, remedy.ByTime, remedy.ByHost)
}

func (f *sanitizeFlags) run(ctx context.Context, j *command.Job) (*result.Result, error) {
	if err := cmp.Or(f.parse(j), f.check(j)); err != nil {
		return nil, err
	}
	if err := f.checkFiles(j); err != nil {
		return nil, err
	}
	source, err := f.in.source(j)
	if err != nil {
		return nil, err
	}
	newKeyFile, err := input.Await(ctx, f.readSecret)
	if err != nil {
		return nil, err
	}
	command.CollectOften()
	f.options.Seed, f.options.Progress = j.Seed, j.Progress("Auditing remedies")
	safer, r, err := sanitize.FromSource(ctx, source, f.options)
	if unmet, ok := errors.AsType[*sanitize.LimitError](err); ok {
		source.Annotate(unmet.Result)
		if unmet.Lowest < 1 {
			err = fmt.Errorf("%w; --max-link-rate %g would work", err, unmet.Lowest)
		}
		return nil, command.WithResult(unmet.Result, err)
	}
	if err == nil && f.newKey {
		err = output.File(f.keyFile, func(w io.Writer) error { _, err := io.WriteString(w, newKeyFile); return err })
	}
	if err == nil {
		r.Set("remedy", "--"+strings.Join(safer.Remedy.Settings(), " --"))
		err = f.write(ctx, j, safer, r)
	}
	return annotated(j, source, r, err)
}

// write writes the copy and its record. The record's file is opened first, so that no copy is left without one.
func (f *sanitizeFlags) write(ctx context.Context, j *command.Job, safer *sanitize.Copy, r *result.Result) error {
	writeCopy := func() error { return output.File(f.out, func(w io.Writer) error { return safer.WriteCSV(ctx, w) }) }
	if f.record == "" {
		r.Warnf("the copy went to no file, so no release record is beside it; name one with --record")
		return writeCopy()
	}
	err := output.File(f.record, func(w io.Writer) error {
		if err := writeCopy(); err != nil {
			return err
		}
		return safer.WriteRecord(w, j.Version())
	})
	if err == nil {
		j.Notef("wrote %s, and its release record %s", f.out, f.record)
	}
	return err
}

// parse fills in the options that no flag sets directly.
func (f *sanitizeFlags) parse(j *command.Job) (err error) {
	for name, strength := range f.strengths {
		f.options.Remedy = f.options.Remedy.With(name, strength())
	}
	if f.options.NoLimit = f.limit == "none"; j.Cmd.Flags().Changed("max-link-rate") && !f.options.NoLimit {
		if f.options.MaxLinkRate, err = strconv.ParseFloat(f.limit, 64); err != nil {
			return command.Usagef("--max-link-rate takes a number, such as 0.1 for 10%%, not %q", f.limit)
		} else if f.options.MaxLinkRate == 0 {
			return command.Usagef("--max-link-rate must be above 0, such as 0.1 for 10%%, or none")
		}
	}
	f.options.Cut, err = f.in.cut()
	return err
}

func (f *sanitizeFlags) check(j *command.Job) error {
	flags := j.Cmd.Flags()
	for _, name := range []string{"keep-top", "sample", "max-hosts"} {
		// To the library, 0 means that the step is off, which is the opposite of what it would ask for here.
		if flags.Changed(name) && f.strengths[name]() == 0 {
			return command.Usagef("--%s must be above 0", name)
		}
	}
	switch {
	case f.out == "" || f.out == "-":
		return command.MissingOut("safer.csv")
	case slices.Contains([]string{".gz", ".zst", ".xz", ".bz2", ".zip", ".parquet"}, strings.ToLower(filepath.Ext(f.out))):
		return command.Usagef("the safer log is plain CSV, which the name %s would hide; end it in .csv", f.out)
	case f.keyFile == "" && (f.newKey || flags.Changed("key-file")):
		return command.Usagef("name the key file with --key-file")
	case flags.Changed("split-by") && f.options.Remedy.Split < 2:
		return command.Usagef("--split-by needs --split, with 2 fragments or more")
	case f.newKey && (output.Same(f.keyFile, f.out) || output.Same(f.keyFile, j.FlagValue("html"))):
		return command.Usagef("the key file needs a name of its own")
	}
	if err := f.options.Validate(); err != nil {
		return command.Usagef("%w", err)
	}
	return nil
}

// checkFiles names the record, and finds out whether it and the copy can be written.
func (f *sanitizeFlags) checkFiles(j *command.Job) error {
	if err := cmp.Or(j.CheckFile(f.out), j.CheckApart(f.out)); err != nil {
		return err
	}
	if !j.Cmd.Flags().Changed("record") {
		if info, err := os.Stat(f.out); output.IsStdout(f.out) || err == nil && !info.Mode().IsRegular() {
			return nil
		}
		f.record = strings.TrimSuffix(f.out, ".csv") + ".record.txt"
	}
	if f.newKey && output.Same(f.keyFile, f.record) {
		return command.Usagef("the key file needs a name of its own")
	}
	return cmp.Or(j.CheckFile(f.record), j.CheckApart(f.record))
}

// readSecret sets the secret of the options. With --new-key, it returns the key file that is yet to be written.
func (f *sanitizeFlags) readSecret() (newKeyFile string, err error) {
	if f.keyFile == "" {
		return "", nil
	}
	if f.newKey {
		if _, err := os.Lstat(f.keyFile); err == nil {
			return "", fmt.Errorf("will not write over %s; to use that key, leave out --new-key", f.keyFile)
		}
		newKeyFile = sanitize.NewKeyFile()
		f.options.Secret, err = sanitize.ReadSecret(strings.NewReader(newKeyFile))
		return newKeyFile, errors.Join(err, output.CheckFile(f.keyFile))
	}
	file, err := os.Open(f.keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("there is no key file %s; check the name, or add --new-key to make one", f.keyFile)
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	if f.options.Secret, err = sanitize.ReadSecret(file); err != nil {
		return "", fmt.Errorf("cannot use the key file %s: %w; get a fresh copy, or make a new one with --new-key", f.keyFile, err)
	}
	return "", nil
}
