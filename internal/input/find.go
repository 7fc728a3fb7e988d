package input

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Find lists the files that the paths name, and those anywhere inside the folders that they name.
// A missing path and a folder with no files are errors. A file that is reached twice, by any names, is listed once:
// under its first name that is no symbolic link.
func Find(paths []string) ([]Source, error) {
	var all []Source
	seen := map[uint64][]int{} // positions in all
	for arg, p := range paths {
		found, err := find(p)
		if err != nil {
			return nil, explainOpen(err)
		}
		for _, s := range found {
			s.Arg = arg
			key := s.key()
			if i := slices.IndexFunc(seen[key], func(i int) bool { return all[i].is(s) }); i < 0 {
				seen[key], all = append(seen[key], len(all)), append(all, s)
			} else if earlier := &all[seen[key][i]]; earlier.linked && !s.linked {
				*earlier = s
			}
		}
	}
	return all, nil
}

func (s Source) key() uint64 {
	if s.info == nil {
		return 0
	}
	return fileKey(s.info)
}

func (s Source) is(other Source) bool { return s.Path == other.Path || os.SameFile(s.info, other.info) }

func find(p string) ([]Source, error) {
	if p == Stdin {
		return []Source{{Path: p}}, nil
	}
	s, err := Source{Path: p}.stat()
	if err != nil || !s.info.IsDir() {
		return []Source{s}, err
	}
	found, err := s.list([]fs.FileInfo{s.info})
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%s: the folder holds no files; check the path", p)
	}
	return found, err
}

// stat returns s with the state of its file.
func (s Source) stat() (_ Source, err error) {
	if s.info, err = os.Lstat(s.Path); err == nil && !s.info.Mode().IsRegular() && !s.info.IsDir() {
		s.linked = true
		s.info, err = os.Stat(s.Path)
	}
	return s, err
}

// list returns the files below a folder. It follows symbolic links, except those that lead back to an ancestor.
func (s Source) list(ancestors []fs.FileInfo) ([]Source, error) {
	entries, err := os.ReadDir(s.Path)
	if err != nil {
		return nil, err
	}
	var found []Source
	for _, e := range entries {
		if isLitter(e.Name()) {
			continue
		}
		entry, err := Source{Path: filepath.Join(s.Path, e.Name()), name: path.Join(s.name, e.Name()), linked: s.linked}.stat()
		if err != nil { // such as a link that leads nowhere; a reader may have to hide its name
			entry.err = &ReadError{entry.Path, "cannot be read: " + errors.Unwrap(err).Error()}
		}
		if info := entry.info; err != nil || info.Mode().IsRegular() {
			found = append(found, entry)
		} else if info.IsDir() && !slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }) {
			below, err := entry.list(append(ancestors, info))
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
