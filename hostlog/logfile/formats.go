package logfile

import (
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/server"
)

// formats are tried in this order.
var formats = []format.Format{
	format.Parquet,
	server.Pihole,
	server.Dnstap,
	format.Zeek,
	format.ZeekJSON,
	format.AdGuard,
	format.Suricata,
	server.PowerDNS,
	format.JSONLines,
	format.Umbrella,
	format.CSV,
	format.TSV,
	server.Squid,
	server.Common,
	server.Privoxy,
	server.Dnsmasq,
	server.BIND,
	server.Unbound,
	server.CoreDNS,
	server.WindowsDNS,
	server.Blocky,
}

// Formats lists the names that Options.Format takes.
func Formats() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.Name)
	}
	slices.Sort(names)
	return names
}
