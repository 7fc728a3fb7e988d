package tracefile

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
)

// Limits, far above real files.
const (
	maxCells    = 10_000_000 // in one trace
	maxRows     = 20_000_000 // in one array
	maxTextSize = 512 << 20  // bytes in the text file of one visit
)

// blockSize is how much of a file with many traces one worker takes at a time. It fits in a core's cache.
const blockSize = 512 << 10

var errTooManyCells = fmt.Errorf("a trace is above the limit of %d cells; check the file, or split it", maxCells)

// A format is one way to store traces.
type format interface {
	name() string
	// recognize judges by the file's name and its first bytes, of which there is at least one.
	recognize(name string, head []byte) bool
	read(r *reading) error
}

// formats is in the order of trial: those with a sure sign come first.
var formats = []format{npzFormat{}, pcapFormat{}, dfFormat{}, gwfFormat{}, circpadFormat{}, maybenotFormat{}, wangFormat{}}

// Formats returns the names that Options.Format accepts.
func Formats() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name())
	}
	slices.Sort(names)
	return names
}

// A file is what one input file yielded.
type file struct {
	path, name string // see input.File
	arg        int    // which of the user's paths led here
	named      bool   // the user named this very file
	format     format

	batches []*batch // while the file is being read
	run              // afterward

	visit  bool    // it holds one visit, which its name has to label
	logged bool    // see trace.Dataset
	rows   int     // of an array of traces, empty ones too
	labels []label // of an array of labels
	index  *index
}

// folder returns the slash-separated path of the folder or archive that holds the file.
func (f *file) folder() string { return path.Dir(filepath.ToSlash(f.path)) }

// A reader holds what the readings of all files share.
type reader struct {
	*Options
	forced    format
	summarize bool // keep a summary of each trace in place of its cells
	workers   errgroup.Group
	fail      context.CancelCauseFunc
	traces    atomic.Int64
}

// readFiles unpacks several sources at a time, and parses what they hold on all cores.
func readFiles(ctx context.Context, paths []string, o *Options, summarize bool) ([]*file, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r := &reader{Options: o, summarize: summarize, fail: cancel}
	if i := slices.IndexFunc(formats, func(f format) bool { return f.name() == o.Format }); i >= 0 {
		r.forced = formats[i]
	} else if o.Format != "" {
		return nil, fmt.Errorf("unknown format %q; choose one of %s", o.Format, strings.Join(Formats(), ", "))
	}
	if o.Labels != "" && o.Labels != ByName && o.Labels != ByFolder {
		return nil, fmt.Errorf("unknown labeling %q; choose %s or %s", o.Labels, ByFolder, ByName)
	}
	if o.Key == [32]byte{} {
		o.Key = pseudonym.NewKey()
	}
	sources, err := input.Find(paths)
	if err != nil {
		return nil, err
	}

	var walkers errgroup.Group
	walkers.SetLimit(runtime.GOMAXPROCS(0))
	r.workers.SetLimit(2 * runtime.GOMAXPROCS(0))
	found := make([][]*file, len(sources))
	for i, source := range sources {
		if ctx.Err() != nil {
			break
		}
		walkers.Go(func() error {
			return r.check(source.Walk(ctx, func(in *input.File) error {
				f := &file{path: in.Path, name: in.Name, arg: source.Arg, named: in.Named()}
				found[i] = append(found[i], f)
				return f.blame((&reading{reader: r, in: in, file: f}).read())
			}))
		})
	}
	_, _ = walkers.Wait(), r.workers.Wait() // the first error of either is the context's cause
	return slices.Concat(found...), context.Cause(ctx)
}

// check stops all reading if err is not nil.
func (r *reader) check(err error) error {
	if err != nil {
		r.fail(err)
	}
	return err
}

// blame names the file in err, unless err does so already.
func (f *file) blame(err error) error {
	if _, ok := errors.AsType[*input.ReadError](err); ok || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%s: %w", f.path, err)
}
