package format

import (
	"slices"
	"strings"
)

var privoxy = textFormat("privoxy", openPrivoxy)

// openPrivoxy opens a Privoxy log. With debug levels 1 and 512 both on, each request is there twice,
// and the lines in the common log format are read, since they name the client.
func openPrivoxy(h *Head, o *Options) (Layout, error) {
	l := lineLayout(h, o, enveloped(parseCommon), commonFields)
	e := l.NewEntry()
	if !slices.ContainsFunc(h.lines, func(line string) bool { return l.Parser.Parse(line, e) == Request }) {
		l = lineLayout(h, o, enveloped(parsePrivoxy), nil)
	}
	l.PathNamesUser = true
	return l, nil
}

// parsePrivoxy reads the lines of debug level 1, which name no client:
//
//	yyyy-mm-dd hh:mm:ss.mmm THREAD Request: HOST[:PORT]/PATH
func parsePrivoxy(line string, e *Entry) Outcome {
	when, tag, message, ok := cutPrivoxy(line)
	switch {
	case !ok && parseCommon(line, e) == Request:
		return OtherMessage
	case !ok:
		return BadLine
	case tag != "Request":
		return OtherMessage
	}
	e.Time, e.Anonymous = when, true
	if e.Host, _ = nextField(message); strings.IndexByte(e.Host, '/') < 0 {
		return BadLine // cut off, perhaps in the host
	}
	return Request
}

// cutPrivoxy splits a debug line, whose thread is a hexadecimal number.
func cutPrivoxy(line string) (when, tag, message string, ok bool) {
	when, rest := leadingTime(line)
	thread, rest := nextField(rest)
	tag, message, ok = strings.Cut(rest, ": ")
	isHex := func(r rune) bool { return r >= '0' && r <= '9' || r >= 'a' && r <= 'f' }
	return when, tag, message, ok && when != "" && len(thread) >= 8 && strings.TrimLeftFunc(thread, isHex) == ""
}
