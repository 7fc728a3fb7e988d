package input

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
)

// markSize is how much of a file's start is compared, to tell whether it was emptied and has grown again.
const markSize = 256

// A snapshot reads a file as it was when Find listed it. What was appended since is not read. Any other change,
// as by the rotation of a log, is an error, because lines would be lost or would count twice.
type snapshot struct {
	*os.File
	listed fs.FileInfo
	read   int64
	mark   []byte // the first bytes
}

func openSnapshot(path string, listed fs.FileInfo) (*snapshot, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, changed(path)
	} else if err != nil {
		return nil, &ReadError{path, errors.Unwrap(err).Error()}
	}
	if now, err := file.Stat(); err != nil || !os.SameFile(now, listed) || now.Size() < listed.Size() {
		file.Close()
		return nil, changed(path)
	}
	return &snapshot{File: file, listed: listed}, nil
}

func changed(path string) error {
	return &ReadError{path, "the file was replaced or cut short during the read, as by log rotation; try again, or read a copy"}
}

func (s *snapshot) Read(p []byte) (int, error) {
	left := s.listed.Size() - s.read
	if left == 0 {
		return 0, io.EOF
	}
	n, err := s.File.Read(p[:min(int64(len(p)), left)])
	first := s.read == 0
	if s.read += int64(n); first && int64(n) < left {
		s.mark = bytes.Clone(p[:min(n, markSize)])
	}
	if errors.Is(err, io.EOF) || !first && int64(n) == left && !s.startsAsBefore() {
		return 0, changed(s.Name())
	}
	return n, err
}

func (s *snapshot) startsAsBefore() bool {
	now := make([]byte, len(s.mark))
	n, _ := s.ReadAt(now, 0)
	return bytes.Equal(now[:n], s.mark)
}
