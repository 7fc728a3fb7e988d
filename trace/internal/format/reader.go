package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/column"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// Options are those of package tracefile that matter in parsing.
type Options struct {
	Format  string
	Clients []netip.Prefix
	Key     [32]byte
	// Summarize, if set, takes the place of a trace's cells, which are then not kept.
	Summarize func(trace.Trace) record.Summary
	Progress  func(traces int)
}

// A reader holds what the readings of all files share.
type reader struct {
	Options
	forced format
	// What only all files together can tell. It is set for a second reading, if the first guessed wrong.
	unit    time.Duration // of times that are whole numbers
	packets bool          // no capture is read as cells

	workers errgroup.Group
	fail    context.CancelCauseFunc
	traces  atomic.Int64
}

// Read returns the files behind the paths, in the order of the paths and then of their names.
func Read(ctx context.Context, paths []string, o Options) ([]*record.File, record.Notes, error) {
	r := &reader{Options: o}
	if i := slices.IndexFunc(formats, func(f format) bool { return f.name() == o.Format }); i >= 0 {
		r.forced = formats[i]
	} else if o.Format != "" {
		return nil, record.Notes{}, fmt.Errorf("unknown format %q; choose one of %s", o.Format, strings.Join(Names(), ", "))
	}
	sources, err := input.Find(paths)
	if err != nil {
		return nil, record.Notes{}, err
	}
	files, notes, err := r.readAll(ctx, sources)
	if err != nil {
		return nil, notes, err
	}
	unit, otherUnit := column.CommonUnit(files)
	if r.packets = mixesTraffic(files); r.packets || otherUnit {
		if slices.ContainsFunc(sources, input.Source.IsStream) {
			return nil, notes, errors.New("these traces must be read twice, to be read all alike; save the input as a file, and name that")
		}
		r.unit = unit
		if files, notes, err = r.readAll(ctx, sources); err != nil {
			return nil, notes, err
		}
	}
	column.NoteUnits(files, &notes)
	err = cmp.Or(dropStrayTraffic(files, &notes), attachSizes(files))
	return files, notes, err
}

// readAll unpacks several sources at a time, and parses what they hold on all cores.
func (r *reader) readAll(ctx context.Context, sources []input.Source) (files []*record.File, notes record.Notes, err error) {
	ctx, r.fail = context.WithCancelCause(ctx)
	defer r.fail(nil)
	r.traces.Store(0)
	r.workers.SetLimit(2 * runtime.GOMAXPROCS(0))

	var (
		walkers sync.WaitGroup
		next    atomic.Int64
	)
	found := make([][]*reading, len(sources))
	for range runtime.GOMAXPROCS(0) {
		walkers.Go(func() {
			for i := next.Add(1) - 1; int(i) < len(sources) && ctx.Err() == nil; i = next.Add(1) - 1 {
				r.check(sources[i].Walk(ctx, func(in *input.File) error {
					one := &reading{reader: r, in: in, file: &record.File{Path: in.Path, Name: in.Name, Arg: sources[i].Arg, Named: in.Named()}}
					found[i] = append(found[i], one)
					defer func() { one.in = nil }()
					return one.file.Blame(one.read())
				}))
			}
		})
	}
	walkers.Wait()
	_ = r.workers.Wait() // the first error is the context's cause
	if err := context.Cause(ctx); err != nil {
		return nil, notes, err
	}

	readings := slices.Concat(found...)
	slices.SortStableFunc(readings, func(a, b *reading) int { return record.CompareFiles(a.file, b.file) })
	for _, one := range readings {
		for _, b := range one.batches {
			one.file.Join(b.Run)
			notes.Merge(b.notes)
		}
		files = append(files, one.file)
	}
	return files, notes, nil
}

// check stops all reading if err is not nil.
func (r *reader) check(err error) {
	if err != nil {
		r.fail(err)
	}
}
