package logfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
	"github.com/telltale-privacy/telltale/internal/input"
)

// A reading is one pass over the files of a log.
type reading struct {
	options      *Options
	sink         func([]hostlog.Request)
	users, hosts *nameTable
	userNames    []string // by number, once all is read
	calendar     calendar

	// What the result will say about it.
	total, files        int
	omitted             omissions // of the files that are done
	paths               []string  // of all files, read or skipped
	formats, columns    []string
	skipped             []error // files in folders and archives that are no logs
	zoneless, anonymous bool
	notes               []string
}

func newReading(options *Options, sink func([]hostlog.Request)) *reading {
	return &reading{
		options: options, sink: sink, users: newNameTable(), hosts: newNameTable(),
		calendar: calendar{options: options},
	}
}

// A file is one of the log's files while it is read.
type file struct {
	*input.File
	*reading
	head     *head
	user     string // stands in if its lines name none
	line     int    // the last one committed
	accepted int
	left     omissions
	years    years
}

func (r *reading) readFile(ctx context.Context, in *input.File) error {
	r.paths = append(r.paths, in.Path)
	f := &file{File: in, reading: r, head: newHead(in.Head()), user: fileUser(in.Path)}
	if strings.TrimSpace(f.head.text) == "" && len(f.head.text) < input.HeadSize {
		_, err := f.Discard(len(f.head.text) + 1)
		return ignoreEOF(err)
	}
	err := f.read(ctx)
	if errors.As(err, &notALog{}) && !in.Named() {
		r.skipped = append(r.skipped, err)
		return nil
	}
	return err
}

func (f *file) read(ctx context.Context) error {
	format, err := recognize(f.head, f.options)
	if err != nil {
		return notALog{fmt.Errorf("%s: %w", f.Path, err)}
	}
	if err := format.read(ctx, f); err != nil {
		return err
	}
	if f.tooManyUnreadable() {
		return f.unreadableError()
	}
	r := f.reading
	r.formats, r.files = appendNew(r.formats, format.name), r.files+1
	r.omitted.add(&f.left)
	return r.calendar.endFile(f)
}

// rotation matches what log rotation and compression add to a file's name.
var rotation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:(\.log|logfile)[.-][0-9-]+)?(?:\.(?:gz|zst|xz|bz2))?$`)
})

// fileUser names the user whose own log a file is. Its rotated copies belong to the same user.
func fileUser(path string) string {
	return cmp.Or(hostlog.NormalizeUser(rotation().ReplaceAllString(path, "$1")), "./"+path) // a file may be called NA
}

func (r *reading) noteColumns(names []string, at schema.Layout) {
	if names == nil {
		return
	}
	r.columns = appendNew(r.columns, at.Describe(names))
	if doubt := at.Doubt(names, r.options.Columns); doubt != "" {
		r.notes = appendNew(r.notes, doubt)
	}
}

// commit numbers the names of the file's next batch, and passes its requests on.
func (f *file) commit(b *batch) error {
	b.flush()
	f.left.addBatch(b, f.Path, f.line)
	if err := f.calendar.learnOrder(b, f); err != nil {
		return err
	}
	f.line += b.lines
	f.accepted += len(b.requests)
	f.zoneless, f.anonymous = f.zoneless || b.zoneless, f.anonymous || b.anonymous
	// A file that is wrong throughout is refused without reading it all.
	if unreadable := f.left.unreadable(); unreadable > 10_000 && unreadable > f.understood() {
		return f.unreadableError()
	}

	for _, n := range b.newcomers {
		b.requests[n.request].User, b.requests[n.request].Host = f.users.add(n.user), f.hosts.add(n.host)
	}
	dated, err := f.calendar.hold(b, f)
	if err != nil {
		return err
	}
	f.sink(dated)
	if f.total += len(b.requests); f.options.Progress != nil {
		f.options.Progress(f.total, 0)
	}
	return nil
}

// understood counts the lines so far that were read, whether or not they were requests.
func (f *file) understood() int { return f.accepted + f.left.total() - f.left.unreadable() }

// tooManyUnreadable reports whether most lines are unreadable, or more than five lines and one in twenty.
func (f *file) tooManyUnreadable() bool {
	bad, good := f.left.unreadable(), f.understood()
	requests := good - f.left[otherMessage].count - f.left[otherProgram].count
	return bad > good || bad > 5 && bad*20 > bad+requests
}

func (f *file) unreadableError() error {
	worst := badLine
	for v := badLine; v < verdicts; v++ {
		if f.left[v].count > f.left[worst].count {
			worst = v
		}
	}
	bad := f.left.unreadable()
	err := fmt.Errorf("%s: %d of %d lines cannot be read: %s; %s",
		f.left[worst].places[0], bad, bad+f.understood(), reasons[worst].what, reasons[worst].advice)
	if worst == badLine && f.accepted == 0 { // it only mentions a log's words
		return notALog{err}
	}
	return err
}

// finish passes on the requests whose dates had to wait, and refuses a log that holds nothing usable.
func (r *reading) finish(ctx context.Context) error {
	r.userNames = r.users.take()
	if len(r.formats) == 0 && len(r.skipped) > 0 {
		return r.skipped[0]
	}
	for _, v := range []verdict{hidden, pathOnly, noUser, noHost} {
		if left := r.omitted[v]; left.count > 0 && r.total == 0 || v == pathOnly && left.count > r.total {
			return fmt.Errorf("%s: the log holds %s; %s", left.places[0], reasons[v].what, reasons[v].advice)
		}
	}
	return r.calendar.release(ctx, func(requests []hostlog.Request) {
		within := slices.DeleteFunc(requests, func(q hostlog.Request) bool { return !r.options.Span.Contains(q.Time) })
		r.omitted[outsideSpan].count += len(requests) - len(within)
		r.total -= len(requests) - len(within)
		r.sink(within)
	})
}

func appendNew(list []string, s string) []string {
	if slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
