package label

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/trace/internal/record"
)

const labelsAlone record.Problem = "arrays of labels without their traces were passed over"

// labelRows gives the rows of each array of traces the labels of its pair.
func (s *Set) labelRows(files []*record.File) error {
	labels, indexes := map[string]*record.File{}, indexesByFolder(files)
	for _, f := range files {
		if f.Labels != nil {
			labels[f.Pair] = f
		}
	}
	unused := maps.Clone(labels)
	var unindexed []*record.Record
	for _, f := range files {
		if f.Rows == 0 {
			continue
		}
		delete(unused, f.Pair)
		s.sources[f] = byArray
		if err := s.labelArray(f, labels[f.Pair], indexes[f.Folder()]); err != nil {
			return f.Blame(err)
		}
		if indexes[f.Folder()] == nil && slices.ContainsFunc(f.Records, func(r *record.Record) bool { return r.Site != "" }) {
			unindexed = append(unindexed, f.Records...)
		}
	}
	for _, pair := range slices.Sorted(maps.Keys(unused)) {
		s.Notes.Add(labelsAlone, 1, unused[pair].Path, 0)
	}
	if !s.BothSides { // a model may train on all of them
		if err := s.doubt(checkDefenses(files)); err != nil {
			return err
		}
	}
	if s.Unmonitored != "" {
		return nil
	}
	return s.doubt(openWorldDoubt(unindexed))
}

func (s *Set) labelArray(f, pair *record.File, ix *record.Index) error {
	var labels []string
	if pair != nil {
		labels = pair.Labels
	}
	switch {
	case ix == nil && s.Unmonitored != None && allUnmonitored(f, labels):
		s.unmonitoredFound = s.unmonitoredFound || slices.Contains(labels, s.Unmonitored)
		s.Notes.Add(unmonitoredByName, len(f.Records), f.Path, 0)
		return nil
	case pair == nil && isUnder(f, s.Unmonitored):
		return nil
	case pair == nil && s.LabelsOptional:
		s.Warnings = append(s.Warnings, fmt.Errorf("%s has no labels beside it, so its traces count as unmonitored", f.Path))
		return nil
	case pair == nil:
		return fmt.Errorf("its %d traces have no labels to score against; save those beside it as y or labels", f.Rows)
	case len(labels) != f.Rows:
		return fmt.Errorf("it has %d rows, but %s has %d labels; check that they belong together", f.Rows, pair.Path, len(labels))
	}
	var kept record.Run
	for _, r := range f.Records {
		if l := labels[r.Row]; l == "" {
			kept.Gaps += r.Gaps + 1
		} else {
			r.Site = siteOf(l)
			s.unmonitoredFound = s.unmonitoredFound || l == s.Unmonitored && indexedSite(ix, r.Site) == ""
			kept.Add(r)
		}
	}
	s.Notes.Add(record.UnlabeledTrace, len(f.Records)-len(kept.Records), f.Path, 0)
	if f.Records, f.Gaps = kept.Records, kept.Gaps+f.Gaps; ix != nil {
		return restoreRows(ix, f)
	}
	return nil
}

// checkDefenses refuses the folders of Deep Fingerprinting's dataset together: the score would be that of no defense.
func checkDefenses(files []*record.File) error {
	defenses := slices.DeleteFunc([]string{"NoDef", "WTFPAD", "WalkieTalkie"}, func(defense string) bool {
		return !slices.ContainsFunc(files, func(f *record.File) bool { return f.Rows > 0 && strings.Contains(path.Base(f.Name), defense) })
	})
	if len(defenses) > 1 {
		return fmt.Errorf("the files mix traces under different defenses (%s); name one folder", strings.Join(defenses, ", "))
	}
	return nil
}
