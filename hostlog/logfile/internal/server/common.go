package server

import (
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

// Common is the common or the combined log format.
var Common = lineFormat("common", enveloped(parseCommon), commonFields...)

var commonFields = []string{"method", "status", "bytes"}

// parseCommon reads the common and combined log formats, as Squid, Privoxy and other proxies write them:
//
//	CLIENT IDENT USER [dd/Mon/yyyy:hh:mm:ss +zzzz] "METHOD URL HTTP/x.y" STATUS ...
func parseCommon(line string, e *format.Entry) format.Outcome {
	who, rest, _ := strings.Cut(line, " [")
	when, rest, ok := strings.Cut(rest, `] "`)
	if !ok || when == "" || !isDigit(when[0]) {
		if _, _, _, ok := cutPrivoxy(line); ok {
			return format.OtherProgram // Privoxy mixes its debug lines in, and they repeat these requests
		}
		return format.BadLine
	}
	asked, rest, ok := strings.Cut(rest, `" `)
	if !ok {
		return format.BadLine
	}
	method, target := nextField(asked)
	if target == "" || strings.ToUpper(method) != method {
		return format.OtherMessage // a phrase such as "Invalid request"
	}
	e.Client, who = nextField(who)
	ident, user := nextField(who)
	e.Time, e.User = when, user
	e.Host, _ = nextField(target)
	status, rest := nextField(rest)
	if e.WantsExtra() {
		e.Extra[0], e.Extra[1] = method, status
		e.Extra[2], _ = nextField(rest)
	}
	v := e.ByProxy(status)
	// A login may hold spaces. Other words in front of the time, or a file's name, belong to an envelope.
	if v != format.PathOnly && (ident != "-" && strings.Contains(user, " ") || !isDigit(line[0]) && withoutLabel(line) != line) {
		return format.BadLine
	}
	return v
}
