package logfile

import (
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
)

// parseUnbound reads Unbound's log. Replies differ from queries only in having more fields, or by their tag:
//
//	[EPOCH] unbound[PID:THREAD] info: CLIENT NAME. TYPE CLASS
func parseUnbound(line string, e *entry) verdict {
	_, message, ok := strings.Cut(line, " info: ")
	if !ok {
		_, message, ok = strings.Cut(line, " query: ")
	}
	if !ok || strings.Count(message, " ") != 3 {
		return notARequest(line, "unbound")
	}
	e.client, message = nextField(message)
	name, _ := nextField(message)
	// Lines such as "resolving NAME. A IN" have four fields too.
	if e.host, ok = strings.CutSuffix(name, "."); !ok || e.client == "resolving" || !hostlog.IsAddress(e.client) {
		return notARequest(line, "unbound")
	}
	e.time, _ = leadingTime(line)
	return request
}
