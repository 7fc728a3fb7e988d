package input

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxLayers = 6         // archives and encodings, one inside another
	maxWindow = 256 << 20 // what a zstd or xz header may claim; the strongest presets take 128 MiB
	tarBlock  = 512
)

var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, HeadSize) }}

type walker struct {
	ctx   context.Context
	visit func(*File) error
}

// open peels one layer off r, the content of f, or visits f if there is none.
func (w walker) open(f File, r io.Reader) error {
	if f.layers > maxLayers {
		return fmt.Errorf("%s: packed in more than %d layers of archives and compression; unpack it first", f.Path, maxLayers)
	}
	f.Reader, _ = buffers.Get().(*bufio.Reader)
	f.source = &guardedReader{ctx: w.ctx, r: r, path: f.Path}
	f.Reset(f.source)
	defer func() {
		f.Reset(nil)
		buffers.Put(f.Reader)
	}()

	head, err := f.Peek(tarBlock)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch {
	case len(head) == tarBlock && hasPrefix(head[257:], "ustar\x00", "ustar  \x00"):
		return w.untar(f)
	case hasPrefix(head, "PK\x03\x04", "PK\x05\x06"):
		return w.unzip(f)
	case isUnmarkedUTF16(head):
		return fmt.Errorf("%s: the text seems to be UTF-16 without a byte order mark; save it as UTF-8", f.Path)
	}
	decoded, err := decoder(head, f.Reader)
	if err != nil {
		return explain(f.Path, err)
	}
	if decoded == nil {
		return w.visit(&f)
	}
	defer decoded.Close()
	inner := File{Path: f.Path, Name: PlainName(f.Name), ModTime: f.ModTime, Size: -1, named: f.named, layers: f.layers + 1}
	return w.open(inner, decoded)
}

// decoder returns a reader that undoes the encoding that head announces, or nil if there is none.
func decoder(head []byte, r io.Reader) (io.ReadCloser, error) {
	switch {
	case hasPrefix(head, "\x1f\x8b"):
		return gzip.NewReader(r)
	case hasPrefix(head, "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"): // pzstd begins with a skippable frame
		// The decoder's own pipeline would take twice the processor time, and be no faster.
		d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(false))
		if err != nil {
			return nil, err
		}
		return d.IOReadCloser(), nil
	case hasPrefix(head, "\xfd7zXZ\x00"):
		d, err := xz.NewReader(r, maxWindow)
		return io.NopCloser(d), err
	case hasPrefix(head, "BZh") && len(head) > 4 && hasPrefix(head[4:], "1AY&SY", "\x17rE8P\x90"):
		return io.NopCloser(bzip2.NewReader(r)), nil
	case hasPrefix(head, "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"):
		return io.NopCloser(transform.NewReader(r, unicode.BOMOverride(transform.Nop))), nil
	}
	return nil, nil
}

// isUnmarkedUTF16 reports whether head begins with 16 characters of ASCII text, each with a zero byte before or after it.
func isUnmarkedUTF16(head []byte) bool {
	if len(head) < 32 {
		return false
	}
	zero := bytes.IndexByte(head[:2], 0)
	for i := 0; i < 32; i += 2 {
		if zero < 0 || head[i+zero] != 0 {
			return false
		}
		if c := head[i+1-zero]; c > '~' || c < ' ' && c != '\t' && c != '\r' && c != '\n' {
			return false
		}
	}
	return true
}

func isCutOff(err error) bool {
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, xz.ErrBuf)
}

func isWindowTooLarge(err error) bool {
	return errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, xz.ErrMemlimit)
}

func hasPrefix(b []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return bytes.HasPrefix(b, []byte(p)) })
}

// PlainName returns a name or a path without a compression ending such as ".gz".
func PlainName(name string) string {
	switch ext := path.Ext(name); strings.ToLower(ext) {
	case ".gz", ".zst", ".zstd", ".xz", ".bz2":
		return strings.TrimSuffix(name, ext)
	}
	return name
}

// member describes the file of the given name in the archive f.
func (f *File) member(name string) File {
	// Rooting the name first keeps ".." from climbing out of the archive.
	name = path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:]
	m := File{Path: f.Path + "/" + name, Name: name, layers: f.layers + 1}
	if !f.named {
		m.Name = f.Name + "/" + name
	}
	return m
}

func (w walker) untar(f File) error {
	stream := &guardedReader{ctx: w.ctx, r: f.Reader, path: f.Path}
	archive := tar.NewReader(stream)
	for {
		before := stream.read
		header, err := archive.Next()
		if errors.Is(err, io.EOF) && stream.read-before >= tarBlock { // else the end marker is missing
			_, err = io.Copy(io.Discard, stream) // a compressed stream's checksum comes last
			return err
		}
		if err != nil {
			return explain(f.Path, err)
		}
		m := f.member(header.Name)
		m.ModTime, m.Size = header.ModTime, header.Size
		content := &guardedReader{ctx: w.ctx, r: archive, path: f.Path}
		switch kind := header.Typeflag; {
		case isLitter(m.Name):
		case kind == tar.TypeLink || kind == tar.TypeSymlink:
			return fmt.Errorf("%s: links inside an archive are not followed; unpack the archive and name the folder", m.Path)
		case kind == tar.TypeReg || kind == tar.TypeGNUSparse:
			if err := w.open(m, content); err != nil {
				return err
			}
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return err
		}
	}
}

func (w walker) unzip(f File) error {
	section, err := f.RandomAccess()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(section, section.Size())
	if errors.Is(err, zip.ErrFormat) { // a zip's directory is at its end
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return explain(f.Path, err)
	}
	for _, entry := range archive.File {
		m := f.member(entry.Name)
		if entry.FileInfo().IsDir() || isLitter(m.Name) {
			continue
		}
		if entry.Flags&1 != 0 {
			return fmt.Errorf("%s: the archive is encrypted; unpack it and name the folder", f.Path)
		}
		m.ModTime, m.Size = entry.Modified, max(int64(entry.UncompressedSize64), -1)
		if err := w.unzipOne(m, entry, section); err != nil {
			return err
		}
	}
	return nil
}

func (w walker) unzipOne(m File, entry *zip.File, archive *io.SectionReader) error {
	content, err := entry.Open()
	if err != nil {
		return explain(m.Path, err)
	}
	defer content.Close()
	if offset, err := entry.DataOffset(); err == nil && entry.Method == zip.Store && m.Size >= 0 && m.Size <= archive.Size()-offset {
		m.section = io.NewSectionReader(archive, offset, m.Size)
	}
	return w.open(m, content)
}
