package server

import (
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

// Dnsmasq is the log of dnsmasq and of Pi-hole.
var Dnsmasq = lineFormat("dnsmasq", parseDnsmasq, "type")

// parseDnsmasq reads the log of dnsmasq and of Pi-hole:
//
//	Mon dd hh:mm:ss [MACHINE] dnsmasq[PID]: [[UDP|TCP] SERIAL CLIENT/PORT] query[TYPE] NAME from CLIENT
func parseDnsmasq(line string, e *format.Entry) format.Outcome {
	// The space keeps out dnssec-query[DS], the server's own lookup. Searching for it too would be slower.
	prefix, query, ok := strings.Cut(line, "query[")
	if !ok || !strings.HasSuffix(prefix, " ") {
		return notARequest(line, "dnsmasq")
	}
	kind, query := nextField(query)
	if e.WantsExtra() {
		e.Extra[0] = strings.TrimSuffix(kind, "]")
	}
	e.Host, query = nextField(query)
	query, ok = strings.CutPrefix(query, "from ")
	if !ok {
		return format.BadLine
	}
	e.Client, _ = nextField(query)
	e.Time, _ = leadingTime(line)
	return piholeOutcome(e)
}

// piholeOutcome leaves out what Pi-hole's privacy levels have blanked.
func piholeOutcome(e *format.Entry) format.Outcome {
	if e.Host == "hidden" || e.Client == "0.0.0.0" {
		return format.Hidden
	}
	return format.Request
}
