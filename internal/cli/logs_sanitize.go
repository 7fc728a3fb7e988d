package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/hostlog/sanitize"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/result"
)

// sanitizeFlags are the flags of logs sanitize.
type sanitizeFlags struct {
	in           logFlags
	options      sanitize.Options
	step         lengthFlag
	out, keyFile string
	newKey       bool
}

func newLogsSanitize() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sanitize PATH... --out FILE",
		Short: "Write a safer copy of a log, and measure what it still gives away",
		Long: `Write a CSV file with time, user and host only. Times are rounded down to the hour, each user
gets a new random name every session, and hosts get pseudonyms under a key that is then destroyed.

That alone does not stop anybody from following users, so the copy is always audited.
--max-link-rate searches for what else must go, and writes nothing if no remedy is enough.`,
		Example: `  telltale logs sanitize access.log --out safer.csv --max-link-rate 0.3 --html report.html
  telltale logs sanitize access.log --out safer.csv --domains --max-hosts 5
  telltale logs sanitize access.log --out safer.csv --key-file study.key --new-key`,
		Args: needPaths,
	}
	var f sanitizeFlags
	flags, r := cmd.Flags(), &f.options.Remedy
	flags.StringVar(&f.out, "out", "", "write the copy to `FILE`")
	flags.Float64Var(&f.options.MaxLinkRate, "max-link-rate", 0, "keep the most while at most this `SHARE` of returning users is found")
	flags.Var(&f.step, "time-step", "round times down to this `LENGTH` (default 1h)")
	flags.BoolVar(&r.Domains, "domains", false, "keep only the registrable domain of each host, such as example.co.uk")
	flags.Float64Var(&r.KeepTop, "keep-top", 0, "keep only the most popular `SHARE` of hosts, such as 0.01")
	flags.Float64Var(&r.SkipTop, "skip-top", 0, "drop the most popular `SHARE` of hosts")
	flags.IntVar(&r.MinUsers, "min-users", 0, "drop hosts that fewer than `K` users visit")
	flags.IntVar(&r.MaxHosts, "max-hosts", 0, "keep only `N` hosts of each session, drawn at random")
	flags.Float64Var(&r.Sample, "sample", 0, "keep only a random `SHARE` of the requests")
	flags.IntVar(&r.Split, "split", 0, "split each session into `N` fragments, each with its own name")
	r.SplitBy = remedy.AtRandom
	choiceFlag(cmd, &r.SplitBy, "split-by", "how --split deals out requests", remedy.AtRandom, remedy.ByTime, remedy.ByHost)
	flags.StringVar(&f.keyFile, "key-file", "", "take hosts' pseudonyms from the secret in `FILE`, so that several logs match")
	flags.BoolVar(&f.newKey, "new-key", false, "make the key file, which must not exist yet")
	f.in.registerCut(cmd)
	f.in.register(cmd)
	return reporting(cmd, f.run)
}

func (f *sanitizeFlags) run(ctx context.Context, j *job) (*result.Result, error) {
	if err := f.check(j); err != nil {
		return nil, err
	}
	source, err := f.in.source(j)
	if err != nil {
		return nil, err
	}
	newKeyFile, err := f.readSecret()
	if err != nil {
		return nil, err
	}
	log, err := source.Log(ctx)
	if err != nil {
		return nil, err
	}
	collectOften()
	f.options.Seed, f.options.Progress = j.seed, j.progress("Auditing remedies")
	safer, r, err := sanitize.Sanitize(ctx, log, f.options)
	if unmet, ok := errors.AsType[*sanitize.LimitError](err); ok {
		source.Annotate(unmet.Result)
		return nil, &reportedError{unmet.Result, err}
	}
	if err == nil && f.newKey {
		err = output.File(f.keyFile, func(w io.Writer) error { _, err := io.WriteString(w, newKeyFile); return err })
	}
	if err == nil {
		err = output.File(f.out, func(w io.Writer) error { return safer.WriteCSV(ctx, w) })
	}
	return annotated(j, source, r, err)
}

func (f *sanitizeFlags) check(j *job) (err error) {
	flags := j.cmd.Flags()
	for _, name := range []string{"max-link-rate", "keep-top", "sample"} {
		// To the library, 0 means that the option is off, which is the opposite of what it would ask for here.
		if share, _ := flags.GetFloat64(name); flags.Changed(name) && share == 0 {
			return usagef("--%s must be above 0, such as 0.1 for 10%%", name)
		}
	}
	switch {
	case f.out == "" || f.out == "-":
		return missingOut("safer.csv")
	case slices.Contains([]string{".gz", ".zst", ".xz", ".bz2", ".zip", ".parquet"}, strings.ToLower(filepath.Ext(f.out))):
		return usagef("the safer log is plain CSV, which the name %s would hide; end it in .csv", f.out)
	case flags.Changed("max-hosts") && f.options.Remedy.MaxHosts == 0:
		return usagef("--max-hosts must be at least 1")
	case f.keyFile == "" && (f.newKey || flags.Changed("key-file")):
		return usagef("name the key file with --key-file")
	case flags.Changed("split-by") && f.options.Remedy.Split < 2:
		return usagef("--split-by needs --split, with 2 fragments or more")
	case f.newKey && (output.Same(f.keyFile, f.out) || output.Same(f.keyFile, flags.Lookup("html").Value.String())):
		return usagef("the key file needs a name of its own")
	}
	f.options.Remedy.TimeStep = time.Duration(f.step)
	if f.options.Cut, err = f.in.cut(); err != nil {
		return err
	}
	if err := f.options.Validate(); err != nil {
		return usagef("%w", err)
	}
	return j.checkFile(f.out)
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
