package input

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/klauspost/compress/snappy"
)

// HeadSize is how many bytes of a file Head returns at most.
const HeadSize = 64 << 10

// maxInMemory limits a file that needs random access and is not plain on disk. Tests make it small.
var maxInMemory int64 = 4 << 30

// A File is the plain content of one input file: decompressed, and in UTF-8 if it had a byte order
// mark. It is valid only until the visit that it was passed to returns.
//
// Errors from reading it already name the file and say what is wrong. In particular, an archive or a
// compressed stream that is cut off never yields io.EOF or io.ErrUnexpectedEOF.
type File struct {
	// Reader streams the content. Reads of HeadSize bytes or more bypass its buffer.
	*bufio.Reader
	// Path is for messages, such as "data/wang.tar.zst/wang/0-0".
	Path string
	// Name is the slash-separated path below the folder or archive that the user named, or the base
	// name of a file that was named itself. A compression ending such as ".gz" is removed.
	Name string
	// ModTime is when the file was last changed, or zero if unknown.
	ModTime time.Time
	// Size is the length of the content, or -1 if unknown. An archive may lie about it.
	Size int64
	// DiskPath is where the content lies on disk as it is, or "" if it does not.
	DiskPath string

	named   bool              // the user named this very file
	section *io.SectionReader // the content, if it allows random access
	layers  int               // archives and encodings around it
	source  *guardedReader    // what Reader reads from
}

// Named reports whether the user named this very file, and not a folder or archive that holds it.
func (f *File) Named() bool { return f.named }

// Head returns the next HeadSize bytes, or all that are left, without consuming them.
// They are valid until the next read.
func (f *File) Head() []byte {
	head, _ := f.Peek(HeadSize) // a read error comes back at the next read
	return head
}

// Length returns the length of the content. If Size is unknown, it reads all that is left to find out.
func (f *File) Length() (int64, error) {
	if f.Size >= 0 {
		return f.Size, nil
	}
	_, err := io.Copy(io.Discard, f.Reader)
	return f.source.read, err
}

// RandomAccess returns the whole content. Call it before any read. Unless the content lies on disk
// as it is, it is loaded into memory, up to maxInMemory bytes.
func (f *File) RandomAccess() (*io.SectionReader, error) {
	if f.section != nil {
		return f.section, nil
	}
	tooLarge := &ReadError{f.Path, fmt.Sprintf("larger than the %d GiB that are unpacked in memory; unpack it first", maxInMemory>>30)}
	if f.Size > maxInMemory {
		return nil, tooLarge
	}
	content, size, err := readBlocks(io.LimitReader(f.Reader, maxInMemory+1))
	if err != nil {
		return nil, err
	} else if size > maxInMemory {
		return nil, tooLarge
	}
	for i := plainBlocks(); i < len(content); i++ {
		if content[i], err = snappy.Decode(nil, content[i]); err != nil {
			return nil, err
		}
	}
	f.section = io.NewSectionReader(content, 0, size)
	return f.section, nil
}

// plainBlocks is how many blocks are kept as they are while a file's size is not known. The rest are compressed,
// so that a small file that unpacks to more than the limit is refused without taking that much memory.
func plainBlocks() int { return int(maxInMemory / blockSize / 8) }

func readBlocks(r io.Reader) (content blocks, size int64, _ error) {
	var block bytes.Buffer
	var packed []byte
	for size%blockSize == 0 {
		block.Reset()
		n, err := block.ReadFrom(io.LimitReader(r, blockSize))
		if size += n; err != nil || n == 0 {
			return content, size, err
		}
		kept := block.Bytes()
		if len(content) >= plainBlocks() {
			packed = snappy.Encode(packed[:cap(packed)], kept)
			kept = packed
		}
		content = append(content, bytes.Clone(kept))
	}
	return content, size, nil
}

// blocks hold a file in pieces of blockSize. One growing buffer would take twice the file's size, or more.
type blocks [][]byte

const blockSize = 4 << 20

// ReadAt is only asked for bytes that are there.
func (b blocks) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		at := offset + int64(n)
		n += copy(p[n:], b[at/blockSize][at%blockSize:])
	}
	return n, nil
}

// A ReadError says that a file could not be read to its end.
type ReadError struct {
	Path   string
	Reason string
}

func (e *ReadError) Error() string { return e.Path + ": " + e.Reason }

// explain turns the error of a decoder into one for the user. The outermost layer that failed is the
// one to blame, so an error that has been explained passes through.
func explain(path string, err error) error {
	if known, ok := errors.AsType[*ReadError](err); ok {
		return known
	}
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case isCutOff(err):
		return &ReadError{path, "the file is cut off; copy or download it again"}
	case isWindowTooLarge(err):
		return &ReadError{path, fmt.Sprintf("compressed with a window above the limit of %d MiB; decompress it first", maxWindow>>20)}
	}
	return &ReadError{path, fmt.Sprintf("the file is damaged or unreadable (%v); copy or download it again", err)}
}

// A guardedReader explains errors, repeats the first one for good, and stops when its context ends.
type guardedReader struct {
	ctx  context.Context
	r    io.Reader
	path string
	read int64
	err  error
}

func (g *guardedReader) Read(p []byte) (int, error) {
	if g.err == nil {
		g.err = g.ctx.Err()
	}
	if g.err != nil {
		return 0, g.err
	}
	n, err := g.r.Read(p)
	g.read += int64(n)
	if g.err = err; err != nil && !errors.Is(err, io.EOF) {
		g.err = explain(g.path, err)
	}
	return n, g.err
}
