// Package tracefile reads and writes the files in which traces are kept: Wang-style text folders, NumPy arrays
// and pickles, the traces of Maybenot, circpad and WFDefProxy, GWF event logs and packet captures.
//
// [Read] recognizes each file by its content, also when it is compressed or inside an archive.
// [Inspect] describes a dataset without keeping its cells. [WriteNPZ] and [WriteFolder] write one so
// that other tools can read it, and Read gives it back as it was.
package tracefile

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/pack"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/column"
	"github.com/telltale-privacy/telltale/trace/internal/format"
	"github.com/telltale-privacy/telltale/trace/internal/label"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// None is the value of Options.Unmonitored which says that no label stands for the unmonitored traces.
const None = label.None

// A Labeling says what names the site of a file that holds one visit.
type Labeling string

// The labelings.
const (
	ByName   = Labeling(label.ByName)   // the file's name, as in 3-17 for a visit to site 3
	ByFolder = Labeling(label.ByFolder) // the name of its folder
)

// Formats returns the names that Options.Format accepts.
func Formats() []string { return format.Names() }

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
	// LabelPattern takes the place of Labels. It is matched against the path of each file with one visit, below
	// the path that was given, and its first group is the site.
	LabelPattern *regexp.Regexp
	// SingleVisits allows labels from paths that leave most sites with one visit. Read then sets the dataset's Doubt.
	SingleVisits bool
	// BothSides allows visits as seen at both the exit and the entry, for traces on which no attack is scored.
	BothSides bool
	// LabelsOptional turns errors that matter only to scoring, such as doubtful or missing labels, into warnings.
	LabelsOptional bool
	// Cut, if above zero, drops the cells that come later than this after a trace's first.
	Cut time.Duration
	// Packing serves Telltale's own commands. Other programs cannot set it.
	Packing pack.Request
	// Clients holds the client's address, for captures in which neither a handshake nor a private address tells.
	Clients []netip.Prefix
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
	set, err := collect(ctx, paths, o, nil)
	if err != nil {
		return nil, err
	}
	if !o.KeepOwnNames {
		set.DisguiseOwn()
	}
	notes := warnings(set)
	d := &trace.Dataset{
		Traces: make([]trace.Trace, len(set.Records)), Logged: set.Logged, Gaps: set.Gaps,
		Labeling: set.Describe(), Doubt: set.Doubt, Warnings: notes.Warnings, Hints: notes.Hints,
	}
	for _, r := range set.Records {
		d.CutCells += r.Len()
	}
	err = parallel.Chunks(ctx, len(set.Records), 256, func(from, to int) {
		for i := from; i < to; i++ {
			if d.Traces[i], set.Records[i] = o.cut(set.Records[i].Trace), nil; o.Packing == nil {
				d.Traces[i] = d.Traces[i].Unpack()
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for _, t := range d.Traces {
		d.CutCells -= t.Len()
	}
	return d, nil
}

func (o Options) cut(t trace.Trace) trace.Trace {
	if o.Cut > 0 {
		return t.Cut(o.Cut)
	}
	return t
}

// collect reads and labels. With summarize, it keeps no cells.
func collect(ctx context.Context, paths []string, o Options, summarize func(trace.Trace) record.Summary) (*label.Set, error) {
	if o.Labels != "" && o.Labels != ByName && o.Labels != ByFolder {
		return nil, fmt.Errorf("unknown labeling %q; choose %s or %s", o.Labels, ByFolder, ByName)
	}
	if o.LabelPattern != nil && o.LabelPattern.NumSubexp() == 0 {
		return nil, fmt.Errorf("the pattern %s has no group; put the part that is the site in parentheses", o.LabelPattern)
	}
	if o.Key == [32]byte{} {
		o.Key = pseudonym.NewKey()
	}
	paths = format.WithLabelFiles(paths)
	files, notes, err := format.Read(ctx, paths, format.Options{
		Format: o.Format, Clients: o.Clients, Key: o.Key, Summarize: summarize, Progress: o.Progress,
	})
	if err != nil {
		return nil, err
	}
	set, err := label.Apply(files, notes, paths, label.Options{
		Source: label.Source(o.Labels), Pattern: o.LabelPattern, Unmonitored: o.Unmonitored, UnmonitoredOptional: o.UnmonitoredOptional,
		BothSides: o.BothSides, SingleVisits: o.SingleVisits, LabelsOptional: o.LabelsOptional, Key: o.Key,
	})
	if err != nil {
		return nil, err
	}
	column.SizeAll(set.Records, &set.Notes)
	if o.Cut > 0 && slices.ContainsFunc(set.Records, func(r *record.Record) bool { return !r.Summary.Timed }) {
		set.Warnings = append(set.Warnings, errors.New("the cut leaves the traces that have no times as they are"))
	}
	return set, nil
}

// warnings returns a result that has nothing else yet.
func warnings(set *label.Set) *result.Result {
	r := &result.Result{Warnings: set.Notes.Warnings()}
	for _, warning := range set.Warnings {
		if h := hint.Of(warning); h != nil {
			hint.Warn(r, h, "%v", warning)
		} else {
			r.Warnf("%v", warning)
		}
	}
	return r
}
