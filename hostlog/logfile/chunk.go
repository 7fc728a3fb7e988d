package logfile

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"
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
