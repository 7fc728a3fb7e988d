package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// CheckFile returns an error if [File] could not write path, or would destroy one of the inputs.
// Call it before long work. An input of "-" is standard input; one that does not exist is ignored.
func CheckFile(path string, inputs ...string) error {
	info, err := os.Stat(path)
	switch {
	case path == "":
		return errors.New("the output has no name; give it one")
	case path == "-":
		return errors.New("cannot write to -; name a file")
	case os.IsPathSeparator(path[len(path)-1]) || err == nil && info.IsDir():
		return fmt.Errorf("cannot write %s: it is a folder; name a file", path)
	case err == nil && !info.Mode().IsRegular():
		return nil
	case err == nil && statAll(inputs).include(path):
		return OverInput(path)
	case err == nil && isStream(path, info):
		return nil
	}
	return checkParent(path)
}

// OverInput returns the error for an output that is one of the inputs.
func OverInput(path string) error {
	return fmt.Errorf("will not write over %s: it is among the inputs; choose another name", path)
}

// Within reports whether path, which need not exist yet, lies anywhere below the folder dir.
func Within(path, dir string) bool {
	return isFolder(dir) && statAll([]string{dir}).include(filepath.Dir(resolve(path)))
}

// CheckFolder returns an error if [Folder] could not make path. Call it before long work.
func CheckFolder(path string) error {
	entries, err := os.ReadDir(path)
	switch {
	case path == "":
		return errors.New("the output has no name; give it one")
	case len(entries) > 0:
		return fmt.Errorf("will not write into %s: it is not empty; choose a new folder", path)
	case err == nil:
		return probe(path, path)
	case !errors.Is(err, fs.ErrNotExist):
		return failure(path, err)
	}
	return checkParent(path)
}

// CheckReusableFolder returns an error if [Files] could not write into dir, or would mix its files with inputs.
func CheckReusableFolder(dir string, inputs ...string) error {
	if !isFolder(dir) {
		return CheckFolder(dir)
	}
	if statAll(inputs).include(dir) {
		return fmt.Errorf("will not write into %s: it is among the inputs; choose another folder", dir)
	}
	return probe(dir, dir)
}

// Same reports whether two paths name one file, which need not exist yet. The null device is no file.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB) && !isNull(infoA)
	}
	return resolve(a) == resolve(b)
}

// A fileSet knows files and folders by their identity, and those that do not exist yet by their resolved paths.
type fileSet struct {
	present []fs.FileInfo
	absent  []string
}

func statAll(paths []string) (s fileSet) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if path == "-" {
			info, err = os.Stdin.Stat()
		}
		if err == nil {
			s.present = append(s.present, info)
		} else {
			s.absent = append(s.absent, resolve(path))
		}
	}
	return s
}

// include reports whether path, or a folder above it, is in the set.
func (s fileSet) include(path string) bool {
	path = resolve(path)
	for p, last := path, ""; p != last; p, last = filepath.Dir(p), p {
		info, err := os.Stat(p)
		if err != nil {
			return slices.Contains(s.absent, path)
		} else if slices.ContainsFunc(s.present, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			return true
		}
	}
	return false
}

func checkParent(path string) error { return probe(path, filepath.Dir(resolve(path))) }

// probe makes a file in dir on behalf of path, which is the one sure way to learn whether that is allowed.
func probe(path, dir string) error {
	file, err := os.CreateTemp(dir, draftPattern)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: there is no folder %s; make it first", path, filepath.Dir(filepath.Clean(path)))
	}
	if err != nil {
		return failure(path, err)
	}
	return failure(path, errors.Join(file.Close(), os.Remove(file.Name())))
}
