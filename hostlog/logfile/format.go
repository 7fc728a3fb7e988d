package logfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A format is one way of writing a log down.
type format interface {
	// match says how much the start of a file looks like this format, from 0 for not at all.
	// A file that looks like it but cannot be read gets an error as well.
	match(head *head, options *Options) (score int, err error)
	// read passes the file's records to it in batches.
	read(ctx context.Context, f *file) error
}

// Scores. A line that holds a request outweighs any number of other messages, and a header outweighs any lines.
const (
	hintScore    = 1
	requestScore = 1 << 16
	headerScore  = 1 << 29
	magicScore   = 1 << 30
	sampleSize   = 20 // requests that settle a format
)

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
	{"squid", lineFormat(enveloped(parseSquid))},
	{"common", lineFormat(enveloped(parseCommon))},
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
	inJSON bool     // each line is a message that a collector wrapped in JSON
	oldMac bool     // lines end in a carriage return alone
}

func newHead(start []byte) *head {
	h := &head{text: string(start)}
	end := "\n"
	if h.oldMac = !strings.Contains(h.text, "\n") && strings.Contains(h.text, "\r"); h.oldMac {
		end = "\r"
	}
	for line := range strings.SplitSeq(h.text, end) {
		h.lines = append(h.lines, trimLine(line))
	}
	h.inJSON = lineFromJSON(h.lines[0]) != ""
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
