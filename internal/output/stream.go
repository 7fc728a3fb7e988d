package output

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/telltale-privacy/telltale/internal/input"
)

// IsStdout reports whether path leads to where standard output goes, unless that is the null device.
func IsStdout(path string) bool {
	info, err := os.Stat(path)
	return err == nil && isOpenAs(info, os.Stdout) && !isNull(info)
}

func isOpenAs(info fs.FileInfo, file *os.File) bool {
	open, err := file.Stat()
	return err == nil && os.SameFile(info, open)
}

func isNull(info fs.FileInfo) bool {
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(info, null)
}

var descriptorFolder = regexp.MustCompile(`^/(dev|proc/.*)/fd$`)

// isStream reports whether an existing path must be written where it is, and not replaced: a pipe, a device, or a file
// that the shell has opened for this process.
func isStream(path string, info fs.FileInfo) bool {
	return !info.Mode().IsRegular() || isOpenAs(info, os.Stdout) || isOpenAs(info, os.Stderr) ||
		descriptorFolder.MatchString(resolve(filepath.Dir(path)))
}

// writeStream adds to what a stream holds, so that the shell's >> keeps its meaning.
func writeStream(path string, info fs.FileInfo, write func(io.Writer) error) error {
	for _, standard := range []*os.File{os.Stdout, os.Stderr} {
		if isOpenAs(info, standard) {
			return fill(Interruptible(standard), write)
		}
	}
	stream, err := await(func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0) })
	if err != nil {
		return err
	}
	return errors.Join(fill(Interruptible(stream), write), stream.Close())
}

// patience is how long a stream may still block once the process has been asked to stop.
const patience = time.Second

// StopWaiting says that the process has been asked to stop. From then on, a pipe that nobody reads gives an error
// in place of a wait without end.
func StopWaiting() { stop() }

var stopping, stop = context.WithCancel(context.Background())

// Interruptible returns a writer to w that heeds StopWaiting.
func Interruptible(w io.Writer) io.Writer { return interruptible{w} }

type interruptible struct{ io.Writer }

func (w interruptible) Write(p []byte) (int, error) {
	p = bytes.Clone(p) // the write may outlive this call
	return await(func() (int, error) { return w.Writer.Write(p) })
}

// await runs a step that can block for good in another goroutine, which is left behind if the process must stop.
func await[T any](step func() (T, error)) (T, error) {
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	defer context.AfterFunc(stopping, func() { time.AfterFunc(patience, giveUp) })()
	return input.Await(ctx, step)
}
