package traces

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
	"github.com/telltale-privacy/telltale/trace/lab"
	"github.com/telltale-privacy/telltale/trace/tracefile"
)

const defaultLabSites = 10

func init() {
	command.Say[hint.MoreVisits]("raise --visits to cover them all")
	command.Say[hint.WithoutBrowser]("or do without --browser")
	command.Say[hint.AttachMonitor]("attach 'telltale monitor' while the lab runs")
}

type labFlags struct {
	config    lab.Config
	attack    attackFlags
	out       string
	own       []string
	generated int
	byPage    bool
}

func newLabRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Visit sites over a private Tor network, and see how well they can be told apart",
		Long: `Start a private Tor network from the tor on PATH, visit generated sites or your
own on a fresh circuit each time, and record every visit at the exit and at the
entry. Then score an attacker who learns at one end and guesses at the other, as
'traces transfer' does. With the defaults, this takes two or three minutes.

Nothing leaves loopback, and the only traffic is that of the lab's own crawler.`,
		Example: `  telltale lab run --out lab-traces
  telltale lab run --site blog=./public --by-page --browser`,
		Args: command.NoArgs,
	}
	var f labFlags
	f.attack.register(cmd, false)
	flags, c := cmd.Flags(), &f.config
	flags.StringVar(&f.out, "out", "", "write the traces of both ends, and the report, in a new `DIR`")
	flags.StringArrayVar(&f.own, "site", nil, "visit your own static site, given as `NAME=DIR`; may be repeated")
	flags.BoolVar(&f.byPage, "by-page", false, "tell the pages of each --site apart, as if each were a site")
	flags.IntVar(&f.generated, "sites", 0, "visit `N` generated sites (default 10; 9 beside one --site; none beside more)")
	flags.IntVar(&c.Visits, "visits", 12, "visit each site `N` times")
	flags.DurationVar(&c.Delay, "delay", 3*time.Millisecond, "delay each of the path's three links by a `DURATION`, each way")
	flags.DurationVar(&c.Jitter, "jitter", 2*time.Millisecond, "delay each burst by up to this `DURATION` more, at random")
	flags.BoolVar(&c.Browser, "browser", false, "load pages with Chromium from PATH, in place of the built-in crawler")
	flags.StringVar(&c.ExitSocket, "exit-socket", "", "serve the exit's traces on a new `SOCKET`, for 'monitor --exit'")
	flags.StringVar(&c.EntrySocket, "entry-socket", "", "serve the entry's traces on a new `SOCKET`, for 'monitor --entry'")
	return command.Reporting(cmd, f.run, command.Always(metric.Transfer), command.Always(metric.Filtered), command.Always(metric.Lab))
}

func (f *labFlags) run(ctx context.Context, j *command.Job) (*result.Result, error) {
	if err := f.check(ctx, j); err != nil {
		return nil, err
	}
	if command.TerminalWidth(j.Cmd.ErrOrStderr()) > 0 {
		j.Notef("starting a private Tor network, which takes about 15 seconds")
	}
	f.config.Seed, f.config.Progress = j.Seed, j.Progress("Visiting")
	recording, err := lab.Run(ctx, f.config)
	if err != nil {
		return nil, err
	}
	if err := f.save(ctx, j, recording); err != nil {
		return nil, err
	}
	r, err := f.attack.transfer(ctx, j, &recording.Exit, &recording.Entry, fingerprint.TransferOptions{})
	if err != nil {
		for _, warning := range recording.Warnings { // they hold the cause, if too few visits succeeded
			j.Notef("warning: %s", warning)
		}
		return nil, err
	}
	recording.Annotate(r)
	return r, nil
}

// check completes the configuration, and finds what would fail only after minutes of visits.
func (f *labFlags) check(ctx context.Context, j *command.Job) (err error) {
	if f.config.Sites, err = f.sites(j); err != nil {
		return err
	}
	if len(f.config.Sites) < 2 || f.config.Visits < 2 {
		return command.Usagef("telling sites apart takes at least 2 sites and 2 visits to each, not %d and %d",
			len(f.config.Sites), f.config.Visits)
	}
	if err := f.config.Check(); err != nil {
		return command.Usagef("%w", err)
	}
	if err := (fingerprint.Options{Attack: f.attack.attack(j), IgnoreTimes: f.attack.ignoreTimes()}).Check(); err != nil {
		return command.Usagef("%w", err)
	}
	if j.Cmd.Flags().Changed("out") {
		if err := output.CheckFolder(f.out); err != nil {
			return err
		}
	}
	f.attack.noteDevice(j)
	e, err := f.attack.model.open(ctx, []trace.Trace{{Directions: []int8{trace.Outgoing}, Times: []time.Duration{0}}})
	if err != nil {
		return err
	}
	return e.Close()
}

func (f *labFlags) sites(j *command.Job) (sites []lab.Site, err error) {
	for _, flag := range f.own {
		name, dir, _ := strings.Cut(flag, "=")
		if name == "" || dir == "" {
			return nil, command.Usagef("--site takes NAME=DIR, such as blog=./public, not %q", flag)
		}
		labels := []lab.Site{{Name: name, Dir: dir}}
		if f.byPage {
			if labels, err = labels[0].ByPage(); err != nil {
				return nil, err
			}
		}
		sites = append(sites, labels...)
	}
	switch {
	case f.byPage && len(sites) == 0:
		return nil, command.Usagef("--by-page needs a --site")
	case f.generated < 0 || f.generated > lab.MaxVisits:
		return nil, command.Usagef("--sites takes a number from 0 to %d, not %d", lab.MaxVisits, f.generated)
	case !j.Cmd.Flags().Changed("sites") && len(sites) < 2:
		f.generated = defaultLabSites - len(sites)
	}
	return append(sites, lab.GeneratedSites(f.generated)...), nil
}

// save writes the traces, and has the report go beside them unless --html names another place.
func (f *labFlags) save(ctx context.Context, j *command.Job, recording *lab.Recording) error {
	if f.out == "" {
		return nil
	}
	err := output.Folder(f.out, func(dir string) error {
		exit, entry := filepath.Join(dir, "exit"), filepath.Join(dir, "entry")
		return errors.Join(
			os.Mkdir(exit, 0o700), tracefile.WriteFolder(ctx, exit, &recording.Exit),
			os.Mkdir(entry, 0o700), tracefile.WriteFolder(ctx, entry, &recording.Entry),
		)
	})
	if html := j.Cmd.Flags().Lookup("html"); err == nil && !html.Changed {
		err = html.Value.Set(filepath.Join(f.out, "report.html"))
	}
	return err
}
