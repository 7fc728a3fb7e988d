package tracefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/pack"
	"github.com/telltale-privacy/telltale/trace"
)

// A reading is one file being read. One goroutine owns it.
type reading struct {
	*reader
	in   *input.File
	file *file
}

func (r *reading) read() error {
	head, name := r.in.Head(), path.Base(r.file.name)
	if name == input.IndexName {
		return r.readIndex(r.in)
	}
	if len(head) < input.HeadSize && len(bytes.TrimSpace(head)) == 0 {
		b := r.newBatch()
		if b.note(emptyTrace, 0); parseName(name).isVisit() {
			b.gaps++
		}
		return nil
	}
	if r.file.format = r.forced; r.forced == nil {
		i := slices.IndexFunc(formats, func(f format) bool { return f.recognize(name, head) })
		if i < 0 && r.file.named && bytes.HasPrefix(head, []byte("\x89HDF")) {
			return errors.New("files in HDF5, such as GTT23, are not read; export them to .npz as docs/trace-formats.md shows")
		}
		if i < 0 {
			return r.newBatch().notTraces()
		}
		r.file.format = formats[i]
	}
	return r.file.format.read(r)
}

var (
	buffers   = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	scratches = sync.Pool{New: func() any { return new(scratch) }}
)

// A scratch holds the cells of the trace in hand, until they are packed.
type scratch struct {
	directions []int8
	times      []time.Duration
	values     []float64 // of a row of an array
}

// room returns memory for n cells. What it holds is left to chance.
func (s *scratch) room(n int) ([]int8, []time.Duration) {
	s.directions, s.times = slices.Grow(s.directions[:0], n), slices.Grow(s.times[:0], n)
	return s.directions[:n], s.times[:n]
}

// take returns a buffer that holds the next n bytes of from, or all that are left.
func take(from io.Reader, n int) (*bytes.Buffer, error) {
	buffer, _ := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	_, err := buffer.ReadFrom(io.LimitReader(from, int64(n)))
	return buffer, err
}

// parseLater hands a buffer from take to a worker. Batches keep the order of these calls.
func (r *reading) parseLater(buffer *bytes.Buffer, parse func(b *batch, data []byte) error) {
	b := r.newBatch()
	r.workers.Go(func() error {
		b.scratch, _ = scratches.Get().(*scratch)
		defer func() {
			buffers.Put(buffer)
			scratches.Put(b.scratch)
			b.scratch = nil
		}()
		return b.reader.check(b.file.blame(parse(b, buffer.Bytes())))
	})
}

// readVisit has a worker parse the whole file, which holds one visit in at most limit bytes.
// While a large file arrives, check is shown what there is so far, and may refuse it.
func (r *reading) readVisit(limit int, check func(data []byte) error, parse func(b *batch, data []byte) error) error {
	wanted := 1 << 20
	buffer, err := take(r.in, wanted)
	for err == nil && buffer.Len() == wanted {
		if wanted > limit || r.in.Size > int64(limit) {
			return fmt.Errorf("above the limit of %d MiB for one visit; check the file, or split it", limit>>20)
		}
		if err := check(buffer.Bytes()); err != nil {
			return err
		}
		wanted = min(2*wanted, limit+1)
		_, err = buffer.ReadFrom(io.LimitReader(r.in, int64(wanted-buffer.Len())))
	}
	if err == nil {
		r.file.visit = true
		r.parseLater(buffer, parse)
	}
	return err
}

// A batch is the part of a file that one worker parses.
type batch struct {
	reader *reader
	file   *file
	run
	notes    notes
	*scratch // while a worker has the batch
}

func (r *reading) newBatch() *batch {
	b := &batch{reader: r.reader, file: r.file}
	r.file.batches = append(r.file.batches, b)
	return b
}

// keep adds t to the batch, unless it is empty. In an array, row is its index; elsewhere it is 0.
// The caller may reuse the memory of its directions and times.
func (b *batch) keep(t trace.Trace, row int) {
	if len(t.Directions) == 0 {
		if b.note(emptyTrace, 0); !t.Private {
			b.gaps++
		}
		return
	}
	t.Rebase()
	r := &record{Trace: t, file: b.file, row: row}
	if b.reader.summarize {
		r.summary = summarize(b.reader.cut(t))
		r.Directions, r.Times, r.Sizes, r.Padding = nil, nil, nil, nil
	} else {
		r.Trace = pack.Trace(t)
		r.summary = outline(r.Trace)
	}
	b.add(r)
	b.notes.traces++
	if b.reader.Progress != nil {
		b.reader.Progress(int(b.reader.traces.Add(1)))
	}
}
