package logs

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/logfile"
	"github.com/telltale-privacy/telltale/hostlog/trino"
	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// logFlags are the flags of every command that reads a log.
type logFlags struct {
	options              logfile.Options
	dateOrder, pattern   string
	from, until, lastDay string
	zone, logZone        zoneFlag
	users                int
	session, gap         lengthFlag
}

// register adds the flags that say how to read a log.
func (f *logFlags) register(cmd *cobra.Command) {
	defer command.Section(cmd, command.InputSection)()
	flags := cmd.Flags()
	f.zone.Location = time.UTC
	f.dateOrder = "auto"
	flags.Var(&f.zone, "timezone", "`ZONE` in which days begin, such as Europe/Paris or +02:00")
	flags.Var(&f.logZone, "log-timezone", "`ZONE` of the log's times that name none")
	flags.StringVar(&f.from, "from", "", "read requests from this `TIME` on, such as 2024-03-04 or '2024-03-04 08:00'")
	flags.StringVar(&f.until, "until", "", "read requests before this `TIME`")

	command.FormatFlag(cmd, &f.options.Format, logfile.Formats())
	flags.StringVar(&f.pattern, "line-pattern", "", "read any other lines by a `REGEXP` with the groups time, user and host")
	flags.StringVar(&f.options.Columns.Time, "time-column", "", "`NAME` of the column or key that holds the time")
	flags.StringVar(&f.options.Columns.User, "user-column", "", "`NAME` of the column or key that holds the user")
	flags.StringVar(&f.options.Columns.Host, "host-column", "", "`NAME` of the column or key that holds the host or URL")
	flags.BoolVar(&f.options.UserPerFile, "user-per-file", false, "take each file for one user")
	command.ChoiceFlag(cmd, &f.dateOrder, "date-order", "how to read dates such as 03/04/2024", "auto", "dmy", "mdy")
	flags.StringVar(&f.options.TimeFormat, "time-format", "", "strptime `FORMAT` of unusual times, such as '%y%m%d %H%M'")
	flags.StringVar(&f.lastDay, "last-day", "", "`DATE` by which a log without years ends (default: when the file was last changed)")
}

// registerSample adds the flag of the commands that can read a table on a cluster.
func (f *logFlags) registerSample(cmd *cobra.Command) {
	defer command.Section(cmd, command.InputSection)()
	cmd.Flags().IntVar(&f.users, "users", 0, "of a trino:// table, read only a seeded sample of `N` users")
}

// registerCut adds the flags that say where sessions end.
func (f *logFlags) registerCut(cmd *cobra.Command) {
	f.session = lengthFlag(24 * time.Hour)
	cmd.Flags().Var(&f.session, "session", "`LENGTH` of a session, such as 10m, 24h or 7d")
	cmd.Flags().Var(&f.gap, "idle-gap", "end a session after its user is idle for this `LENGTH`, not at a fixed time")
}

// cut returns where sessions end.
func (f *logFlags) cut() (hostlog.Cut, error) {
	cut := hostlog.Cut{Length: time.Duration(f.session), Zone: f.zone.Location, Gap: time.Duration(f.gap)}
	if err := cut.Validate(); err != nil {
		return cut, command.Usagef("%w", err)
	}
	return cut, nil
}

// source returns the log that the job's arguments name. It reads nothing yet.
func (f *logFlags) source(j *command.Job) (hostlog.Source, error) {
	options := f.options
	var errFrom, errUntil, errLastDay error
	options.Span.From, errFrom = f.parseTime("--from", f.from)
	options.Span.Until, errUntil = f.parseTime("--until", f.until)
	options.LastDay, errLastDay = f.parseTime("--last-day", f.lastDay)
	if err := cmp.Or(errFrom, errUntil, errLastDay); err != nil {
		return nil, err
	}
	if f.until != "" && !options.Span.From.Before(options.Span.Until) {
		return nil, command.Usagef("--from must be before --until")
	}
	if slices.ContainsFunc(j.Args, trino.IsAddress) {
		return f.table(j, options.Span)
	}
	if flags := j.Cmd.Flags(); flags.Changed("users") && flags.Lookup("crowd") != nil {
		return nil, command.Usagef("--users samples a table on a cluster; for the users in a draw, use --crowd")
	} else if flags.Changed("users") {
		return nil, command.Usagef("--users samples a table on a cluster; files are always read whole")
	}
	if j.Cmd.Flags().Changed("line-pattern") {
		var err error
		if options.LinePattern, err = regexp.Compile(f.pattern); err != nil {
			return nil, command.Usagef("--line-pattern: %w", err)
		}
	}
	if err := options.Validate(); err != nil {
		return nil, command.Usagef("%w", err)
	}
	options.DateOrder = map[string]logfile.DateOrder{"dmy": logfile.DayFirst, "mdy": logfile.MonthFirst}[f.dateOrder]
	options.Zone, options.Now, options.Progress = f.logZone.Location, time.Now(), j.Progress("Reading requests")
	return logfile.Open(j.Args, options), nil
}

// recuttable returns the job's log as a source that is cheap to cut many times: files are read into memory once.
func (f *logFlags) recuttable(ctx context.Context, j *command.Job) (hostlog.Source, error) {
	source, err := f.source(j)
	if _, onCluster := source.(*trino.Table); err != nil || onCluster {
		return source, err
	}
	log, err := source.Log(ctx)
	if err != nil {
		return nil, err
	}
	return loaded{log.Source(), source}, nil
}

// loaded is a log in memory that still tells how it was read.
type loaded struct {
	hostlog.Source
	origin hostlog.Source
}

func (l loaded) Annotate(r *result.Result) { l.origin.Annotate(r) }

// parseTime reads the value of a flag on the clock of --timezone.
func (f *logFlags) parseTime(flag, value string) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime, "2006-01-02 15:04:05Z07:00"} {
		if t, err := time.ParseInLocation(layout, strings.Replace(value, "T", " ", 1), f.zone.Location); err == nil {
			return t, nil
		}
	}
	return time.Time{}, command.Usagef("%s takes a time such as 2024-03-04 or '2024-03-04 08:00', not %q", flag, value)
}

// A zoneFlag is a time zone, given by name or as an offset.
type zoneFlag struct{ *time.Location }

func (z *zoneFlag) Type() string { return "zone" }

func (z *zoneFlag) Set(value string) error {
	if t, err := time.Parse("-07:00", value); err == nil {
		_, offset := t.Zone()
		z.Location = time.FixedZone(value, offset)
		return nil
	}
	zone, err := time.LoadLocation(value)
	if err != nil {
		return errors.New("use a zone such as UTC, Europe/Paris or +02:00")
	}
	z.Location = zone
	return nil
}

// A lengthFlag is a positive duration, which may be given in days.
type lengthFlag time.Duration

func (l *lengthFlag) Type() string { return "length" }

func (l *lengthFlag) String() string {
	if *l == 0 {
		return "0"
	}
	return prose.Duration(time.Duration(*l))
}

func (l *lengthFlag) Set(value string) error {
	length, err := time.ParseDuration(value)
	if days, ok := strings.CutSuffix(value, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		length = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || length <= 0 {
		return errors.New("use a length such as 10m, 24h or 7d")
	}
	*l = lengthFlag(length)
	return nil
}
