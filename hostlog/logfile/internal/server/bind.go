package server

import (
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

// BIND is BIND's query log.
var BIND = lineFormat("bind", parseBIND, "type")

// parseBIND reads BIND 9's query log, where most parts depend on the version or on an option:
//
//	TIME [queries:] [info:] client [@0xHEX] CLIENT#PORT[/key KEY] [(NAME)]: [view VIEW:] query: NAME CLASS TYPE ...
func parseBIND(line string, e *format.Entry) format.Outcome {
	prefix, query, ok := strings.Cut(line, ": query: ")
	if !ok {
		return notARequest(line, "client ")
	}
	port := strings.IndexByte(prefix, '#')
	if port < 0 || !strings.Contains(prefix[:port], "client ") {
		return notARequest(line, "client ")
	}
	if e.Host, query = nextField(query); query == "" {
		return format.BadLine
	}
	e.Client = prefix[strings.LastIndexByte(prefix[:port], ' ')+1 : port]
	if e.WantsExtra() {
		_, query = nextField(query)
		e.Extra[0], _ = nextField(query)
	}
	e.Time, _ = leadingTime(line)
	return format.Request
}
