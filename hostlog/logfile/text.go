package logfile

import (
	"context"
	"fmt"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
)

// A parser finds the fields of a line. Parsers never change, and are shared between goroutines.
type parser interface {
	// parse fills in e if the line is a request. The line is not blank, and valid only until e has been used.
	parse(line string, e *entry) verdict
}

// A headed parser belongs to a format whose lines can change the layout of those that follow.
type headed interface {
	// header returns the parser for what follows the line, or nil if it is no header.
	header(line string) parser
}

// A layout is what a format learns from the start of a file.
type layout struct {
	parser parser
	skip   int      // lines above the first record
	names  []string // of the columns, if there was a choice among them
	at     schema.Layout
	score  int // the evidence in the header, if any
}

// A textFormat has a record on each line. It returns an error for a file that it cannot read,
// with a score if the file is in this format all the same.
type textFormat func(h *head, options *Options) (layout, error)

func (open textFormat) match(h *head, options *Options) (int, error) {
	l, err := open(h, options)
	if err != nil || l.score > 0 {
		return l.score, err
	}
	score, e := 0, new(entry)
	for _, line := range h.lines {
		if line == "" {
			continue
		}
		switch *e = (entry{}); l.parser.parse(line, e) {
		case request, pathOnly, challenge, hidden:
			score += requestScore
		case otherMessage:
			score += hintScore
		default:
		}
		if score >= sampleSize*requestScore {
			break
		}
	}
	return score, nil
}

func (open textFormat) read(_ context.Context, f *file) error {
	l, err := open(f.head, f.options)
	if err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	host, err := f.chooseHost(l.names, l.at, func(column int) ([]string, error) { return open.sample(f, l.names[column]), nil })
	if err != nil {
		return err
	}
	if host != l.at[schema.Host] {
		if l, err = open(f.head, withHost(f.options, l.names[host])); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	if l.names != nil {
		f.columns = appendNew(f.columns, l.at.Describe(l.names))
	}
	return f.readLines(l)
}

// sample returns the first values of a column that could be the host.
func (open textFormat) sample(f *file, column string) (values []string) {
	l, err := open(f.head, withHost(f.options, column))
	if err != nil {
		return nil
	}
	for _, line := range f.head.lines[min(l.skip, len(f.head.lines)):] {
		var e entry
		if line != "" && len(values) < schema.SampleRows && l.parser.parse(line, &e) == request {
			values = append(values, e.host)
		}
	}
	return values
}

func withHost(options *Options, column string) *Options {
	options = new(*options)
	options.Columns.Host = column
	return options
}

// lineFormat returns the format whose lines all speak for themselves.
func lineFormat(parse parseFunc) textFormat {
	return func(h *head, _ *Options) (layout, error) { return layout{parser: &lineParser{parse, h.inJSON}}, nil }
}

type parseFunc func(line string, e *entry) verdict

type lineParser struct {
	parseLine parseFunc
	inJSON    bool
}

func (p *lineParser) parse(line string, e *entry) verdict {
	if p.inJSON {
		if line = lineFromJSON(line); line == "" {
			return badLine
		}
	}
	if len(line) < 20 { // too short for a time and a message, which makes quick work of a file of numbers
		return unknownLine(line)
	}
	return p.parseLine(line, e)
}
