package label

import (
	"cmp"
	"fmt"
	"path"

	"github.com/telltale-privacy/telltale/trace/internal/record"
)

func indexesByFolder(files []*record.File) map[string]*record.Index {
	indexes := map[string]*record.Index{}
	for _, f := range files {
		if f.Index != nil {
			indexes[f.Folder()] = f.Index
		}
	}
	return indexes
}

// indexedSite returns the site that a label stands for. A nil index changes no label.
func indexedSite(ix *record.Index, label string) string {
	if ix != nil {
		if site, ok := ix.Sites[label]; ok {
			return site
		}
	}
	return label
}

func restoreRows(ix *record.Index, f *record.File) error {
	if len(ix.Traces) != f.Rows {
		return fmt.Errorf("it has %d rows, but the array %q beside it describes %d; save the file without that array",
			f.Rows, record.IndexArray, len(ix.Traces))
	}
	f.Logged, f.Gaps = ix.Logged, f.Gaps+ix.Gaps
	for _, r := range f.Records {
		r.Site = indexedSite(ix, r.Site)
		ix.Traces[r.Row].Restore(r)
	}
	return nil
}

// restoreVisits also gives the files their place in the order. Files that were added later come last.
func (s *Set) restoreVisits(ix *record.Index, d *folder) {
	places := make(map[string]int, len(ix.Traces))
	for i, e := range ix.Traces {
		places[e.File] = i + 1
	}
	for _, f := range d.files {
		if len(f.Records) == 0 {
			continue
		}
		r, place := f.Records[0], places[path.Base(f.Name)]
		if r.Site, f.Logged, s.sources[f] = indexedSite(ix, r.Site), ix.Logged, byIndex; place > 0 {
			ix.Traces[place-1].Restore(r)
		}
		if place == len(ix.Traces) {
			f.Gaps = ix.Gaps
		}
		f.Name = fmt.Sprintf("%s/%012d", path.Dir(f.Name), cmp.Or(place, len(ix.Traces)+1))
	}
}
