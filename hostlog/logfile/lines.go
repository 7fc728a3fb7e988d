package logfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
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
var chunkSize = 256 << 10

// A chunk is a run of whole lines, and what a parser made of them.
type chunk struct {
	text []byte
	last bool // the file ends here
	err  error
	done chan struct{} // receives once the fields below are set

	batch
	before, after parser // those in force at its start and its end
	rest          string // the start of a record that goes on in the next chunk
}

var chunks = sync.Pool{New: func() any { return &chunk{done: make(chan struct{}, 1)} }}

var errLongLine = errors.New("a line is above the limit of 1 MiB; check that this is a log")

// readLines parses a text file. One goroutine cuts it into chunks, one for each core parses them, and this one commits
// them in order.
//
// A chunk is parsed on the guess that it starts at a record, under the latest header that has been committed.
// The rare chunk for which that is wrong is parsed again in its turn.
func (f *file) readLines(ctx context.Context, l layout) error {
	var current atomic.Pointer[parser]
	current.Store(&l.parser)
	workers := min(runtime.GOMAXPROCS(0), 16) // more would only wait for the commits
	todo, ordered := make(chan *chunk, 4*workers), make(chan *chunk, 4*workers)

	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	running.Go(func() { f.split(ctx, l.skip, todo, ordered) })
	for range workers {
		running.Go(func() {
			for c := range todo {
				c.parse(f, *current.Load(), view(c.text))
				c.done <- struct{}{}
			}
		})
	}

	f.line = l.skip
	f.left[otherMessage].count += f.head.titles(l.skip)
	inForce, rest := l.parser, ""
	for c := range ordered {
		<-c.done
		if c.before != inForce || rest != "" {
			c.parse(f, inForce, rest+view(c.text))
		}
		if err := f.commit(&c.batch); err != nil {
			return err
		}
		if errors.Is(c.err, errLongLine) {
			return fmt.Errorf("%s:%d: %w", f.Path, f.line+1, c.err)
		} else if c.err != nil {
			return c.err
		}
		if after := c.after; after != inForce {
			inForce = after
			current.Store(&after)
		}
		rest = strings.Clone(c.rest)
		chunks.Put(c)
	}
	return ctx.Err()
}

// titles counts the lines with text above a header that ends after skip lines.
func (h *head) titles(skip int) int {
	n := 0
	for _, line := range h.lines[:max(skip-1, 0)] {
		if line != "" {
			n++
		}
	}
	return n
}

// split sends each chunk of the file, less its first skip lines, to both channels, and closes them.
func (f *file) split(ctx context.Context, skip int, todo, ordered chan<- *chunk) {
	defer close(todo)
	defer close(ordered)
	var partial []byte
	for more := true; more; {
		c, _ := chunks.Get().(*chunk)
		c.fill(f, partial)
		end := len(c.text)
		if !c.last {
			end = bytes.LastIndexByte(c.text, '\n') + 1
		}
		partial, c.text = append(partial[:0], c.text[end:]...), c.text[:end]
		for ; skip > 0 && len(c.text) > 0; skip-- {
			_, below, _ := bytes.Cut(c.text, []byte("\n"))
			c.text = append(c.text[:0], below...)
		}
		more = !c.last && c.err == nil
		select {
		case ordered <- c:
			todo <- c
		case <-ctx.Done():
			return
		}
	}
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
	e := new(entry)
	for text != "" {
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
		if line, rest = cutByte(rest, '\n'); !strings.Contains(line, `"`) {
			continue
		}
		*e = entry{}
		record := trimLine(strings.TrimSuffix(text[:len(text)-len(rest)], "\n"))
		if v = p.parse(record, e); v == request || v == blank {
			return v, rest, spanned, true
		} else if v != openQuote {
			break
		}
	}
	return openQuote, afterFirst, 0, true
}
