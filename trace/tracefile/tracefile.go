// Package tracefile reads and writes the files in which Tor cell traces are kept: Wang-style text
// folders, NumPy arrays and pickles, Maybenot and circpad traces, GWF event logs and packet captures.
//
// [Read] recognizes each file by its content, also when it is compressed or inside an archive.
// [Inspect] describes a dataset without keeping its cells. [WriteNPZ] and [WriteFolder] write one so
// that other tools can read it, and Read gives it back as it was.
package tracefile

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/telltale-privacy/telltale/internal/pack"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/trace"
)

// None is the value of Options.Unmonitored which says that no label stands for the unmonitored traces.
const None = "none"

// Options settle what files cannot say. The zero value suits most datasets.
type Options struct {
	// Format, one of Formats, is used for every file. By default each file is recognized.
	Format string
	// Unmonitored is the label of the unmonitored traces, or the file or folder that holds them, or None.
	// If it is empty and the highest label of an array looks like an open world, Read fails.
	Unmonitored string
	// UnmonitoredOptional allows Unmonitored to match nothing, as in a second dataset that is a closed world.
	UnmonitoredOptional bool
	// Labels says what names the site of a file with one visit. By default the layout tells, or Read fails.
	Labels Labeling
	// BothSides allows visits as seen at both the exit and the entry, for traces on which no attack is scored.
	BothSides bool
	// LabelsOptional turns errors that matter only to scoring, such as doubtful or missing labels, into warnings.
	LabelsOptional bool
	// Cut, if above zero, drops the cells that come later than this after a trace's first.
	Cut time.Duration
	// Packing serves Telltale's own commands. Other programs cannot set it.
	Packing pack.Request
	// Client is the Tor client's address, for captures that begin after the handshakes.
	Client netip.Addr
	// Key makes the pseudonyms of circuits that did not opt in. It must be secret and random.
	// If it is zero, a fresh one is drawn and then forgotten.
	Key [32]byte
	// KeepOwnNames leaves opt-in circuits their sites' names in a log that has other people's circuits too.
	// By default they get the pseudonyms as well, or one site would have two labels.
	KeepOwnNames bool
	// Progress, if set, is told how many traces have been read. It is called from several goroutines.
	Progress func(traces int)
}

// Read reads all traces behind the paths, each a file, a folder, an archive or "-" for standard input.
//
// The order of the traces is that of the paths, then of the file names below each path, compared byte
// by byte, then of the rows or lines in each file. So a folder and its archive agree.
// Only event logs that follow one another in time are taken oldest first, whatever their names.
// Whatever is left out is counted in the dataset's warnings.
func Read(ctx context.Context, paths []string, o Options) (*trace.Dataset, error) {
	c, err := collect(ctx, paths, o, false)
	if err != nil {
		return nil, err
	}
	if !o.KeepOwnNames {
		c.disguiseOwn()
	}
	d := &trace.Dataset{Traces: make([]trace.Trace, len(c.records)), Logged: c.logged, Gaps: c.gaps, Warnings: c.warnings}
	err = parallel.Chunks(ctx, len(c.records), 256, func(from, to int) {
		for i := from; i < to; i++ {
			if d.Traces[i], c.records[i] = o.cut(c.records[i].Trace), nil; o.Packing == nil {
				d.Traces[i] = d.Traces[i].Unpack()
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (o Options) cut(t trace.Trace) trace.Trace {
	if o.Cut > 0 {
		return t.Cut(o.Cut)
	}
	return t
}

// A collection is everything that some files yielded, labeled and in order.
type collection struct {
	Options
	records  []*record
	gaps     []int // see trace.Dataset
	formats  []string
	logged   bool
	notes    notes
	warnings []string
	// unmonitoredFound says that a file itself gave the traces of Options.Unmonitored as unmonitored.
	unmonitoredFound bool
}

func collect(ctx context.Context, paths []string, o Options, summarize bool) (*collection, error) {
	named := withLabelFiles(paths)
	files, err := readFiles(ctx, named, &o, summarize)
	if err != nil {
		return nil, err
	}
	sortFiles(files)
	c := &collection{Options: o}
	for _, f := range files {
		for _, b := range f.batches {
			f.join(b.run)
			c.notes.merge(b.notes)
		}
		f.batches = nil
	}
	if err := c.notes.tooMany(); err != nil {
		return nil, err
	}
	if err := c.labelVisits(files, named); err != nil {
		return nil, err
	}
	if err := c.labelRows(files); err != nil {
		return nil, err
	}
	sortFiles(files) // an index may have changed the order
	c.gather(oldestLogFirst(files))
	if len(c.records) == 0 {
		return nil, c.notes.noTraces(paths)
	}
	if err := c.markUnmonitored(); err != nil {
		return nil, err
	}
	if !o.BothSides {
		if err := c.doubt(c.checkOneSided()); err != nil {
			return nil, err
		}
	}
	if o.Cut > 0 && slices.ContainsFunc(c.records, func(r *record) bool { return !r.summary.timed }) {
		c.warnf("--cut leaves the traces that have no times as they are")
	}
	c.warnings = append(c.notes.warnings(), c.warnings...)
	return c, nil
}

func sortFiles(files []*file) {
	slices.SortStableFunc(files, func(a, b *file) int {
		return cmp.Or(cmp.Compare(a.arg, b.arg), strings.Compare(a.name, b.name))
	})
}

func (c *collection) gather(files []*file) {
	var all run
	c.logged = true
	for _, f := range files {
		if all.join(f.run); len(f.records) == 0 {
			continue
		}
		f.records, c.logged = nil, c.logged && f.logged
		if name := f.format.name(); !slices.Contains(c.formats, name) {
			c.formats = append(c.formats, name)
		}
	}
	c.records, c.gaps = all.records, all.places()
}

// doubt returns err, unless the caller does not rely on labels: then it becomes a warning.
func (c *collection) doubt(err error) error {
	if err == nil || !c.LabelsOptional {
		return err
	}
	c.warnf("%v", err)
	return nil
}

func (c *collection) warnf(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}
