package logfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/prose"
)

// A reading is one pass over the files of a log.
type reading struct {
	options      *Options
	sink         func([]hostlog.Request)
	users, hosts *nameTable
	userNames    []string // by number, once all is read
	calendar     calendar
	hostColumns  map[string]int      // chosen so far, by all the columns' names
	lengths      map[fileStart]int64 // of the files that were read

	// What the result will say about it.
	total, files        int
	omitted             omissions // of the files that are done
	paths               []string  // of all files, read or skipped
	formats, columns    []string
	skipped             []error // copies, and files in folders and archives that are no logs
	zoneless, anonymous bool
}

func newReading(options *Options, sink func([]hostlog.Request)) *reading {
	return &reading{
		options: options, sink: sink, users: newNameTable(), hosts: newNameTable(),
		calendar: calendar{options: options}, hostColumns: map[string]int{}, lengths: map[fileStart]int64{},
	}
}

func (r *reading) readFile(ctx context.Context, in *input.File) error {
	r.paths = append(r.paths, in.Path)
	f := &file{File: in, reading: r, head: newHead(in.Head()), user: fileUser(in.Path)}
	if strings.TrimSpace(f.head.text) == "" && len(f.head.text) < input.HeadSize {
		_, err := f.Discard(len(f.head.text) + 1)
		return ignoreEOF(err)
	}
	start := fileStart{input.PlainName(in.Path), digestOf(f.head.text)}
	if length, ok := r.lengths[start]; ok {
		return r.skipCopy(in, length)
	}
	err := f.read(ctx)
	if errors.As(err, &notALog{}) && !in.Named() {
		if n := len(r.skipped); n == 0 || r.skipped[n-1].Error() != err.Error() { // all parts of a workbook say the same
			r.skipped = append(r.skipped, err)
		}
		return nil
	} else if err != nil {
		return err
	}
	r.lengths[start], err = in.Length()
	return err
}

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
	if len(r.formats) == 0 && len(r.skipped) > 1 {
		return fmt.Errorf("none of the %s is a log; %w", prose.Count(len(r.skipped), "file"), r.skipped[0])
	} else if len(r.formats) == 0 && len(r.skipped) == 1 {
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
