package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

// IndexArray is the name of the index in an .npz.
const IndexArray = "telltale"

const indexVersion = 1

// ErrBadIndex says that an index cannot be read.
var ErrBadIndex = errors.New("the index that Telltale wrote is damaged; convert the traces again")

// An Index holds what a written dataset has no other place for. It is JSON: a hidden file in a folder,
// and an array of bytes in an .npz. Other tools can ignore it.
type Index struct {
	Version int  `json:"version"`
	Logged  bool `json:"logged,omitempty"`
	// Doubtful says that the sites were guessed from names, and probably wrongly.
	Doubtful bool `json:"doubtful,omitempty"`
	// Sites maps the labels in the files to sites. The unmonitored class maps to "".
	Sites  map[string]string `json:"sites"`
	Traces []IndexEntry      `json:"traces"`         // in order
	Gaps   int               `json:"gaps,omitempty"` // visits that were left out after the last trace
}

// An IndexEntry describes one trace.
type IndexEntry struct {
	File      string    `json:"file,omitempty"` // in a folder
	Name      string    `json:"name,omitempty"`
	Page      string    `json:"page,omitempty"`
	Collected time.Time `json:"collected,omitzero"`
	Private   bool      `json:"private,omitempty"`
	Gaps      int       `json:"gaps,omitempty"`    // visits that were left out just before it
	Padding   []byte    `json:"padding,omitempty"` // a bit for each cell, the lowest first, unless a text file marks them
	Sizes     []int32   `json:"sizes,omitempty"`   // if a text file would not give them back
}

// NewIndex lists the traces of d. It leaves out when somebody else's visit happened.
func NewIndex(d *trace.Dataset) *Index {
	ix := &Index{Version: indexVersion, Logged: d.Logged, Doubtful: d.Doubt != nil, Sites: map[string]string{}}
	ix.Traces = make([]IndexEntry, len(d.Traces))
	for i, t := range d.Traces {
		ix.Traces[i] = IndexEntry{Name: t.Name, Page: t.Page, Private: t.Private}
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
	return ix
}

func (ix *Index) gapsAreSane() bool {
	left := MaxRows - ix.Gaps
	for _, e := range ix.Traces {
		if left -= e.Gaps; e.Gaps < 0 || left < 0 {
			return false
		}
	}
	return ix.Gaps >= 0 && left >= 0
}

// ParseIndex reads an index.
func ParseIndex(data []byte) (*Index, error) {
	ix := new(Index)
	if err := json.Unmarshal(data, ix); ix.Version > indexVersion {
		return nil, fmt.Errorf("written by a newer Telltale, in version %d of the format; upgrade to read it", ix.Version)
	} else if err != nil || ix.Version < 1 || !ix.gapsAreSane() {
		return nil, ErrBadIndex
	}
	return ix, nil
}

// SetPadding notes which cells are dummies, if any is.
func (e *IndexEntry) SetPadding(padding []bool) {
	if !slices.Contains(padding, true) {
		return
	}
	e.Padding = make([]byte, (len(padding)+7)/8)
	for i, set := range padding {
		if set {
			e.Padding[i/8] |= 1 << (i % 8)
		}
	}
}

// Restore gives a record what the entry says of it.
func (e IndexEntry) Restore(r *Record) {
	r.Name, r.Page, r.Collected, r.Private, r.Gaps = e.Name, e.Page, e.Collected, e.Private, r.Gaps+e.Gaps
	if e.Sizes != nil {
		r.SetSizes(e.Sizes)
	}
	if e.Padding == nil {
		return
	}
	r.Summary.Padded, r.Padding = true, make([]bool, r.Len())
	for i := range min(len(r.Padding), 8*len(e.Padding)) {
		r.Padding[i] = e.Padding[i/8]>>(i%8)&1 == 1
	}
}
