package server

import (
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

// Unbound is Unbound's log.
var Unbound = lineFormat("unbound", parseUnbound, "type")

// parseUnbound reads Unbound's log. Replies differ from queries only in having more fields, or by their tag:
//
//	[EPOCH] unbound[PID:THREAD] info: CLIENT NAME. TYPE CLASS [RCODE SECONDS CACHED BYTES]
func parseUnbound(line string, e *format.Entry) format.Outcome {
	_, message, ok := strings.Cut(line, " info: ")
	if !ok {
		_, message, ok = strings.Cut(line, " query: ")
	}
	if !ok {
		_, message, ok = strings.Cut(line, " reply: ")
	}
	spaces := strings.Count(message, " ")
	if !ok || spaces != 3 && spaces < 7 {
		return notARequest(line, "unbound")
	}
	e.Client, message = nextField(message)
	name, message := nextField(message)
	// Lines such as "resolving NAME. A IN" have four fields too.
	if e.Host, ok = strings.CutSuffix(name, "."); !ok || !looksLikeAddress(e.Client) {
		return notARequest(line, "unbound")
	}
	if e.WantsExtra() {
		e.Extra[0], _ = nextField(message)
	}
	if e.Time, _ = leadingTime(line); spaces > 3 {
		return format.Reply
	}
	return format.Request
}

// looksLikeAddress tells an address from the words that start Unbound's other messages.
func looksLikeAddress(s string) bool {
	return len(s) > 1 && (isDigit(s[0]) && strings.IndexByte(s, '.') > 0 || strings.Count(s, ":") > 1)
}
