package logfile

import "strings"

// parseSquid reads Squid's native format:
//
//	EPOCH.mmm ELAPSED CLIENT RESULT/STATUS BYTES METHOD URL USER HIERARCHY/PEER TYPE
func parseSquid(line string, e *entry) verdict {
	var fields [9]string
	for i := range fields {
		fields[i], line = nextField(line)
	}
	_, status := cutByte(fields[3], '/')
	if !isDigit(fields[0][0]) || len(status) != 3 || !isDigit(status[0]) || strings.IndexByte(fields[8], '/') < 0 {
		return badLine
	}
	e.time, e.client, e.host, e.user = fields[0], fields[2], fields[6], fields[7]
	return proxyVerdict(e, status)
}

// proxyVerdict says whether what a proxy logged is a visit. Cache hits and denied requests are.
func proxyVerdict(e *entry, status string) verdict {
	switch {
	case strings.HasPrefix(e.host, "error:"):
		return otherMessage
	case strings.HasPrefix(e.host, "/") || e.host == "*":
		return pathOnly
	case status == "407" && e.user == "-":
		return challenge
	}
	return request
}
