package logfile

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
)

// zeekHosts are the columns that hold the host in dns.log, http.log and ssl.log. The user is always id.orig_h:
// http.log's username may be a login to any web site.
var zeekHosts = []string{"query", "host", "server_name"}

var errOtherZeekLog = errors.New("this Zeek log names no hosts; use dns.log, http.log or ssl.log")

// A zeekParser reads Zeek's tab-separated logs.
type zeekParser struct {
	at           schema.Layout
	width        int // 0 until a #fields line
	separator    byte
	unset, empty string
}

func openZeek(h *head, _ *Options) (layout, error) {
	start := &zeekParser{separator: '\t', unset: "-", empty: "(empty)"}
	p, fields := start, false
	for _, line := range h.lines {
		if next, ok := p.header(line).(*zeekParser); ok {
			if p = next; p.width > 0 && p.at[schema.Host] >= 0 {
				return layout{parser: start, score: headerScore}, nil
			}
			fields = fields || p.width > 0
		}
	}
	if fields {
		return layout{score: headerScore}, errOtherZeekLog
	}
	return layout{}, errors.New("found no #fields line; keep the lines that start with # when you cut a Zeek log")
}

func (p *zeekParser) header(line string) parser {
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
		p.width = len(names)
		p.at = schema.Layout{schema.Time: slices.Index(names, "ts"), schema.Date: -1, schema.User: -1,
			schema.Client: slices.Index(names, "id.orig_h"), schema.Host: -1}
		if p.at[schema.Client] >= 0 {
			p.at[schema.Host] = slices.IndexFunc(names, func(name string) bool { return slices.Contains(zeekHosts, name) })
		}
	}
	return p
}

func (p *zeekParser) parse(line string, e *entry) verdict {
	switch {
	case line[0] == '#' || p.width == 0:
		return badLine // which has header look at it
	case p.at[schema.Host] < 0:
		return otherMessage
	case strings.Count(line, string(rune(p.separator))) != p.width-1:
		return badLine
	}
	for column := range slices.Max(p.at[:]) + 1 {
		var value string
		if value, line = cutByte(line, p.separator); value != p.unset && value != p.empty {
			e.set(&p.at, column, value)
		}
	}
	e.host = zeekUnescape(e.host)
	return request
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
func openZeekJSON(h *head, options *Options) (layout, error) {
	p := &jsonParser{keys: []jsonKey{{"ts", schema.Time}, {"id.orig_h", schema.Client}}}
	for _, name := range zeekHosts {
		p.keys = append(p.keys, jsonKey{name, schema.Host})
	}
	return openJSONWith(h, options, p, "ts", "id.orig_h")
}
