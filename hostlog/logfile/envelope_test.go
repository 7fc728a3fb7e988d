package logfile

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// envelopes wrap a message of 2024-03-04 08:00:00 UTC. Those in JSON take it as a quoted string.
var envelopes = map[string]string{
	"syslog":                "Mar  4 08:00:00 box server[7]: %s",
	"RFC 5424":              "<30>1 2024-03-04T08:00:00Z box server 7 - - %s",
	"OpenWrt":               "Mon Mar  4 08:00:00 2024 daemon.info server[7]: %s",
	"journalctl":            "-- Boot 5c3c8c1d5f0e4d0c --\nMar 04 08:00:00 box (squid-1)[7]: %s",
	"journalctl short-iso":  "2024-03-04T09:00:00+0100 box server[7]: %s",
	"journalctl short-full": "Mon 2024-03-04 08:00:00 UTC box server[7]: %s",
	"journalctl short-unix": "1709539200.123456 box server[7]: %s",
	"journalctl json":       `{"_HOSTNAME":"box","MESSAGE":%s,"__REALTIME_TIMESTAMP":"1709539200123456","SYSLOG_IDENTIFIER":"server"}`,
	"docker logs -t":        "2024-03-04T08:00:00.123456789Z %s",
	"docker compose logs":   "server-1  | 2024-03-04T08:00:00.123456789Z %s",
	"Docker's json-file":    `{"log":%s,"stream":"stdout","time":"2024-03-04T08:00:00.1Z"}`,
	"Kubernetes":            "2024-03-04T08:00:00.123456789Z stdout F %s",
	"grep":                  "/var/log/server.log.2.gz:Mar  4 08:00:00 server[7]: %s",
}

func TestEnvelopes(t *testing.T) {
	var trials []trial
	for format, message := range map[string]string{
		"squid":     "1709539200.208     40 192.0.2.1 TCP_MISS/200 1396 GET http://a.example/ - HIER_DIRECT/192.0.2.200 text/html",
		"common":    `192.0.2.1 - - [04/Mar/2024:08:00:00 +0000] "CONNECT a.example:443 HTTP/1.1" 200 700`,
		"dnsmasq":   "query[A] a.example from 192.0.2.1",
		"bind":      "client @0x7f 192.0.2.1#41000 (a.example): query: a.example IN A + (192.0.2.53)",
		"squid %tl": "04/Mar/2024:08:00:00 +0000     40 192.0.2.1 TCP_MISS/200 1396 GET a.example:443 - HIER_NONE/- text/html",
		"coredns":   `[INFO] 192.0.2.1:53246 - 9440 "A IN a.example. udp 44 false 1232" NOERROR qr,rd,ra 92 0.0021s`,
		"powerdns":  `msg="Question" subsystem="syncres" ts="1709539200.735" qname="a.example" qtype="A" remote="192.0.2.1:56405"`,
		"unbound":   "[7:0] info: 192.0.2.1 a.example. A IN",
	} {
		for name, envelope := range envelopes {
			text := fmt.Sprintf(envelope, message)
			if strings.HasPrefix(envelope, "{") {
				text = fmt.Sprintf(envelope, strconv.Quote(message+"\n"))
			}
			trials = append(trials, trial{name: format + " in " + name, text: text, options: in2024, want: byAddress})
		}
	}
	const common = ` [04/Mar/2024:08:00:00 +0000] "CONNECT a.example:443 HTTP/1.1" 200 700`
	try(t, append(trials,
		trial{name: "a label alone", text: "access.log:192.0.2.1 - -" + common + "\nproxy-1 | 192.0.2.1 - -" + common,
			want: byAddress + "\n" + byAddress},
		trial{name: "a login with a space", text: "192.0.2.1 - avery q" + common, want: "2024-03-04 08:00:00 avery q a.example"},
		trial{name: "an unknown envelope", text: "box7 192.0.2.1 - -" + common, refusal: "not in a known log format"},
	))
}
