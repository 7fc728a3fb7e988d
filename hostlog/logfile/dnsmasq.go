package logfile

import "strings"

// parseDnsmasq reads the log of dnsmasq and of Pi-hole:
//
//	Mon dd hh:mm:ss [MACHINE] dnsmasq[PID]: [[UDP|TCP] SERIAL CLIENT/PORT] query[TYPE] NAME from CLIENT
func parseDnsmasq(line string, e *entry) verdict {
	// The space keeps out dnssec-query[DS], the server's own lookup. Searching for it too would be slower.
	prefix, query, ok := strings.Cut(line, "query[")
	if !ok || !strings.HasSuffix(prefix, " ") {
		return notARequest(line, "dnsmasq")
	}
	_, query = nextField(query)
	e.host, query = nextField(query)
	query, ok = strings.CutPrefix(query, "from ")
	if !ok {
		return badLine
	}
	e.client, _ = nextField(query)
	e.time, _ = leadingTime(line)
	return piholeVerdict(e)
}

// piholeVerdict leaves out what Pi-hole's privacy levels have blanked.
func piholeVerdict(e *entry) verdict {
	if e.host == "hidden" || e.client == "0.0.0.0" {
		return hidden
	}
	return request
}
