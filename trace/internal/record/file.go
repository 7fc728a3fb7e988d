package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/telltale-privacy/telltale/internal/input"
)

// A File is what one input file yielded.
type File struct {
	Path, Name string // see input.File
	Arg        int    // which of the user's paths led here
	Named      bool   // the user named this very file
	Format     string
	Kind       Kind
	Run
	Logged bool // see trace.Dataset

	Naming Naming // of a visit
	// Err says why a capture without Tor's cells gave no trace. That matters only if it is not a failed visit among Tor's.
	Err error

	// Pair is the same for arrays that belong together, such as X_train and y_train.
	Pair   string
	Rows   int       // of an array of traces, empty ones too
	Labels []string  // of an array of labels; "" stands for None or NaN
	Sizes  [][]int32 // of an array of sizes
	Index  *Index
}

// A Kind says what a file holds.
type Kind int

// The kinds of files.
const (
	Arrays     Kind = iota // traces, or what belongs to them
	Visit                  // one visit, which the file's path has to label
	Events                 // circuits with their destinations
	Blank                  // nothing
	Unreadable             // no known format
)

// A Naming is a format's own way to name the files of visits.
type Naming int

// The namings.
const (
	Usual        Naming = iota
	ClassFolders        // Maybenot's CLASS/SITE-SAMPLE
	Goodenough          // monitored/PAGE-SAMPLE, with ten pages to a site
)

// CompareFiles orders files by the user's paths, and then by their names.
func CompareFiles(a, b *File) int {
	return cmp.Or(cmp.Compare(a.Arg, b.Arg), strings.Compare(a.Name, b.Name))
}

// Folder returns the slash-separated path of the folder or archive that holds the file.
func (f *File) Folder() string { return path.Dir(filepath.ToSlash(f.Path)) }

// RelayFolder returns the folder above the file that holds visits as the relay saw them, or "".
func (f *File) RelayFolder() string {
	if !strings.Contains(f.Path, "relay-traces") {
		return ""
	}
	for dir, up := f.Folder(), 0; up < 2; dir, up = path.Dir(dir), up+1 {
		if strings.HasSuffix(dir, "relay-traces") {
			return dir
		}
	}
	return ""
}

// Blame names the file in err, unless err does so already.
func (f *File) Blame(err error) error {
	if _, ok := errors.AsType[*input.ReadError](err); ok || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%s: %w", f.Path, err)
}
