package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/pack"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// A reading is one file being read. One goroutine owns it.
type reading struct {
	*reader
	in      *input.File
	file    *record.File
	batches []*batch
}

func (r *reading) read() error {
	head, name := r.in.Head(), path.Base(r.file.Name)
	if name == input.IndexName {
		return r.readIndex(r.in)
	}
	if r.isOriginal() {
		r.newBatch().note(originalCapture, 0)
		return nil
	}
	if len(head) < input.HeadSize && len(bytes.TrimSpace(head)) == 0 {
		r.file.Kind = record.Blank
		return nil
	}
	f := r.forced
	if f == nil {
		i := slices.IndexFunc(formats, func(f format) bool { return f.recognize(name, head) })
		if i < 0 && r.file.Named && bytes.HasPrefix(head, []byte("\x89HDF")) {
			return errors.New("files in HDF5, such as GTT23, are not read; export them to .npz as docs/trace-formats.md shows")
		}
		if i < 0 {
			return r.notTraces(r.file)
		}
		f = formats[i]
	}
	r.file.Format = f.name()
	return f.read(r)
}

// notTraces deals with a file in no known format. A folder may well hold a README.
func (r *reader) notTraces(f *record.File) error {
	switch {
	case f.Named && r.forced != nil:
		return hint.Wrap(fmt.Errorf("not in the format %s; check the file", r.Format), hint.AnyTraceFormat{})
	case f.Named:
		return hint.Wrap(fmt.Errorf("not a trace file in any known format (%s); check the file", strings.Join(Names(), ", ")),
			hint.OtherTraceFormat{})
	}
	f.Kind = record.Unreadable
	return nil
}

func (r *reading) readIndex(from io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(from, maxWholeArray))
	if err == nil {
		r.file.Index, err = record.ParseIndex(data)
	}
	return err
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
		b.reader.check(b.file.Blame(parse(b, buffer.Bytes())))
		return nil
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
		r.file.Kind = record.Visit
		r.parseLater(buffer, parse)
	}
	return err
}

// A batch is the part of a file that one worker parses.
type batch struct {
	reader *reader
	file   *record.File
	record.Run
	notes    record.Notes
	*scratch // while a worker has the batch
}

func (r *reading) newBatch() *batch {
	b := &batch{reader: r.reader, file: r.file}
	r.batches = append(r.batches, b)
	return b
}

// note counts a problem at a line of the batch's file or, if line is 0, in the file as a whole.
func (b *batch) note(p record.Problem, line int) { b.notes.Add(p, 1, b.file.Path, line) }

// keep adds a record to the batch, unless it is empty. The caller may reuse the memory of its directions and times.
func (b *batch) keep(r record.Record) {
	if len(r.Directions) == 0 {
		if b.note(record.EmptyTrace, 0); !r.Private {
			b.Gaps++
		}
		return
	}
	r.Rebase()
	if r.File = b.file; b.reader.Summarize != nil {
		r.Summary = b.reader.Summarize(r.Trace)
		r.Directions, r.Times, r.Sizes, r.Padding = nil, nil, nil, nil
	} else {
		r.Trace = pack.Trace(r.Trace)
		r.Summary = record.Outline(r.Trace)
	}
	b.Add(&r)
	b.notes.Traces++
	if b.reader.Progress != nil {
		b.reader.Progress(int(b.reader.traces.Add(1)))
	}
}
