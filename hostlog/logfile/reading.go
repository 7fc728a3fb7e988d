package logfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/naming"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/logtime"
	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/prose"
)

// A reading is one pass over the files of a log.
type reading struct {
	options      *Options
	asked        format.Options
	sink         logtime.Sink
	users, hosts *nameTable
	extras       extras
	calendar     logtime.Calendar
	lengths      map[fileStart]int64 // of the files that were read
	onePlainFile bool                // is the whole log
	copies       int                 // sanitized files, of which the latest is at copyPath
	copyPath     string

	// What the result will say about it.
	total, files, replies int
	oneAddress            bool      // is the only user, as when each person runs a local proxy
	userNames             []string  // by number, once all is read
	omitted               omissions // of the files that are done
	paths                 []string  // of all files, read or skipped
	formatNames, columns  []string
	skipped               []error // copies, and files in folders and archives that are no logs
	zoneless, anonymous   bool
	private               bool // the names of files or folders can be users'
}

func newReading(o *Options, columns []string) *reading {
	return &reading{
		options: o, users: newNameTable(), hosts: newNameTable(), lengths: map[fileStart]int64{},
		asked: format.Options{
			Format: o.Format, Pattern: o.LinePattern, Columns: o.Columns, UserPerFile: o.UserPerFile, Extras: columns, Settled: format.Settled{},
		},
		extras: extras{numbers: map[string]uint32{}, found: make([]bool, len(columns)), missing: make([]error, len(columns))},
		calendar: logtime.Calendar{Options: &logtime.Options{
			Format: o.TimeFormat, Order: logtime.Order(o.DateOrder), Zone: o.Zone, LastDay: o.LastDay, Now: o.Now,
		}},
	}
}

// run passes all requests of the sources to the sink.
func (r *reading) run(ctx context.Context, sources []input.Source) error {
	defer r.calendar.Close()
	for i, source := range sources {
		err := source.Walk(ctx, func(in *input.File) error {
			r.onePlainFile = len(sources) == 1 && in.Named()
			return r.readFile(ctx, in)
		})
		if r.oneAddress = len(r.users.ends) == 1 && naming.IsAddress(r.users.name(0)); err != nil {
			if errors.As(err, &format.NotALog{}) && len(sources) > 1 {
				err = fmt.Errorf("%w (to pass over such files, name their folder)", err)
			}
			if failed, ok := errors.AsType[*input.ReadError](err); ok {
				r.notePath(failed.Path)
			}
			return r.withoutPaths(ctx, err, sources[i+1:])
		}
	}
	if err := r.finish(ctx); err != nil {
		return r.withoutPaths(ctx, err, nil)
	}
	return nil
}

func (r *reading) readFile(ctx context.Context, in *input.File) error {
	r.notePath(in.Path)
	f := &file{File: in, reading: r, head: format.NewHead(in), user: fileUser(in.Path), times: r.calendar.Options}
	head := f.head.Text
	r.private = r.private || f.head.InNamedPartition()
	if strings.TrimSpace(head) == "" && len(head) < input.HeadSize {
		_, err := io.Copy(io.Discard, f.Reader)
		return err
	}
	start := fileStart{input.PlainName(in.Path), digestOf(head)}
	if length, ok := r.lengths[start]; ok {
		return r.skipCopy(in, length)
	}
	err := f.read(ctx)
	if errors.As(err, &format.NotALog{}) && !in.Named() {
		if n := len(r.skipped); n == 0 || r.skipped[n-1].Error() != err.Error() { // all parts of a workbook say the same
			r.skipped = append(r.skipped, err)
		}
		return nil
	} else if err != nil {
		return err
	}
	if sanitized().MatchString(head[:min(len(head), 1024)]) {
		r.copies, r.copyPath = r.copies+1, in.Path
	}
	if r.copies > 0 && r.copies < r.files {
		return fmt.Errorf("%s: a sanitized copy cannot be read with other logs, whose users it would seem to hide; move it away", r.copyPath)
	}
	r.lengths[start], err = in.Length()
	return err
}

// sanitized matches the start of a copy from package sanitize.
var sanitized = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^time,user,host.*\n[^,\n]+Z,s[0-9a-f]{20},`) })

// A fileStart is what a file shares with its compressed copy, as after gunzip -k.
type fileStart struct {
	path string // without a compression ending
	head uint64 // as a digest
}

// skipCopy leaves out a file that starts like one that was read, unless it goes on beyond that one's length.
func (r *reading) skipCopy(in *input.File, read int64) error {
	length, err := in.Length()
	if err != nil {
		return err
	} else if length > read {
		return fmt.Errorf("%s: it starts like the file of the same name but for compression, and is longer; "+
			"leave out the shorter one", in.Path)
	}
	r.skipped = append(r.skipped, fmt.Errorf("%s: a copy of the file of the same name, but for compression", in.Path))
	return nil
}

// finish passes on the requests whose dates had to wait, and refuses a log that holds nothing usable.
func (r *reading) finish(ctx context.Context) error {
	r.userNames = r.users.take()
	if r.files == 0 && len(r.skipped) > 1 {
		return fmt.Errorf("none of the %s is a log; %w", prose.Count(len(r.skipped), "file"), r.skipped[0])
	} else if r.files == 0 && len(r.skipped) == 1 {
		return r.skipped[0]
	}
	for _, v := range []format.Outcome{format.Hidden, format.PathOnly, format.Nameless, format.NoUser, format.NoHost, format.Unmatched} {
		left, read := r.omitted[v].count, r.total+r.omitted[format.OutsideSpan].count
		if left > 0 && read == 0 || left > read && (v == format.PathOnly || v == format.Nameless) {
			return r.omitted.refusal(v, "the log holds")
		}
	}
	if err := r.extras.check(); err != nil {
		return err
	}
	return r.calendar.Release(ctx, func(requests []hostlog.Request, extras []uint32) error {
		n := 0
		for i, request := range requests {
			if r.options.Span.Contains(request.Time) {
				requests[n], extras[n] = request, extras[i]
				n++
			}
		}
		r.omitted[format.OutsideSpan].count += len(requests) - n
		if r.total -= len(requests) - n; len(r.asked.Extras) == 0 {
			return r.sink(requests[:n], nil)
		}
		return r.sink(requests[:n], extras[:n])
	})
}

func appendNew(list []string, s string) []string {
	if slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}
