package logfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
)

// A format is one way of writing a log down.
type format interface {
	// match says how much the start of a file looks like this format, from 0 for not at all.
	// A file that looks like it but cannot be read gets an error as well.
	match(head *head, options *Options) (score int, err error)
	// read passes the file's records to it in batches.
	read(ctx context.Context, f *file) error
}

type namedFormat struct {
	name string
	format
}

// formats are tried in this order. The first that is certain wins, or else the first of the best.
var formats = []namedFormat{
	{"parquet", parquetFormat{}},
	{"pihole", piholeFormat{}},
	{"zeek", textFormat(openZeek)},
	{"zeek-json", textFormat(openZeekJSON)},
	{"adguard", textFormat(openAdGuard)},
	{"jsonl", textFormat(openJSONLines)},
	{"csv", tableFormat(",;|")},
	{"tsv", tableFormat("\t")},
	{"squid", lineFormat(parseSquid)},
	{"common", lineFormat(parseCommon)},
	{"privoxy", textFormat(openPrivoxy)},
	{"dnsmasq", lineFormat(parseDnsmasq)},
	{"bind", lineFormat(parseBIND)},
	{"unbound", lineFormat(parseUnbound)},
}

// Formats lists the names that Options.Format takes.
func Formats() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	slices.Sort(names)
	return names
}

// A head is the start of a file.
type head struct {
	text   string
	lines  []string // without their ends
	oldMac bool     // lines end in a carriage return alone
}

func newHead(start []byte) *head {
	h := &head{text: string(start)}
	end := "\n"
	if h.oldMac = !strings.Contains(h.text, "\n") && strings.Count(h.text, "\r") > 0; h.oldMac {
		end = "\r"
	}
	for line := range strings.SplitSeq(h.text, end) {
		h.lines = append(h.lines, trimLine(line))
	}
	return h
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

// notALog marks the error of a file that may be skipped if it was only found in a folder or an archive.
type notALog struct{ error } //nolint:errname // reads as a statement where it is used

var errUnknownFormat = errors.New("not in a known log format; a table needs a header that names its time, user and host, " +
	"or else try --format")

// recognize returns the format of the file that starts with h.
func recognize(h *head, options *Options) (namedFormat, error) {
	if options.Format != "" {
		i := slices.IndexFunc(formats, func(f namedFormat) bool { return f.name == options.Format })
		if i < 0 {
			return namedFormat{}, fmt.Errorf("unknown format %q; use one of %s", options.Format, strings.Join(Formats(), ", "))
		}
		_, err := formats[i].match(h, options)
		return formats[i], err
	}
	best, bestScore, bestErr := namedFormat{}, 0, errUnknownFormat
	for _, f := range formats {
		if score, err := f.match(h, options); score > bestScore {
			best, bestScore, bestErr = f, score, err
		}
		if bestScore >= sampleSize*requestScore {
			break
		}
	}
	// A stray word, such as "client" in a README, does not make a log.
	if bestErr == nil && bestScore < requestScore && bestScore*2 < len(h.lines)-1 {
		return best, errUnknownFormat
	}
	return best, bestErr
}

// An entry is a request as a file spells it.
type entry struct {
	time, date   string // date is set where the day has a column of its own
	user, client string // client stands in if there is no user
	host         string
	anonymous    bool // the format names no user, so the file is one
}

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

// A textFormat has a record on each line. It returns no parser and no score for a file of another format.
type textFormat func(h *head, options *Options) (layout, error)

// Scores. A line that holds a request outweighs any number of other messages, and a header outweighs any lines.
const (
	hintScore    = 1
	requestScore = 1 << 16
	headerScore  = 1 << 29
	magicScore   = 1 << 30
	sampleSize   = 20 // requests that settle a format
)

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
	f.noteColumns(l.names, l.at)
	return f.readLines(l)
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
