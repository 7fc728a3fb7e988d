// Package logfile reads proxy and DNS logs from files, folders, archives and standard input.
//
// Each file's format is recognized by its content, and all files together are one log. Text is parsed on all cores,
// with the same result on any number of them. Errors and warnings give a file and a line, never the line's text.
package logfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/scanning"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/splitmix"
	"github.com/telltale-privacy/telltale/result"
)

// Options settle what the files cannot say. The zero Options suit most logs.
type Options struct {
	// Format is one of Formats, or empty to recognize each file's.
	Format string
	// LinePattern describes the lines of any other format, with groups named time, user and host.
	LinePattern *regexp.Regexp
	// Columns apply to CSV, TSV, JSON lines and Parquet. Numbers from 1 stand for the columns of a table with no header.
	Columns hostlog.Columns
	// UserPerFile makes each file one user, whatever its lines say.
	UserPerFile bool
	// Span leaves out the requests outside it.
	Span hostlog.Span

	// TimeFormat spells the times as for strptime, if they are not in a common form.
	TimeFormat string
	// DateOrder settles dates such as 03/04/2024.
	DateOrder DateOrder
	// Zone is that of times that name none. Nil means UTC.
	Zone *time.Location
	// LastDay gives the year to times that have none: each file ends on this day or in the year before it.
	// If it is zero, the time that a file was last changed is used, and failing that Now.
	LastDay, Now time.Time

	// Progress, if set, is told how many requests have been read. The total is 0, for unknown.
	Progress func(done, total int)
}

// Validate reports whether o can be used.
func (o Options) Validate() error {
	switch {
	case o.Format != "" && !slices.Contains(Formats(), o.Format):
		return fmt.Errorf("unknown format %q; use one of %s", o.Format, strings.Join(Formats(), ", "))
	case o.LinePattern == nil:
		return nil
	case o.Format != "" || o.Columns != hostlog.Columns{}:
		return errors.New("a pattern of the lines takes the place of a format and of columns; give one or the other")
	}
	return format.CheckPattern(o.LinePattern, o.UserPerFile)
}

// A DateOrder says which comes first in a date that ends with the year.
type DateOrder uint8

// The orders.
const (
	FromData DateOrder = iota // decided for the whole log by a number above 12
	DayFirst
	MonthFirst
)

// Files is a log that lies in files. It is a [hostlog.Source], and not safe for concurrent use.
type Files struct {
	paths   []string
	options Options
	latest  *reading

	scanned []input.Source // as the first scan found them
	digest  splitmix.Hash  // of the first complete scan
}

// Open returns the log in the given files, folders and archives, where "-" is standard input. It reads nothing yet.
func Open(paths []string, options Options) *Files {
	return &Files{paths: paths, options: options}
}

// Sessions reads the log as counts. Memory follows the distinct (session, host) pairs, not the requests.
func (f *Files) Sessions(ctx context.Context, cut hostlog.Cut) (*hostlog.Sessions, error) {
	if err := cut.Validate(); err != nil {
		return nil, err
	}
	counter := hostlog.NewCounter(cut)
	names, err := f.read(ctx, nil, nil, func(s scanning.Batch) error {
		counter.Add(s.Requests)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return counter.Sessions(names.Users, names.Hosts), nil
}

// Log reads every request, at 16 bytes each.
func (f *Files) Log(ctx context.Context) (*hostlog.Log, error) {
	var parts [][]hostlog.Request
	names, err := f.read(ctx, nil, nil, func(s scanning.Batch) error {
		parts = append(parts, slices.Clone(s.Requests))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return hostlog.NewLog(names.Users, names.Hosts, slices.Concat(parts...)), nil
}

// Scan goes through the requests without holding them. It serves package sanitize.
func (f *Files) Scan(ctx context.Context, columns []string, visit func(scanning.Batch) error) (names scanning.Names, err error) {
	if f.scanned == nil {
		if f.scanned, err = input.Find(f.paths); err != nil {
			return names, err
		}
	}
	var digest splitmix.Hash
	names, err = f.read(ctx, f.scanned, columns, func(s scanning.Batch) error {
		for _, r := range s.Requests {
			digest = digest.Mix(uint64(r.Time) + (uint64(r.User)<<32|uint64(r.Host))*0x9e3779b97f4a7c15)
		}
		return visit(s)
	})
	if err != nil {
		return names, err
	}
	for _, list := range [][]string{names.Users, names.Hosts} {
		for _, name := range list {
			digest = digest.Mix(digestOf(name))
		}
	}
	if f.digest = cmp.Or(f.digest, digest); f.digest != digest {
		return scanning.Names{}, errors.New("the log changed between two readings; try again, or read a copy")
	}
	return names, nil
}

// Annotate adds to r the formats that the latest reading found, and all that it left out or had to assume.
func (f *Files) Annotate(r *result.Result) {
	if f.latest != nil {
		f.latest.annotate(r)
	}
}

// read passes all requests to visit. Nil sources stand for the files as they are now.
func (f *Files) read(
	ctx context.Context, sources []input.Source, columns []string, visit func(scanning.Batch) error,
) (names scanning.Names, err error) {
	if err := f.options.Validate(); err != nil {
		return names, err
	}
	if sources == nil {
		if sources, err = input.Find(f.paths); err != nil {
			return names, err
		}
	}
	if f.latest != nil && slices.ContainsFunc(sources, input.Source.IsStream) {
		return names, errors.New("standard input or a pipe cannot be read twice; save the log to a file and name that")
	}
	r := newReading(&f.options, columns)
	queue := startQueue(ctx, &r.extras, visit)
	f.latest, r.sink = r, queue.add
	err = r.run(ctx, sources)
	if err = cmp.Or(queue.finish(err == nil), err); err != nil {
		return names, err
	}
	return scanning.Names{Users: slices.Clone(r.userNames), Hosts: r.hosts.take()}, nil
}
