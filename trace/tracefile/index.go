package tracefile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

const (
	indexVersion   = 1
	indexArrayName = "telltale"
)

var errBadIndex = errors.New("the index that Telltale wrote is damaged; convert the traces again")

// An index holds what a written dataset has no other place for. It is JSON: a hidden file in a folder,
// and an array of bytes in an .npz. Other tools can ignore it.
type index struct {
	Version int  `json:"version"`
	Logged  bool `json:"logged,omitempty"`
	// Sites maps the labels in the files to sites. The unmonitored class maps to "".
	Sites  map[string]string `json:"sites"`
	Traces []indexEntry      `json:"traces"`         // in order
	Gaps   int               `json:"gaps,omitempty"` // visits that were left out after the last trace
}

type indexEntry struct {
	File      string    `json:"file,omitempty"` // in a folder
	Name      string    `json:"name,omitempty"`
	Page      string    `json:"page,omitempty"`
	Collected time.Time `json:"collected,omitzero"`
	Private   bool      `json:"private,omitempty"`
	Gaps      int       `json:"gaps,omitempty"`    // visits that were left out just before it
	Padding   []byte    `json:"padding,omitempty"` // in an .npz: a bit for each cell, the lowest first
}

// describe lists the traces of d. It leaves out when somebody else's visit happened.
func (ix *index) describe(d *trace.Dataset) {
	ix.Traces = make([]indexEntry, len(d.Traces))
	for i, t := range d.Traces {
		ix.Traces[i] = indexEntry{Name: t.Name, Page: t.Page, Private: t.Private}
		if !t.Private {
			ix.Traces[i].Collected = t.Collected
		}
	}
	for _, place := range d.Gaps {
		if place < len(ix.Traces) {
			ix.Traces[place].Gaps++
		} else {
			ix.Gaps++
		}
	}
}

func (ix *index) gapsAreSane() bool {
	left := maxRows - ix.Gaps
	for _, e := range ix.Traces {
		if left -= e.Gaps; e.Gaps < 0 || left < 0 {
			return false
		}
	}
	return ix.Gaps >= 0 && left >= 0
}

func (r *reading) readIndex(from io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(from, maxWholeArray))
	if err != nil {
		return err
	}
	ix := new(index)
	if err := json.Unmarshal(data, ix); ix.Version > indexVersion {
		return fmt.Errorf("written by a newer Telltale, in version %d of the format; upgrade to read it", ix.Version)
	} else if err != nil || ix.Version < 1 || !ix.gapsAreSane() {
		return errBadIndex
	}
	r.file.index = ix
	return nil
}

func indexesByFolder(files []*file) map[string]*index {
	indexes := map[string]*index{}
	for _, f := range files {
		if f.index != nil {
			indexes[f.folder()] = f.index
		}
	}
	return indexes
}

// site returns the site that a label stands for. A nil index changes no label.
func (ix *index) site(label string) string {
	if ix != nil {
		if site, ok := ix.Sites[label]; ok {
			return site
		}
	}
	return label
}

func (e indexEntry) restore(r *record) {
	r.Name, r.Page, r.Collected, r.Private, r.gaps = e.Name, e.Page, e.Collected, e.Private, r.gaps+e.Gaps
	if e.Padding == nil {
		return
	}
	r.summary.padded, r.Padding = true, make([]bool, r.Len())
	for i := range min(len(r.Padding), 8*len(e.Padding)) {
		r.Padding[i] = e.Padding[i/8]>>(i%8)&1 == 1
	}
}

func (ix *index) restoreRows(f *file) error {
	if len(ix.Traces) != f.rows {
		return fmt.Errorf("it has %d rows, but the array %q beside it describes %d; save the file without that array",
			f.rows, indexArrayName, len(ix.Traces))
	}
	f.logged, f.gaps = ix.Logged, f.gaps+ix.Gaps
	for _, r := range f.records {
		r.Site = ix.site(r.Site)
		ix.Traces[r.row].restore(r)
	}
	return nil
}

// restoreVisits also gives the files their place in the order. Files that were added later come last.
func (ix *index) restoreVisits(d *folder) {
	places := make(map[string]int, len(ix.Traces))
	for i, e := range ix.Traces {
		places[e.File] = i + 1
	}
	for _, f := range d.files {
		if len(f.records) == 0 {
			continue
		}
		r, place := f.records[0], places[path.Base(f.name)]
		if r.Site, f.logged = ix.site(r.Site), ix.Logged; place > 0 {
			ix.Traces[place-1].restore(r)
		}
		if place == len(ix.Traces) {
			f.gaps = ix.Gaps
		}
		f.name = fmt.Sprintf("%s/%012d", path.Dir(f.name), cmp.Or(place, len(ix.Traces)+1))
	}
}
