package format

import (
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
)

var unbound = lineFormat("unbound", parseUnbound, "type")

// parseUnbound reads Unbound's log. Replies differ from queries only in having more fields, or by their tag:
//
//	[EPOCH] unbound[PID:THREAD] info: CLIENT NAME. TYPE CLASS [RCODE SECONDS CACHED BYTES]
func parseUnbound(line string, e *Entry) Outcome {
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
	if e.Host, ok = strings.CutSuffix(name, "."); !ok || e.Client == "resolving" || !hostlog.IsAddress(e.Client) {
		return notARequest(line, "unbound")
	}
	e.Extra[0], _ = nextField(message)
	if e.Time, _ = leadingTime(line); spaces > 3 {
		return Reply
	}
	return Request
}
