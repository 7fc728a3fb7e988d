package logfile

import (
	"slices"
	"strings"
)

// openPrivoxy opens a Privoxy log. With debug levels 1 and 512 both on, each request is there twice,
// and the lines in the common log format are read, since they name the client.
func openPrivoxy(h *head, _ *Options) (layout, error) {
	p, unused := &lineParser{enveloped(parseCommon), h.inJSON}, new(entry)
	if !slices.ContainsFunc(h.lines, func(line string) bool { return p.parse(line, unused) == request }) {
		p.parseLine = enveloped(parsePrivoxy)
	}
	return layout{parser: p}, nil
}

// parsePrivoxy reads the lines of debug level 1, which name no client:
//
//	yyyy-mm-dd hh:mm:ss.mmm THREAD Request: HOST[:PORT]/PATH
func parsePrivoxy(line string, e *entry) verdict {
	when, tag, message, ok := cutPrivoxy(line)
	switch {
	case !ok && parseCommon(line, &entry{}) == request:
		return otherMessage
	case !ok:
		return badLine
	case tag != "Request":
		return otherMessage
	}
	e.time, e.anonymous = when, true
	if e.host, _ = nextField(message); strings.IndexByte(e.host, '/') < 0 {
		return badLine // cut off, perhaps in the host
	}
	return request
}

// cutPrivoxy splits a debug line, whose thread is a hexadecimal number.
func cutPrivoxy(line string) (when, tag, message string, ok bool) {
	when, rest := leadingTime(line)
	thread, rest := nextField(rest)
	tag, message, ok = strings.Cut(rest, ": ")
	isHex := func(r rune) bool { return r >= '0' && r <= '9' || r >= 'a' && r <= 'f' }
	return when, tag, message, ok && when != "" && len(thread) >= 8 && strings.TrimLeftFunc(thread, isHex) == ""
}
