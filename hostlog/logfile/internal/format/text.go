package format

import (
	"context"
	"fmt"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
)

// A Parser finds the fields of a line. Parsers never change, and are shared between goroutines.
type Parser interface {
	// Parse fills in e if the line is a request or a reply. The line is not blank, and valid only until e has been used.
	Parse(line string, e *Entry) Outcome
}

// A Headed parser belongs to a format whose lines can change the layout of those that follow.
type Headed interface {
	// Header returns the parser for what follows the line, or nil if it is no header.
	Header(line string) Parser
}

// A Layout is what a text format learns from the start of a file.
type Layout struct {
	Columns
	Parser     Parser
	Skip       int  // lines above the first record
	HasQueries bool // the file does not start with replies alone

	score int // the evidence in the header, if any
}

// An opener looks at the start of a file. It returns an error for one that it cannot read,
// with a score if the file is in its format all the same.
type opener func(*Head, *Options) (Layout, error)

// textFormat returns a format with a record on each line.
func textFormat(name string, open opener) Format { return Format{name, open.match, open.read} }

func (open opener) match(h *Head, o *Options) (int, error) {
	l, err := open(h, o)
	if err != nil || l.score > 0 {
		return l.score, err
	}
	score := 0
	for v := range h.parse(l, l.NewEntry()) {
		switch v {
		case Request, Reply, PathOnly, Challenge, Hidden, Nameless:
			score += requestScore
		case OtherMessage, OwnLookup:
			score += hintScore
		default:
		}
		if score >= sampleSize*requestScore {
			break
		}
	}
	return score, nil
}

func (open opener) read(_ context.Context, f *File, sink Sink) error {
	l, err := open(f.Head, f.Options)
	if err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	o, err := f.settle(l.Columns, func(o *Options, take func(*Entry)) error { return open.sample(f.Head, o, take) })
	if err != nil {
		return err
	}
	if o.Columns != f.Options.Columns {
		if l, err = open(f.Head, o); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	for v := range f.Head.parse(l, l.NewEntry()) {
		if l.HasQueries = v == Request; l.HasQueries {
			break
		}
	}
	return sink.Lines(l)
}

func (open opener) sample(h *Head, o *Options, take func(*Entry)) error {
	l, err := open(h, o)
	if err != nil {
		return err
	}
	e, rows := l.NewEntry(), 0
	for v := range h.parse(l, e) {
		if (v == Request || v == Reply) && rows < schema.SampleRows {
			take(e)
			rows++
		}
	}
	return nil
}

type parseFunc func(line string, e *Entry) Outcome

// lineFormat returns a format whose lines all speak for themselves. parse puts the named fields in Entry.Extra.
func lineFormat(name string, parse parseFunc, fields ...string) Format {
	return textFormat(name, func(h *Head, o *Options) (Layout, error) { return lineLayout(h, o, parse, fields), nil })
}

func lineLayout(h *Head, o *Options, parse parseFunc, fields []string) Layout {
	return Layout{Parser: &lineParser{parse, h.inJSON}, Columns: fieldColumns(fields, o)}
}

type lineParser struct {
	parse  parseFunc
	inJSON bool
}

func (p *lineParser) Parse(line string, e *Entry) Outcome {
	if p.inJSON {
		if line = lineFromJSON(line); line == "" {
			return BadLine
		}
	}
	if len(line) < 20 { // too short for a time and a message, which makes quick work of a file of numbers
		return unknownLine(line)
	} else if line[len(line)-1] != ']' {
		return p.parse(line, e)
	}
	line, times := unfold(line)
	if times > maxRepeats {
		return BadLine
	}
	v := p.parse(line, e)
	e.Repeats = max(times-1, 0)
	return v
}
