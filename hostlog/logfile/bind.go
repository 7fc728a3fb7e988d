package logfile

import "strings"

// parseBIND reads BIND 9's query log, where most parts depend on the version or on an option:
//
//	TIME [queries:] [info:] client [@0xHEX] CLIENT#PORT[/key KEY] [(NAME)]: [view VIEW:] query: NAME CLASS TYPE ...
func parseBIND(line string, e *entry) verdict {
	prefix, query, ok := strings.Cut(line, ": query: ")
	if !ok {
		return notARequest(line, "client ")
	}
	port := strings.IndexByte(prefix, '#')
	if port < 0 || !strings.Contains(prefix[:port], "client ") {
		return notARequest(line, "client ")
	}
	if e.host, query = nextField(query); query == "" {
		return badLine
	}
	e.client = prefix[strings.LastIndexByte(prefix[:port], ' ')+1 : port]
	e.time, _ = leadingTime(line)
	return request
}
