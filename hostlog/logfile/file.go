package logfile

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
	"github.com/telltale-privacy/telltale/internal/input"
)

// A file is one of the log's files while it is read.
type file struct {
	*input.File
	*reading
	head     *head
	user     string // stands in if its lines name none
	line     int    // the last one committed
	accepted int
	left     omissions
	yearless yearlessFile
}

func (f *file) read(ctx context.Context) error {
	format, err := recognize(f.head, f.options)
	if book, _, ok := strings.Cut(f.Path, ".xlsx/"); err != nil && ok {
		return notALog{fmt.Errorf("%s.xlsx: a workbook is not read; save it as CSV, with dates and times in full", book)}
	} else if err != nil {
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

// rotation matches what log rotation adds to a file's name.
var rotation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\.log|logfile)[.-][0-9-]+$`)
})

// fileUser names the user whose own log a file is. Its rotated copies belong to the same user.
func fileUser(path string) string {
	name := rotation().ReplaceAllString(input.PlainName(path), "$1")
	return cmp.Or(hostlog.NormalizeUser(name), "./"+name) // a file may be called NA
}

// chooseHost returns the position of the host's column. Where names leave a doubt, sample gives a column's first values.
// Files with the same columns follow the first of them.
func (f *file) chooseHost(names []string, at schema.Layout, sample func(column int) ([]string, error)) (int, error) {
	candidates, key := at.HostCandidates(names, f.options.Columns), strings.Join(names, "\n")
	if candidates == nil {
		return at[schema.Host], nil
	}
	if host, ok := f.hostColumns[key]; ok {
		return host, nil
	}
	values := make([][]string, len(candidates))
	for i, column := range candidates {
		var err error
		if values[i], err = sample(column); err != nil {
			return 0, err
		}
	}
	host, err := schema.ChooseHost(names, candidates, values)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", f.Path, err)
	}
	f.hostColumns[key] = host
	return host, nil
}

// commit numbers the names of the file's next batch, and passes its requests on.
func (f *file) commit(b *batch) error {
	b.flush()
	f.numberNewcomers(b)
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

func (f *file) numberNewcomers(b *batch) {
	for _, n := range b.newcomers {
		// A file may lack its last line end. But if it stops in a new name that is the start of a known one, it was cut off.
		if n.request == len(b.requests)-1 && (f.users.isStump(n.user, b.unended) || f.hosts.isStump(n.host, b.unended)) {
			b.requests = b.requests[:n.request]
			b.doubts = slices.DeleteFunc(b.doubts, func(d doubtful) bool { return d.request == n.request })
			b.note(badLine)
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
