package logfile

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/logtime"
	"github.com/telltale-privacy/telltale/internal/input"
)

// A file is one of the log's files while it is read. It is the [format.Sink] of its records.
type file struct {
	*input.File
	*reading
	head    *format.Head
	user    string // stands in if its lines name none
	times   *logtime.Options
	layout  *format.Columns // of a text format
	queried atomic.Bool     // it has shown a query

	line     int // the last one committed
	accepted int
	left     omissions
	records  *batch // of a format that is not text
}

func (f *file) read(ctx context.Context) error {
	found, err := format.Recognize(formats, f.head, &f.asked)
	if book, _, ok := strings.Cut(f.Path, ".xlsx/"); err != nil && ok {
		return format.NotALog{Err: fmt.Errorf("%s.xlsx: a workbook is not read; save it as CSV, with dates and times in full", book)}
	} else if err != nil {
		return format.NotALog{Err: fmt.Errorf("%s: %w", f.Path, err)}
	}
	if err := found.Read(ctx, &format.File{File: f.File, Head: f.head, Options: &f.asked}, f); err != nil {
		return err
	}
	if f.tooManyUnreadable() {
		return f.unreadableError()
	}
	r := f.reading
	r.formatNames, r.files = appendNew(r.formatNames, found.Name), r.files+1
	r.omitted.add(&f.left)
	return r.calendar.EndFile(f.Path, f.ModTime)
}

// rotation matches what log rotation adds to a file's name.
var rotation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\.log|logfile)[.-][0-9-]+$`)
})

// fileUser names the user whose own log a file is. Its rotated copies belong to the same user.
func fileUser(path string) string {
	name := rotation().ReplaceAllString(input.PlainName(path), "$1")
	return cmp.Or(hostlog.NormalizeUser(name), "./"+name) // a file may be called NA
}

func (f *file) Begin(c format.Columns, hasQueries bool) error {
	err := f.begin(&c, hasQueries)
	f.records = new(batch)
	f.records.reset(f)
	return err
}

func (f *file) begin(c *format.Columns, hasQueries bool) error {
	f.queried.Store(hasQueries)
	f.private = f.private || c.PathNamesUser
	if c.UTC {
		f.times = new(*f.times)
		f.times.Zone = time.UTC
	}
	if chosen := c.Chosen(); chosen != "" {
		f.columns = appendNew(f.columns, chosen)
	}
	return f.checkExtras(c)
}

func (f *file) Add(e *format.Entry, v format.Outcome) {
	f.records.lines++
	f.records.note(f.records.add(e, v))
}

func (f *file) AddAt(at logtime.Stamp, fault logtime.Fault, e *format.Entry, v format.Outcome) {
	b := f.records
	if b.lines++; b.counts(v) {
		b.setTime(at, fault)
		v = b.addNames(e)
	}
	b.note(v)
}

func (f *file) Local(seconds int64) (logtime.Stamp, logtime.Fault) { return f.times.Local(seconds) }

func (f *file) Commit() error {
	err := f.commit(f.records)
	f.records.reset(f)
	return err
}

// commit numbers the names of the file's next batch, and passes its requests on.
func (f *file) commit(b *batch) error {
	b.flush()
	f.numberNewNames(b)
	f.left.addBatch(b, f.Path, f.line)
	for order, line := range b.orderLine {
		if line == 0 {
			continue
		} else if err := f.calendar.LearnOrder(logtime.Order(order), place(f.Path, f.line+line)); err != nil {
			return err
		}
	}
	f.line += b.lines
	f.accepted += len(b.requests)
	f.queried.Store(b.queried || f.queried.Load())
	f.replies += b.replies
	f.zoneless, f.anonymous = f.zoneless || b.zoneless && f.times == f.calendar.Options, f.anonymous || b.anonymous
	// A file that is wrong throughout is refused without reading it all.
	if unreadable := f.left.unreadable(); unreadable > 10_000 && unreadable > f.understood() {
		return f.unreadableError()
	}
	if err := f.pass(b); err != nil {
		return err
	}
	if f.options.Progress != nil {
		f.options.Progress(f.total, 0)
	}
	return nil
}

// pass gives each request of b to the calendar if its date must wait, and else to the sink.
func (f *file) pass(b *batch) error {
	extras, from := f.extras.number(b.extras), 0
	send := func(from, to int) error {
		if from == to {
			return nil
		} else if extras == nil {
			return f.sink(b.requests[from:to], nil)
		}
		return f.sink(b.requests[from:to], extras[from:to])
	}
	f.total += len(b.requests)
	for _, r := range b.irregular {
		err := send(from, r.request)
		from, f.total = r.request+1, f.total+r.repeats
		for n := 0; n <= r.repeats && err == nil; n++ {
			switch {
			case r.at.Certain():
				err = send(r.request, from)
			case extras == nil:
				err = f.calendar.Hold(f.Path, b.requests[r.request], 0, r.at)
			default:
				err = f.calendar.Hold(f.Path, b.requests[r.request], extras[r.request], r.at)
			}
		}
		if err != nil {
			return err
		}
	}
	return send(from, len(b.requests))
}

func (f *file) numberNewNames(b *batch) {
	for _, n := range b.newNames {
		// A file may lack its last line end. But if it stops in a new name that is the start of a known one, it was cut off.
		if n.request == len(b.requests)-1 && (f.users.isCutOff(n.user, b.unended) || f.hosts.isCutOff(n.host, b.unended)) {
			b.requests, b.extras = b.requests[:n.request], b.extras[:min(len(b.extras), n.request)]
			b.irregular = slices.DeleteFunc(b.irregular, func(r irregular) bool { return r.request == n.request })
			b.note(format.BadLine)
			return
		}
		b.requests[n.request].User, b.requests[n.request].Host = f.users.add(n.user), f.hosts.add(n.host)
	}
}

// understood counts the lines so far that were read, whether or not they were requests.
func (f *file) understood() int { return f.accepted + f.left.total() - f.left.unreadable() }

// tooManyUnreadable reports whether most lines are unreadable, or more than five lines and one in twenty.
func (f *file) tooManyUnreadable() bool {
	bad, good := f.left.unreadable(), f.understood()
	requests := f.accepted + f.left.from(format.OutsideSpan) - bad
	return bad > good || bad > 5 && bad*20 > bad+requests
}

func (f *file) unreadableError() error {
	worst := format.BadLine
	for v := format.BadLine; v < format.Outcomes; v++ {
		if f.left[v].count > f.left[worst].count {
			worst = v
		}
	}
	bad := f.left.unreadable()
	err := f.left.refusal(worst, fmt.Sprintf("%d of %d lines cannot be read:", bad, bad+f.understood()))
	if worst == format.BadLine && f.accepted == 0 { // it only mentions a log's words
		return format.NotALog{Err: err}
	}
	return err
}
