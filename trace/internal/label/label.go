// Package label gives records their sites and their order, and refuses labels that would make a result wrong.
// A wrong label looks like safety: no attack can learn a site whose visits are scattered over other labels.
package label

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// None is the value of Options.Unmonitored which says that no label stands for the unmonitored traces.
const None = "none"

// A Source is what names the sites.
type Source string

// The sources. A user can choose the first two.
const (
	ByName        Source = "name"
	ByFolder      Source = "folder"
	byPattern     Source = "pattern"
	byArray       Source = "array"
	byIndex       Source = "index"
	byDestination Source = "destination"
)

// Options are those of package tracefile that matter in labeling.
type Options struct {
	Source              Source
	Pattern             *regexp.Regexp
	Unmonitored         string
	UnmonitoredOptional bool
	BothSides           bool
	SingleVisits        bool
	LabelsOptional      bool
	Key                 [32]byte
}

// A Set is everything that some files yielded, labeled and in order.
type Set struct {
	Options
	Records []*record.Record
	Gaps    []int // see trace.Dataset
	Logged  bool
	Formats []string
	Notes   record.Notes
	// Warnings may have hints.
	Warnings []error
	// Doubt is the error that Options.SingleVisits let pass.
	Doubt error

	sources map[*record.File]Source
	folders []*folder // those that were labeled by their layout
	lifted  bool      // folders stand for their visits
	root    string    // the folder that holds all visits
	// unmonitoredFound says that a file itself gave the traces of Options.Unmonitored as unmonitored.
	unmonitoredFound bool
}

// Apply labels the records of files, which were read from paths.
func Apply(files []*record.File, notes record.Notes, paths []string, o Options) (*Set, error) {
	s := &Set{Options: o, Notes: notes, sources: make(map[*record.File]Source, len(files))}
	s.noteOtherFiles(files)
	if err := s.Notes.TooMany(); err != nil {
		return nil, err
	}
	if err := s.labelVisits(files, paths); err != nil {
		return nil, err
	}
	if err := s.labelRows(files); err != nil {
		return nil, err
	}
	slices.SortStableFunc(files, record.CompareFiles) // an index may have changed the order
	if s.gather(oldestLogFirst(files)); len(s.Records) == 0 {
		const shown = 3
		why := strings.Join(append(s.Notes.Warnings(), "check the path"), "; ")
		return nil, hint.Wrap(fmt.Errorf("no traces in %s: %s", strings.Join(paths[:min(len(paths), shown)], ", "), why), hint.OtherTraceFormat{})
	}
	if err := s.markUnmonitored(); err != nil {
		return nil, err
	}
	if !o.BothSides {
		if err := s.doubt(s.checkOneSided()); err != nil {
			return nil, err
		}
	}
	if err := s.doubt(s.checkGuesses(files)); err != nil {
		return nil, err
	}
	return s, nil
}

// noteOtherFiles counts the files without traces. One that is named as a visit leaves a gap.
func (s *Set) noteOtherFiles(files []*record.File) {
	for _, f := range files {
		if f.Kind != record.Blank && f.Kind != record.Unreadable {
			continue
		}
		problem, n := record.OtherFile, parseName(path.Base(f.Name))
		if f.Kind == record.Blank {
			problem = record.EmptyTrace
		} else if n.numbers != nil && !n.otherEnding {
			problem = record.UnreadableFile
		}
		if s.Notes.Add(problem, 1, f.Path, 0); problem != record.OtherFile && n.isVisit() {
			f.Gaps++
		}
	}
}

func (s *Set) gather(files []*record.File) {
	var all record.Run
	s.Logged = true
	for _, f := range files {
		if all.Join(f.Run); len(f.Records) == 0 {
			continue
		}
		if f.Records, s.Logged = nil, s.Logged && f.Logged; !slices.Contains(s.Formats, f.Format) {
			s.Formats = append(s.Formats, f.Format)
		}
		if f.Kind == record.Events {
			s.sources[f] = byDestination
		}
	}
	s.Records, s.Gaps = all.Records, all.Places()
}

// doubt returns err, unless the caller does not rely on labels: then it becomes a warning.
func (s *Set) doubt(err error) error {
	if err == nil || !s.LabelsOptional {
		return err
	}
	s.Warnings = append(s.Warnings, err)
	return nil
}

// siteOf returns a label as a trace's Site.
func siteOf(label string) string {
	if label == "-1" || strings.EqualFold(label, "unmonitored") {
		return ""
	}
	return printable(label)
}
