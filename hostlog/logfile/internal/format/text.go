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

// Certain says that the file has a header that only this format has.
func (l *Layout) Certain() { l.score = headerScore }

// An Opener looks at the start of a file. It returns an error for one that it cannot read,
// with a score if the file is in its format all the same.
type Opener func(*Head, *Options) (Layout, error)

// Text returns a format with a record on each line.
func Text(name string, open Opener) Format { return Format{name, open.match, open.read} }

func (open Opener) match(h *Head, o *Options) (int, error) {
	l, err := open(h, o)
	if err != nil || l.score > 0 {
		return l.score, err
	}
	score := 0
	for v := range h.Parse(l, l.NewEntry()) {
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

func (open Opener) read(_ context.Context, f *File, sink Sink) error {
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
	for v := range f.Head.Parse(l, l.NewEntry()) {
		if l.HasQueries = v == Request; l.HasQueries {
			break
		}
	}
	return sink.Lines(l)
}

func (open Opener) sample(h *Head, o *Options, take func(*Entry)) error {
	l, err := open(h, o)
	if err != nil {
		return err
	}
	e, rows := l.NewEntry(), 0
	for v := range h.Parse(l, e) {
		if (v == Request || v == Reply) && rows < schema.SampleRows {
			take(e)
			rows++
		}
	}
	return nil
}
