// Package logfile reads proxy and DNS logs from files, folders, archives and standard input.
//
// Each file's format is recognized by its content, and all files together are one log. Text is parsed on all cores,
// with the same result on any number of them. Errors and warnings give a file and a line, never the line's text.
package logfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/result"
)

// Options settle what the files cannot say. The zero Options suit most logs.
type Options struct {
	// Format is one of Formats, or empty to recognize each file's.
	Format string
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
	add, finish := inBackground(counter.Add)
	err := f.read(ctx, add)
	if finish(); err != nil {
		return nil, err
	}
	return counter.Sessions(f.latest.userNames, f.latest.hosts.take()), nil
}

// Log reads every request, at 16 bytes each.
func (f *Files) Log(ctx context.Context) (*hostlog.Log, error) {
	var parts [][]hostlog.Request
	if err := f.read(ctx, func(requests []hostlog.Request) { parts = append(parts, slices.Clone(requests)) }); err != nil {
		return nil, err
	}
	return hostlog.NewLog(slices.Clone(f.latest.userNames), f.latest.hosts.take(), slices.Concat(parts...)), nil
}

// Annotate adds to r the formats that the latest reading found, and all that it left out or had to assume.
func (f *Files) Annotate(r *result.Result) {
	if f.latest != nil {
		f.latest.annotate(r)
	}
}

// read passes all requests to sink, which must not keep the slice.
func (f *Files) read(ctx context.Context, sink func([]hostlog.Request)) error {
	if f.latest != nil && slices.Contains(f.paths, input.Stdin) {
		return errors.New("standard input cannot be read twice; save the log to a file and name that")
	}
	r := newReading(&f.options, sink)
	defer r.calendar.close()
	f.latest = r
	err := input.Walk(ctx, f.paths, func(file *input.File) error { return r.readFile(ctx, file) })
	if errors.As(err, &notALog{}) && len(f.paths) > 1 {
		return fmt.Errorf("%w; to pass over such files, name their folder", err)
	} else if err != nil {
		return err
	}
	return r.finish(ctx)
}

// inBackground returns a sink that gathers requests and has another goroutine pass them on, so that counting overlaps
// with reading. Long runs keep the counter's memory in one core's cache. finish waits until all have been passed on.
func inBackground(sink func([]hostlog.Request)) (gather func([]hostlog.Request), finish func()) {
	const run, spares = 1 << 17, 2
	full, empty := make(chan []hostlog.Request, spares), make(chan []hostlog.Request, spares+1)
	for range spares {
		empty <- nil
	}
	var worker sync.WaitGroup
	worker.Go(func() {
		for requests := range full {
			sink(requests)
			empty <- requests[:0]
		}
	})
	var gathered []hostlog.Request
	gather = func(requests []hostlog.Request) {
		if gathered = append(gathered, requests...); len(gathered) >= run {
			full <- gathered
			gathered = <-empty
		}
	}
	return gather, func() {
		full <- gathered
		close(full)
		worker.Wait()
	}
}
