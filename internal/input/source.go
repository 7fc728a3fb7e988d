// Package input turns the paths that a user names into the plain files behind them.
//
// A path is a file, a folder, a tar or zip archive, or "-" for standard input. Archives, compression
// (gzip, zstd, xz, bzip2) and byte order marks are recognized by content and undone. Nothing is
// written to disk.
package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// IndexName is the one hidden file that is not passed over: Telltale writes it into folders of traces.
const IndexName = ".telltale-index.json"

// Walk calls visit for each plain file behind the paths, one at a time, and stops at the first error.
// Folders are taken in the order of their names, and archives in the order in which they were packed.
func Walk(ctx context.Context, paths []string, visit func(*File) error) error {
	sources, err := Find(paths)
	if err != nil {
		return err
	}
	for _, s := range sources {
		if err := s.Walk(ctx, visit); err != nil {
			return err
		}
	}
	return nil
}

// A Source is one file on disk, or standard input. Different sources can be walked at the same time.
type Source struct {
	Path string
	Arg  int    // which of the paths given to Find led here
	name string // the path below that one, or "" if it was named itself
}

// Find lists the files that the paths name, and those anywhere inside the folders that they name.
// A missing path and a folder with no files are errors. A file that is named twice is listed once.
func Find(paths []string) ([]Source, error) {
	var all []Source
	seen := map[string]bool{}
	for i, p := range paths {
		found := []Source{{Path: p}}
		if p != Stdin {
			info, err := os.Stat(p)
			if err != nil {
				return nil, explainOpen(err)
			}
			if info.IsDir() {
				if found, err = list(p, "", []fs.FileInfo{info}); err != nil {
					return nil, explainOpen(err)
				}
			}
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s: the folder holds no files; check the path", p)
		}
		root, _ := filepath.Abs(p) // only if there is no working folder can it fail
		for _, s := range found {
			if key := filepath.Join(cmp.Or(root, p), s.name); !seen[key] {
				seen[key], s.Arg = true, i
				all = append(all, s)
			}
		}
	}
	return all, nil
}

// list follows symbolic links, except those that lead back to one of dir's ancestors.
func list(dir, name string, ancestors []fs.FileInfo) ([]Source, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var found []Source
	for _, e := range entries {
		if isLitter(e.Name()) {
			continue
		}
		s := Source{Path: filepath.Join(dir, e.Name()), name: path.Join(name, e.Name())}
		if e.Type().IsRegular() {
			found = append(found, s)
			continue
		}
		info, err := os.Stat(s.Path)
		if err != nil {
			return nil, err
		}
		if info.Mode().IsRegular() {
			found = append(found, s)
		} else if info.IsDir() && !slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }) {
			below, err := list(s.Path, s.name, append(ancestors, info))
			if err != nil {
				return nil, err
			}
			found = append(found, below...)
		}
	}
	return found, nil
}

// isLitter reports whether any part of a slash-separated name is hidden, or left behind by macOS or
// Windows.
func isLitter(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		hidden := strings.HasPrefix(part, ".") && part != "." && part != ".." && part != IndexName
		if hidden || part == "__MACOSX" || part == "Thumbs.db" || part == "desktop.ini" {
			return true
		}
	}
	return false
}

// Walk calls visit for the source itself or, if it is an archive, for each plain file inside it.
func (s Source) Walk(ctx context.Context, visit func(*File) error) error {
	w := walker{ctx: ctx, visit: visit}
	if s.Path == Stdin {
		f, stdin := File{Path: "standard input", Name: "stdin", Size: -1, named: true}, io.NopCloser(os.Stdin)
		return w.stream(f, func() (io.ReadCloser, error) { return stdin, nil })
	}
	info, err := os.Stat(s.Path)
	if err != nil {
		return explainOpen(err)
	}
	f := File{Path: s.Path, Name: s.name, ModTime: info.ModTime(), Size: -1}
	if s.name == "" {
		f.Name, f.named = filepath.Base(s.Path), true
	}
	if !info.Mode().IsRegular() {
		return w.stream(f, func() (io.ReadCloser, error) { return os.Open(s.Path) })
	}
	disk, err := os.Open(s.Path)
	if err != nil {
		return explainOpen(err)
	}
	defer disk.Close()
	f.Size, f.DiskPath, f.section = info.Size(), s.Path, io.NewSectionReader(disk, 0, info.Size())
	return w.open(f, disk)
}

// stream walks a pipe or a device. Opening or reading one can block for good, so another goroutine does that,
// and is left behind if the context ends first.
func (w walker) stream(f File, open func() (io.ReadCloser, error)) error {
	r, to := io.Pipe()
	defer r.Close()
	defer context.AfterFunc(w.ctx, func() { to.CloseWithError(w.ctx.Err()) })()
	go func() {
		from, err := open()
		if err == nil {
			defer from.Close()
			_, err = io.Copy(to, from)
		}
		to.CloseWithError(err)
	}()
	return w.open(f, r)
}

func explainOpen(err error) error {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w; check the path", pathErr.Path, fs.ErrNotExist)
	}
	return fmt.Errorf("%s: %w", pathErr.Path, pathErr.Err)
}
