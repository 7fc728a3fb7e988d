package server

import (
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

// Squid is Squid's native log.
var Squid = lineFormat("squid", enveloped(parseSquid), "method", "status", "bytes", "result")

// parseSquid reads Squid's native format, whose TIME is EPOCH.mmm or, with %tl or %tg, a readable one:
//
//	TIME ELAPSED CLIENT RESULT/STATUS BYTES METHOD URL USER HIERARCHY/PEER TYPE
func parseSquid(line string, e *format.Entry) format.Outcome {
	if strings.IndexByte(line, '/') < 0 { // which makes quick work of most other formats
		return format.BadLine
	}
	var elapsed, result, status string
	when, rest := nextField(line)
	words := 1
	for ; ; words++ {
		afterTime := rest
		elapsed, rest = nextField(rest)
		e.Client, rest = nextField(rest)
		result, rest = nextField(rest)
		if result, status = cutByte(result, '/'); len(status) == 3 && isDigit(status[0]) && result != "" && !isDigit(result[0]) {
			break
		} else if words == 6 || rest == "" {
			return format.BadLine
		}
		_, rest = nextField(afterTime)
		when = strings.TrimSpace(line[:len(line)-len(rest)])
	}
	if e.Time = when; words > 1 || !isDigit(when[0]) {
		if e.Time = readableTime(when); e.Time == "" || !isDigits(elapsed) {
			return format.BadLine
		}
	}
	size, rest := nextField(rest)
	method, rest := nextField(rest)
	if e.WantsExtra() {
		e.Extra[0], e.Extra[1], e.Extra[2], e.Extra[3] = method, status, size, result
	}
	e.Host, rest = nextField(rest)
	if e.User = squidLogin(rest); e.User == "" {
		return format.BadLine
	}
	return e.ByProxy(status)
}

// readableTime returns the time that some words spell, or "" if they hold an envelope too.
func readableTime(words string) string {
	words = strings.Trim(words, "[]")
	last := words[strings.LastIndexByte(words, ' ')+1:]
	whole, _ := cutByte(last, '.')
	switch colons := strings.Count(words, ":"); {
	case colons == 0 || colons > 3 || len(whole) > 8 && isDigits(whole) || strings.Contains(words, ": "):
		return ""
	case strings.HasPrefix(last, "+") || strings.HasPrefix(last, "-"): // %tl.%03tu puts the milliseconds after the zone
		return strings.TrimSuffix(words, last[len(whole):])
	}
	return words
}

// squidLogin returns all before HIERARCHY/PEER, since Squid leaves the spaces in a login as they are.
func squidLogin(s string) string {
	login, rest := nextField(s)
	if strings.HasPrefix(rest, "HIER_") {
		return login
	}
	for rest != "" {
		word, after := nextField(rest)
		if slash := strings.IndexByte(word, '/'); slash > 0 && (word[0] == '-' || word[0]-'A' < 26 && word[slash-1]-'A' < 26) {
			return login
		} else if word == "-" { // the spaces were the URL's
			login = word
		} else {
			login = strings.TrimSpace(s[:len(s)-len(after)])
		}
		rest = after
	}
	return ""
}
