// Package input turns the paths that a user names into the plain files behind them.
//
// A path is a file, a folder, a tar or zip archive, or "-" for standard input. Archives, compression
// (gzip, zstd, xz, bzip2) and byte order marks are recognized by content and undone. Nothing is
// written to disk.
package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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

// A Source is one file on disk as Find saw it, or standard input. Different sources can be walked at the same time.
type Source struct {
	Path   string
	Arg    int         // which of the paths given to Find led here
	name   string      // the path below that one, or "" if it was named itself
	info   fs.FileInfo // nil for standard input
	err    error       // why it cannot be walked
	linked bool        // a symbolic link led here
}

// IsStream reports whether the source is standard input, a pipe or a device, which can be read only once.
func (s Source) IsStream() bool { return s.Path == Stdin || s.err == nil && !s.info.Mode().IsRegular() }

// Walk calls visit for the source itself or, if it is an archive, for each plain file inside it.
func (s Source) Walk(ctx context.Context, visit func(*File) error) error {
	w := walker{ctx: ctx, visit: visit}
	if s.err != nil {
		return s.err
	} else if s.Path == Stdin {
		f, stdin := File{Path: "standard input", Name: "stdin", Size: -1, named: true}, io.NopCloser(os.Stdin)
		return w.stream(f, func() (io.ReadCloser, error) { return stdin, nil })
	}
	f := File{Path: s.Path, Name: s.name, ModTime: s.info.ModTime(), Size: -1}
	if s.name == "" {
		f.Name, f.named = filepath.Base(s.Path), true
	}
	if !s.info.Mode().IsRegular() {
		return w.stream(f, func() (io.ReadCloser, error) { return os.Open(s.Path) })
	}
	if err := Announce(ctx, s.Path, s.info); err != nil {
		return err
	}
	disk, err := openSnapshot(s.Path, s.info)
	if err != nil {
		return err
	}
	defer disk.Close()
	f.Size, f.DiskPath, f.section = s.info.Size(), s.Path, io.NewSectionReader(disk, 0, s.info.Size())
	return w.open(f, disk)
}

type watcherKey struct{}

// Watch returns a context under which watcher hears of each file on disk before it is read, from any goroutine.
// Its error ends the read.
func Watch(ctx context.Context, watcher func(path string, info fs.FileInfo) error) context.Context {
	return context.WithValue(ctx, watcherKey{}, watcher)
}

// Announce tells the context's watcher of a file. Walk does so itself; call it for a file that is read in another way.
func Announce(ctx context.Context, path string, info fs.FileInfo) error {
	if watcher, ok := ctx.Value(watcherKey{}).(func(string, fs.FileInfo) error); ok {
		return watcher(path, info)
	}
	return nil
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

// Await runs a step that uses a file in some other way than Walk. If that is a pipe, the step can block for good,
// and is left behind if the context ends first.
func Await[T any](ctx context.Context, step func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = step()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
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
