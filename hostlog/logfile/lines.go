package logfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	maxLine        = 1 << 20
	maxRecordLines = 100 // that a quoted value may span
)

// chunkSize lets a chunk and its batch stay in one core's cache. Tests make it tiny.
var chunkSize = 128 << 10

// A chunk is a run of whole lines, and what a parser made of them.
type chunk struct {
	text []byte
	last bool // the file ends here
	err  error

	entry entry // lives here, where it shares no cache line with another worker's
	plain plainRows
	batch
	before, after parser // those in force at its start and its end
	rest          string // the start of a record that goes on in the next chunk
}

var chunks = sync.Pool{New: func() any { return new(chunk) }}

var errLongLine = errors.New("a line is above the limit of 1 MiB; check that this is a log")

// A relay parses a text file. Each worker reads a chunk, parses it, waits until the chunk before it is committed, and
// commits its own. So a chunk never leaves its core's cache, and only the parsing is out of order.
//
// A chunk is parsed on the guess that it starts at a record, under the latest header that has been committed.
// The rare chunk for which that is wrong is parsed again in its turn.
type relay struct {
	file    *file
	inForce atomic.Pointer[parser]
	ended   atomic.Bool

	mu        sync.Mutex    // guards reading the file, and the next three
	partial   []byte        // the start of the next chunk's first line
	skip      int           // lines yet to drop
	committed chan struct{} // closed once the latest chunk is

	// These belong to the worker whose turn it is.
	rest string
	err  error
}

func (f *file) readLines(l layout) error {
	f.line = l.skip
	f.left[otherMessage].count += f.head.titles(l.skip)
	r := &relay{file: f, skip: l.skip, committed: make(chan struct{})}
	close(r.committed)
	r.inForce.Store(&l.parser)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 16) { // more would only wait for their turns
		workers.Go(r.work)
	}
	workers.Wait()
	return r.err
}

func (r *relay) work() {
	c, _ := chunks.Get().(*chunk)
	defer chunks.Put(c)
	for {
		turn, done := r.next(c)
		if turn == nil {
			return
		}
		c.parse(r.file, *r.inForce.Load(), view(c.text))
		if <-turn; r.err == nil {
			r.err = r.commit(c)
		}
		if r.err != nil {
			r.ended.Store(true)
		}
		close(done)
	}
}

// next reads the next chunk into c. The caller must wait for turn before it commits, and close done afterward.
// Both are nil if there is no more to read.
func (r *relay) next(c *chunk) (turn, done chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended.Load() {
		return nil, nil
	}
	c.fill(r.file, r.partial)
	if c.last || c.err != nil {
		r.ended.Store(true)
	}
	end := len(c.text)
	if !c.last {
		end = bytes.LastIndexByte(c.text, '\n') + 1
	}
	r.partial, c.text = append(r.partial[:0], c.text[end:]...), c.text[:end]
	for ; r.skip > 0 && len(c.text) > 0; r.skip-- {
		_, below, _ := bytes.Cut(c.text, []byte("\n"))
		c.text = append(c.text[:0], below...)
	}
	turn, r.committed = r.committed, make(chan struct{})
	return turn, r.committed
}

func (r *relay) commit(c *chunk) error {
	f := r.file
	if inForce := *r.inForce.Load(); r.rest != "" || !reflect.DeepEqual(c.before, inForce) {
		c.parse(f, inForce, r.rest+view(c.text))
	}
	if err := f.commit(&c.batch); err != nil {
		return err
	}
	if errors.Is(c.err, errLongLine) {
		return fmt.Errorf("%s:%d: %w", f.Path, f.line+1, c.err)
	}
	r.inForce.Store(new(c.after))
	r.rest = strings.Clone(c.rest)
	return c.err
}

// fill reads the chunk's text, which goes on from a partial line.
func (c *chunk) fill(f *file, partial []byte) {
	if size := len(partial) + chunkSize; cap(c.text) < size {
		c.text = make([]byte, size+4096) // with room for the next partial lines
	}
	text := c.text[:len(partial)+chunkSize]
	n, err := io.ReadFull(f, text[copy(text, partial):])
	c.text, c.err = text[:len(partial)+n], err
	if c.last = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); c.last {
		c.err = nil
	}
	if f.head.oldMac {
		copy(c.text, bytes.ReplaceAll(c.text, []byte("\r"), []byte("\n")))
	}
	if len(c.text) > maxLine && bytes.IndexByte(c.text[:maxLine+1], '\n') < 0 {
		c.text, c.err = c.text[:0], errLongLine
	}
}

// parse fills the chunk's batch from text.
func (c *chunk) parse(f *file, p parser, text string) {
	c.reset(f)
	c.before, c.rest = p, ""
	if table, ok := p.(*tableParser); ok {
		c.plain.reset(text, table.separator)
	}
	c.unended = text[strings.LastIndexByte(text, '\n')+1:]
	e := &c.entry
	for text != "" {
		if table, ok := p.(*tableParser); ok {
			if text = c.plain.add(&c.batch, table, text); text == "" {
				break
			}
		}
		line, rest := cutByte(text, '\n')
		v, spanned := blank, 0
		if line = trimLine(line); line != "" {
			*e = entry{}
			v = p.parse(line, e)
		}
		if v == openQuote {
			var whole bool
			if v, rest, spanned, whole = parseSpanning(p, text, e); !whole && !c.last {
				c.rest = text
				break
			}
		}
		c.lines++
		if v == request {
			v = c.add(e)
		}
		if h, ok := p.(headed); v.unreadable() && ok {
			if next := h.header(line); next != nil {
				p, v = next, blank
			}
		}
		c.note(v)
		c.lines += spanned
		text = rest
	}
	c.flush()
	c.after = p
}

// parseSpanning reads the record at the start of text, whose first line ends inside quotes. It returns the text after
// it and its further lines. If the quotes don't close properly, the record is that first line alone.
// whole is false if text ran out before that was clear.
func parseSpanning(p parser, text string, e *entry) (v verdict, rest string, spanned int, whole bool) {
	_, afterFirst := cutByte(text, '\n')
	rest = afterFirst
	for spanned = 1; spanned < maxRecordLines && len(text)-len(rest) <= maxLine; spanned++ {
		if rest == "" {
			return openQuote, afterFirst, 0, false
		}
		var line string
		if line, rest = cutByte(rest, '\n'); strings.Count(line, `"`)%2 == 0 {
			continue // the quotes are still open
		}
		*e = entry{}
		record := trimLine(strings.TrimSuffix(text[:len(text)-len(rest)], "\n"))
		// A line break in one of these means two stray quotes, with rows between them.
		if v = p.parse(record, e); v == request && !strings.Contains(e.time+e.date+e.user+e.client+e.host, "\n") {
			return v, rest, spanned, true
		} else if v != openQuote {
			break
		}
	}
	return openQuote, afterFirst, 0, true
}
