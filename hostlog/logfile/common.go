package logfile

import "strings"

// parseCommon reads the common and combined log formats, as Squid, Privoxy and other proxies write them:
//
//	CLIENT IDENT USER [dd/Mon/yyyy:hh:mm:ss +zzzz] "METHOD URL HTTP/x.y" STATUS ...
func parseCommon(line string, e *entry) verdict {
	who, rest, _ := strings.Cut(line, " [")
	when, rest, ok := strings.Cut(rest, `] "`)
	if !ok || when == "" || !isDigit(when[0]) {
		if _, _, _, ok := cutPrivoxy(line); ok {
			return otherProgram // Privoxy mixes its debug lines in, and they repeat these requests
		}
		return badLine
	}
	asked, rest, ok := strings.Cut(rest, `" `)
	if !ok {
		return badLine
	}
	method, target := nextField(asked)
	if target == "" || strings.ToUpper(method) != method {
		return otherMessage // a phrase such as "Invalid request"
	}
	e.client, who = nextField(who)
	ident, user := nextField(who)
	e.time, e.user = when, user
	e.host, _ = nextField(target)
	status, _ := nextField(rest)
	v := proxyVerdict(e, status)
	// A login may hold spaces. Other words in front of the time, or a file's name, belong to an envelope.
	if v != pathOnly && (ident != "-" && strings.Contains(user, " ") || !isDigit(line[0]) && withoutLabel(line) != line) {
		return badLine
	}
	return v
}
