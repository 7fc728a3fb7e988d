package format

import "strings"

var dnsmasq = lineFormat("dnsmasq", parseDnsmasq, "type")

// parseDnsmasq reads the log of dnsmasq and of Pi-hole:
//
//	Mon dd hh:mm:ss [MACHINE] dnsmasq[PID]: [[UDP|TCP] SERIAL CLIENT/PORT] query[TYPE] NAME from CLIENT
func parseDnsmasq(line string, e *Entry) Outcome {
	// The space keeps out dnssec-query[DS], the server's own lookup. Searching for it too would be slower.
	prefix, query, ok := strings.Cut(line, "query[")
	if !ok || !strings.HasSuffix(prefix, " ") {
		return notARequest(line, "dnsmasq")
	}
	kind, query := nextField(query)
	if e.wantsExtra() {
		e.Extra[0] = strings.TrimSuffix(kind, "]")
	}
	e.Host, query = nextField(query)
	query, ok = strings.CutPrefix(query, "from ")
	if !ok {
		return BadLine
	}
	e.Client, _ = nextField(query)
	e.Time, _ = leadingTime(line)
	return piholeOutcome(e)
}

// piholeOutcome leaves out what Pi-hole's privacy levels have blanked.
func piholeOutcome(e *Entry) Outcome {
	if e.Host == "hidden" || e.Client == "0.0.0.0" {
		return Hidden
	}
	return Request
}
