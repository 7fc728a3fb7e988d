package tracefile

import (
	"bytes"
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/flate"
)

const pieceSize = 1 << 20 // bytes

// A deflater compresses on all cores, as pigz does: pieces that were compressed apart and flushed make one stream.
type deflater struct {
	to      io.Writer
	filling *piece
	busy    []*piece // in the order of the stream
}

type piece struct {
	plain      []byte
	compressed bytes.Buffer
	compressor *flate.Writer
	done       sync.WaitGroup
}

func (d *deflater) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		if d.filling == nil {
			d.filling = new(piece)
		}
		n := min(len(data)-written, pieceSize-len(d.filling.plain))
		d.filling.plain, written = append(d.filling.plain, data[written:][:n]...), written+n
		if len(d.filling.plain) < pieceSize {
			break
		}
		if d.start(); len(d.busy) > runtime.GOMAXPROCS(0) {
			d.filling, err = d.finishOldest()
		}
	}
	return written, err
}

func (d *deflater) start() {
	p := d.filling
	d.busy, d.filling = append(d.busy, p), nil
	p.done.Go(func() { // neither a known level nor a buffer can fail
		if p.compressor == nil {
			p.compressor, _ = flate.NewWriter(nil, flate.BestSpeed)
		}
		p.compressor.Reset(&p.compressed)
		_, _ = p.compressor.Write(p.plain)
		_ = p.compressor.Flush()
	})
}

// finishOldest writes a piece, and returns it empty.
func (d *deflater) finishOldest() (*piece, error) {
	p := d.busy[0]
	p.done.Wait()
	d.busy, p.plain = d.busy[1:], p.plain[:0]
	_, err := p.compressed.WriteTo(d.to)
	return p, err
}

func (d *deflater) Close() error {
	if d.filling != nil && len(d.filling.plain) > 0 {
		d.start()
	}
	for len(d.busy) > 0 {
		if _, err := d.finishOldest(); err != nil {
			return err
		}
	}
	const lastBlock = "\x01\x00\x00\xff\xff" // stored and empty, as in RFC 1951, section 3.2.4
	_, err := io.WriteString(d.to, lastBlock)
	return err
}
