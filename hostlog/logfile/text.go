package logfile

import (
	"context"
	"fmt"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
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
	score := 0
	for _, line := range h.lines {
		if line == "" {
			continue
		}
		switch l.parser.parse(line, &entry{}) {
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
	// A column named "host" may hold the few machines that logged. Then another one names many more.
	for _, rival := range l.at.Rivals(l.names, f.options.Columns) {
		options := *f.options
		options.Columns.Host = rival
		if other, err := open(f.head, &options); err == nil && other.hostsIn(f.head) >= 2*max(l.hostsIn(f.head), 1) {
			l = other
		}
	}
	f.noteColumns(l.names, l.at)
	return f.readLines(l)
}

// hostsIn counts the distinct domain names and addresses that l finds at the start of a file.
func (l layout) hostsIn(h *head) int {
	hosts := map[string]bool{}
	for _, line := range h.lines[min(l.skip, len(h.lines)):] {
		var e entry
		if line != "" && l.parser.parse(line, &e) == request {
			if host := hostlog.NormalizeHost(e.host); strings.Contains(host, ".") && !strings.ContainsAny(host, " =&%") {
				hosts[host] = true
			}
		}
	}
	return len(hosts)
}

// lineFormat returns the format whose lines all speak for themselves.
func lineFormat(parse func(string, *entry) verdict) textFormat {
	p := &lineParser{parse}
	return func(*head, *Options) (layout, error) { return layout{parser: p}, nil }
}

type lineParser struct{ parseLine func(string, *entry) verdict }

func (p *lineParser) parse(line string, e *entry) verdict { return p.parseLine(line, e) }

// nextField returns the first word of s, and what follows the space after it.
func nextField(s string) (field, rest string) {
	for s != "" && s[0] == ' ' {
		s = s[1:]
	}
	return cutByte(s, ' ')
}

// cutByte returns what stands before and after the first c, or all of s and nothing.
func cutByte(s string, c byte) (before, after string) {
	if i := strings.IndexByte(s, c); i >= 0 {
		return s[:i], s[i+1:]
	}
	return s, ""
}

// trimLine drops a carriage return, and the padding that editors and crashes leave around a line.
func trimLine(line string) string {
	for line != "" && (line[len(line)-1] == '\r' || line[len(line)-1] == ' ' || line[len(line)-1] == 0) {
		line = line[:len(line)-1]
	}
	for line != "" && (line[0] == ' ' || line[0] == 0) {
		line = line[1:]
	}
	return line
}
