package format

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
)

// Suricata is Suricata's EVE JSON.
var Suricata = Text("suricata", openSuricata)

// openSuricata opens Suricata's EVE JSON, which mixes many kinds of event. A visit shows as a DNS event and again
// as a TLS or HTTP one, so the latter are read only where there are none of the former.
func openSuricata(h *Head, o *Options) (Layout, error) {
	l, err := openKnownJSON(h, o, []string{"timestamp", "event_type"}, knownKeys{
		schema.Time: {"timestamp"}, schema.User: {"src_ip"}, schema.Kind: {"event_type"},
	})
	objects := firstObjects(h)
	// Other exports have an event_type too.
	isEVE := func(object string) bool {
		return gjson.Get(object, "flow_id").Exists() || gjson.Get(object, "stats.uptime").Exists()
	}
	if err != nil || !slices.ContainsFunc(objects, isEVE) {
		return Layout{}, errOtherJSON
	}
	isDNS := func(object string) bool { return gjson.Get(object, "event_type").Str == "dns" }
	l.Parser = &suricataParser{l.Parser, !slices.ContainsFunc(objects, isDNS)}
	return l, nil
}

type suricataParser struct {
	common Parser // reads the keys that all events have
	web    bool
}

func (p *suricataParser) Parse(line string, e *Entry) Outcome {
	if v := p.common.Parse(line, e); v.Unreadable() {
		return v
	}
	switch {
	case e.Kind == "dns":
		return parseSuricataDNS(line, e)
	case p.web && e.Kind == "tls":
		e.Host = gjson.Get(line, "tls.sni").Str
	case p.web && e.Kind == "http":
		e.Host = gjson.Get(line, "http.hostname").Str
	default:
		return OtherMessage
	}
	return Reply // which no longer counts once a query is seen
}

func parseSuricataDNS(line string, e *Entry) Outcome {
	dns := gjson.Get(line, "dns")
	if e.Host = dns.Get("rrname").Str; e.Host == "" { // version 3
		e.Host = dns.Get("queries.0.rrname").Str
	}
	v := outcomeOfKind(dns.Get("type").Str)
	if v == Reply && gjson.Get(line, "src_port").Raw == "53" { // version 3 logs a response as coming from the server
		e.User = gjson.Get(line, "dest_ip").Str
	}
	return v
}
