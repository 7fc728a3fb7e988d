// Package output writes files and folders whole or not at all, and never over an input.
//
// What it writes is readable by its owner alone, since traces, logs and reports on them are sensitive.
package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
)

// draftPattern names work in progress. It is hidden, so that readers of the folder pass it by.
const draftPattern = ".telltale-*.tmp"

// File writes the file at path through write, whose writer is buffered. An earlier file of that name
// is replaced only once all is written. A pipe, a device or a file that the shell has opened, such as /dev/stdout,
// is written directly.
func File(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && isStream(path, info) {
		return failure(path, writeStream(path, info, write))
	}
	target := resolve(path)
	draft, err := os.CreateTemp(filepath.Dir(target), draftPattern)
	if err != nil {
		return failure(path, err)
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := fill(draft, write); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == draft.Name() {
			return failure(path, err)
		}
		return err
	}
	if err := errors.Join(draft.Sync(), draft.Close()); err != nil {
		return failure(path, err)
	}
	return failure(path, os.Rename(draft.Name(), target))
}

// Folder makes the folder at path: write fills a hidden folder, which then takes its name.
// It refuses a folder that holds anything, since old files would mix with the new ones.
func Folder(path string, write func(dir string) error) error {
	if err := CheckFolder(path); err != nil {
		return err
	}
	target := resolve(path)
	parent, publish := filepath.Dir(target), os.Rename
	if isFolder(target) { // it may be a mount point, or somebody's working folder, and so must stay
		parent, publish = target, moveContents
	}
	draft, err := os.MkdirTemp(parent, draftPattern)
	if err != nil {
		return failure(path, err)
	}
	defer os.RemoveAll(draft)
	if err := write(draft); err != nil {
		return err
	}
	return failure(path, publish(draft, target))
}

// moveContents moves all that is in one folder to another, or nothing.
func moveContents(from, to string) error {
	entries, err := os.ReadDir(from)
	for i := 0; i < len(entries) && err == nil; i++ {
		if err = os.Rename(filepath.Join(from, entries[i].Name()), filepath.Join(to, entries[i].Name())); err != nil {
			for _, moved := range entries[:i] {
				err = errors.Join(err, os.RemoveAll(filepath.Join(to, moved.Name())))
			}
		}
	}
	return err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Files writes each named file into dir, as [File] does, and makes dir if need be. Other files there stay.
// A name is escaped as far as it takes to keep it in dir. If one names a file to keep, nothing is written.
func Files(dir string, files map[string]func(io.Writer) error, keep ...string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return failure(dir, err)
	}
	names := slices.Sorted(maps.Keys(files))
	kept := statAll(keep)
	for _, name := range names {
		path := filepath.Join(dir, url.QueryEscape(name))
		if kept.include(path) {
			return fmt.Errorf("will not write over %s: it is among the inputs, or is another output; choose another folder", path)
		} else if err := CheckFile(path); err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := File(filepath.Join(dir, url.QueryEscape(name)), files[name]); err != nil {
			return err
		}
	}
	return nil
}

func fill(file io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(file, 256<<10)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// resolve returns path as an absolute one, with links followed as far as it exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	} else if dir, err := filepath.EvalSymlinks(filepath.Dir(filepath.Clean(path))); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// failure names the path that the user gave, in place of a draft's.
func failure(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
