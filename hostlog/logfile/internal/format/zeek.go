package format

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
)

// Zeek's logs of DNS, HTTP and TLS.
var (
	Zeek     = Text("zeek", openZeek)
	ZeekJSON = Text("zeek-json", openZeekJSON)
)

// zeekHosts are the columns that hold the host in dns.log, http.log and ssl.log. The user is always id.orig_h:
// http.log's username may be a login to any web site.
var zeekHosts = []string{"query", "host", "server_name"}

var errOtherZeekLog = errors.New("this Zeek log names no hosts; use dns.log, http.log or ssl.log")

// A zeekParser reads Zeek's tab-separated logs.
type zeekParser struct {
	Columns
	options      *Options
	width        int // 0 until a #fields line
	separator    byte
	unset, empty string
}

func openZeek(h *Head, o *Options) (Layout, error) {
	start := &zeekParser{options: o, separator: '\t', unset: "-", empty: "(empty)"}
	p, fields := start, false
	for _, line := range h.Lines {
		if next, ok := p.Header(line).(*zeekParser); ok {
			if p = next; p.width > 0 && p.at[schema.Host] >= 0 {
				return Layout{Parser: start, Columns: p.Columns, score: headerScore}, nil
			}
			fields = fields || p.width > 0
		}
	}
	if fields {
		return Layout{score: headerScore}, errOtherZeekLog
	}
	return Layout{}, errors.New("found no #fields line; keep the lines that start with # when you cut a Zeek log")
}

func (p *zeekParser) Header(line string) Parser {
	if !strings.HasPrefix(line, "#") {
		return nil
	}
	p = new(*p)
	if separator, ok := strings.CutPrefix(line, "#separator "); ok && separator != "" {
		p.separator = zeekUnescape(separator)[0]
		return p
	}
	switch directive, value := cutByte(strings.Clone(line), p.separator); directive {
	case "#unset_field":
		p.unset = value
	case "#empty_field":
		p.empty = value
	case "#fields":
		names := strings.Split(value, string(rune(p.separator)))
		p.width, p.Columns = len(names), fixedColumns(names, zeekRoles(names), p.options)
	}
	return p
}

func zeekRoles(names []string) schema.Layout {
	at := schema.None()
	if at[schema.Time], at[schema.User] = slices.Index(names, "ts"), slices.Index(names, "id.orig_h"); at[schema.User] >= 0 {
		at[schema.Host] = slices.IndexFunc(names, func(name string) bool { return slices.Contains(zeekHosts, name) })
	}
	return at
}

func (p *zeekParser) Parse(line string, e *Entry) Outcome {
	switch {
	case line[0] == '#' || p.width == 0:
		return BadLine // which has header look at it
	case p.at[schema.Host] < 0:
		return OtherMessage
	case strings.Count(line, string(rune(p.separator))) != p.width-1:
		return BadLine
	}
	p.begin(e)
	for column := range p.slots {
		var value string
		if value, line = cutByte(line, p.separator); value != p.unset && value != p.empty {
			p.set(e, column, value)
		}
	}
	e.Host = zeekUnescape(e.Host)
	return Request
}

// zeekUnescape decodes each \xNN.
func zeekUnescape(s string) string {
	if strings.IndexByte(s, '\\') < 0 {
		return s
	}
	var plain []byte
	for i := 0; i < len(s); i++ {
		c := s[i]
		if strings.HasPrefix(s[i:], `\x`) && i+4 <= len(s) {
			if n, err := strconv.ParseUint(s[i+2:i+4], 16, 8); err == nil {
				c, i = byte(n), i+3
			}
		}
		plain = append(plain, c)
	}
	return string(plain)
}

// openZeekJSON opens Zeek's JSON, where one file may mix several kinds of log.
func openZeekJSON(h *Head, o *Options) (Layout, error) {
	return openKnownJSON(h, o, []string{"ts", "id.orig_h"}, knownKeys{schema.Time: {"ts"}, schema.User: {"id.orig_h"}, schema.Host: zeekHosts})
}
