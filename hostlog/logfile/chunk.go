package logfile

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

const maxRecordLines = 100 // that a quoted value may span

// chunkSize lets a chunk and its batch stay in one core's cache. Tests make it tiny.
var chunkSize = 128 << 10

// A chunk is a run of whole lines, and what a parser made of them.
type chunk struct {
	text []byte
	last bool // the file ends here
	err  error

	plain plainRows
	batch
	before         format.Parser // the one in force at its start
	after          state
	repeatsEarlier bool   // it starts by repeating a line of the chunk before
	rest           string // the start of a record that goes on in the next chunk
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
	if f.head.OldMac {
		copy(c.text, bytes.ReplaceAll(c.text, []byte("\r"), []byte("\n")))
	}
	if len(c.text) > format.MaxLine && bytes.IndexByte(c.text[:format.MaxLine+1], '\n') < 0 {
		c.text, c.err = c.text[:0], errLongLine
	}
}

// A state is what the reading of a line depends on, of all the lines before it.
type state struct {
	parser format.Parser
	last   string // the latest message, which a syslog daemon may say was repeated
}

// parse fills the chunk's batch from text.
func (c *chunk) parse(f *file, s state, text string) {
	c.reset(f)
	c.before, c.rest, c.repeatsEarlier = s.parser, "", false
	if table, ok := s.parser.(*format.Table); ok {
		c.plain.reset(text, table.Separator)
	}
	c.unended = text[strings.LastIndexByte(text, '\n')+1:]
	e := f.layout.NewEntry()
	for text != "" {
		if table, ok := s.parser.(*format.Table); ok {
			if text = c.plain.add(&c.batch, table, text); text == "" {
				break
			}
		}
		line, rest := format.CutLine(text)
		v, spanned := format.Blank, 0
		if line = format.TrimLine(line); line != "" {
			v = c.parseLine(&s, line, e)
		}
		if v == format.OpenQuote {
			var whole bool
			if v, rest, spanned, whole = parseSpanning(s.parser, text, e); !whole && !c.last {
				c.rest = text
				break
			}
		}
		c.lines++
		v = c.add(e, v)
		if h, ok := s.parser.(format.Headed); v.Unreadable() && ok {
			if next := h.Header(line); next != nil {
				s.parser, v = next, format.Blank
			}
		}
		c.note(v)
		c.lines += spanned
		text = rest
	}
	c.flush()
	c.after = s
}

func (c *chunk) parseLine(s *state, line string, e *format.Entry) format.Outcome {
	e.Reset()
	v, times := s.parser.Parse(line, e), 0
	if v != format.Request {
		times = format.RepeatsLast(line)
	}
	if times == 0 {
		s.last = line
		return v
	} else if s.last == "" {
		c.repeatsEarlier = true
		return v
	}
	e.Reset()
	if v = s.parser.Parse(s.last, e); v.Unreadable() {
		return format.OtherProgram
	}
	e.Repeats = times - 1
	return v
}

// parseSpanning reads the record at the start of text, whose first line ends inside quotes. It returns the text after
// it and its further lines. If the quotes don't close properly, the record is that first line alone.
// whole is false if text ran out before that was clear.
func parseSpanning(p format.Parser, text string, e *format.Entry) (v format.Outcome, rest string, spanned int, whole bool) {
	_, afterFirst := format.CutLine(text)
	rest = afterFirst
	for spanned = 1; spanned < maxRecordLines && len(text)-len(rest) <= format.MaxLine; spanned++ {
		if rest == "" {
			return format.OpenQuote, afterFirst, 0, false
		}
		var line string
		if line, rest = format.CutLine(rest); !strings.Contains(line, `"`) {
			continue // the quotes are still open
		}
		e.Reset()
		record := format.TrimLine(strings.TrimSuffix(text[:len(text)-len(rest)], "\n"))
		// A line break in one of these means two stray quotes, with rows between them.
		if v = p.Parse(record, e); (v == format.Request || v == format.Reply) &&
			!strings.Contains(e.Time+e.Date+e.User+e.Client+e.Host, "\n") {
			return v, rest, spanned, true
		} else if v != format.OpenQuote {
			break
		}
	}
	return format.OpenQuote, afterFirst, 0, true
}
