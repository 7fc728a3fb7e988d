package server

import (
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

// CoreDNS is CoreDNS's query log.
var CoreDNS = lineFormat("coredns", parseCoreDNS, "type", "rcode")

// parseCoreDNS reads the default lines of CoreDNS's log plugin, whose time is that of the container runtime:
//
//	TIME [INFO] CLIENT:PORT - ID "TYPE CLASS NAME. PROTOCOL SIZE DO BUFFER" RCODE FLAGS SIZE DURATION
func parseCoreDNS(line string, e *format.Entry) format.Outcome {
	_, message, _ := strings.Cut(line, "[INFO] ")
	client, message := nextField(message)
	_, query, ok := strings.Cut(message, ` "`)
	if !ok || !strings.HasPrefix(message, "- ") {
		if strings.HasPrefix(line, "[") || strings.HasPrefix(line, "CoreDNS-") {
			return format.OtherProgram // as it would be with a time before it
		}
		return notARequest(line, "plugin/")
	}
	query, reply, ok := strings.Cut(query, `" `)
	if !ok {
		return format.BadLine
	}
	e.Extra[0], query = nextField(query)
	e.Extra[1], _ = nextField(reply)
	_, query = nextField(query)
	name, _ := nextField(query)
	e.Client, e.Host = withoutPort(client), strings.TrimSuffix(name, ".")
	if e.Extra[0] == "HINFO" && strings.Trim(name, "0123456789.") == "" { // the loop plugin's probe
		return format.OwnLookup
	}
	e.Time, _ = leadingTime(line)
	return format.Request
}
