package server

import (
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

// Privoxy is Privoxy's debug log.
var Privoxy = format.Text("privoxy", openPrivoxy)

// openPrivoxy opens a Privoxy log. With debug levels 1 and 512 both on, each request is there twice,
// and the lines in the common log format are read, since they name the client.
func openPrivoxy(h *format.Head, o *format.Options) (format.Layout, error) {
	l := lineLayout(h, o, enveloped(parseCommon), commonFields)
	e := l.NewEntry()
	if !slices.ContainsFunc(h.Lines, func(line string) bool { return l.Parser.Parse(line, e) == format.Request }) {
		l = lineLayout(h, o, enveloped(parsePrivoxy), nil)
	}
	l.PathNamesUser = true
	return l, nil
}

// parsePrivoxy reads the lines of debug level 1, which name no client:
//
//	yyyy-mm-dd hh:mm:ss.mmm THREAD Request: HOST[:PORT]/PATH
func parsePrivoxy(line string, e *format.Entry) format.Outcome {
	when, tag, message, ok := cutPrivoxy(line)
	switch {
	case !ok && parseCommon(line, e) == format.Request:
		return format.OtherMessage
	case !ok:
		return format.BadLine
	case tag != "Request":
		return format.OtherMessage
	}
	e.Time, e.Anonymous = when, true
	if e.Host, _ = nextField(message); strings.IndexByte(e.Host, '/') < 0 {
		return format.BadLine // cut off, perhaps in the host
	}
	return format.Request
}

// cutPrivoxy splits a debug line, whose thread is a hexadecimal number.
func cutPrivoxy(line string) (when, tag, message string, ok bool) {
	when, rest := leadingTime(line)
	thread, rest := nextField(rest)
	tag, message, ok = strings.Cut(rest, ": ")
	isHex := func(r rune) bool { return r >= '0' && r <= '9' || r >= 'a' && r <= 'f' }
	return when, tag, message, ok && when != "" && len(thread) >= 8 && strings.TrimLeftFunc(thread, isHex) == ""
}
