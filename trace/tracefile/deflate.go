package tracefile

import (
	"bytes"
	"context"
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/telltale-privacy/telltale/internal/parallel"
)

const deflatedPiece = 1 << 20 // bytes

var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // it fails only for an unknown level
	return w
}}

// A deflater compresses on all cores, as pigz does: pieces that were compressed apart and flushed make one stream.
type deflater struct {
	to      io.Writer
	pending []byte
	pieces  []bytes.Buffer
}

func (d *deflater) Write(data []byte) (int, error) {
	d.pending = append(d.pending, data...)
	if len(d.pending) < 4*runtime.GOMAXPROCS(0)*deflatedPiece {
		return len(data), nil
	}
	whole := len(d.pending) / deflatedPiece * deflatedPiece // so the file is the same on any number of cores
	err := d.compress(d.pending[:whole])
	d.pending = append(d.pending[:0], d.pending[whole:]...)
	return len(data), err
}

func (d *deflater) compress(data []byte) error {
	n := (len(data) + deflatedPiece - 1) / deflatedPiece
	d.pieces = append(d.pieces, make([]bytes.Buffer, max(n-len(d.pieces), 0))...)
	_ = parallel.Chunks(context.Background(), len(data), deflatedPiece, func(from, to int) {
		w, _ := compressors.Get().(*flate.Writer)
		defer compressors.Put(w)
		w.Reset(&d.pieces[from/deflatedPiece])
		_, _ = w.Write(data[from:to]) // a buffer takes everything
		_ = w.Flush()
	})
	for i := range n {
		if _, err := d.pieces[i].WriteTo(d.to); err != nil {
			return err
		}
	}
	return nil
}

func (d *deflater) Close() error {
	if err := d.compress(d.pending); err != nil {
		return err
	}
	const lastBlock = "\x01\x00\x00\xff\xff" // stored and empty, as in RFC 1951, section 3.2.4
	_, err := io.WriteString(d.to, lastBlock)
	return err
}
