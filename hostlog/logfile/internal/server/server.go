// Package server holds the formats that proxies and resolvers have of their own, one to a file.
package server

import (
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

type parseFunc func(line string, e *format.Entry) format.Outcome

// lineFormat returns a format whose lines all speak for themselves. parse puts the named fields in Entry.Extra.
func lineFormat(name string, parse parseFunc, fields ...string) format.Format {
	return format.Text(name, func(h *format.Head, o *format.Options) (format.Layout, error) {
		return lineLayout(h, o, parse, fields), nil
	})
}

func lineLayout(h *format.Head, o *format.Options, parse parseFunc, fields []string) format.Layout {
	return format.Layout{Parser: &lineParser{parse, h.InJSON}, Columns: format.FieldColumns(fields, o)}
}

type lineParser struct {
	parse  parseFunc
	inJSON bool
}

func (p *lineParser) Parse(line string, e *format.Entry) format.Outcome {
	if p.inJSON {
		if line = format.LineFromJSON(line); line == "" {
			return format.BadLine
		}
	}
	if len(line) < 20 { // too short for a time and a message, which makes quick work of a file of numbers
		return unknownLine(line)
	} else if line[len(line)-1] != ']' {
		return p.parse(line, e)
	}
	line, times := format.Unfold(line)
	if times > format.MaxRepeats {
		return format.BadLine
	}
	v := p.parse(line, e)
	e.Repeats = max(times-1, 0)
	return v
}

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

// withoutPort returns the address of ADDRESS:PORT or [ADDRESS]:PORT.
func withoutPort(s string) string {
	if i := strings.LastIndexByte(s, ':'); i > 1 && s[0] == '[' && s[i-1] == ']' {
		return s[1 : i-1]
	} else if i >= 0 && strings.IndexByte(s, ':') == i {
		return s[:i]
	}
	return s
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isDigits(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}
