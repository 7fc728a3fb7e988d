package server

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

// PowerDNS is the log of PowerDNS Recursor.
var PowerDNS = format.Text("powerdns", func(h *format.Head, o *format.Options) (format.Layout, error) {
	if o.Format == "" && !strings.Contains(h.Text, "uestion") && !strings.Contains(h.Text, "subsystem") {
		return format.Layout{}, format.ErrUnknown // at once, since this format is tried early
	}
	l := lineLayout(h, o, parsePowerDNS, []string{"type"})
	if first := h.Lines[0]; strings.HasPrefix(first, "{") && o.Columns == (hostlog.Columns{}) &&
		gjson.Get(first, "subsystem").Exists() && gjson.Get(first, "msg").Exists() && gjson.Get(first, "ts").Exists() {
		l.Certain() // as plain JSON lines, its answers would count too
	}
	return l, nil
})

// parsePowerDNS reads the questions that PowerDNS Recursor logs with quiet=no: structured as text or as JSON, or in the
// older form.
//
//	TIME msg="Question" subsystem="syncres" ts="EPOCH" qname="NAME" qtype="TYPE" remote="CLIENT:PORT"
//	TIME THREAD [ID/ID] question for 'NAME|TYPE' from CLIENT:PORT
func parsePowerDNS(line string, e *format.Entry) format.Outcome {
	value := func(key string) string { return quotedValue(line, key) }
	if line[0] == '{' {
		value = func(key string) string { return gjson.Get(line, key).Str }
	}
	switch value("msg") {
	case "Question", "Question answered from packet cache", "TCP question answered from packet cache":
	default:
		if value("subsystem") != "" {
			return format.OtherMessage
		}
		return parseOldPowerDNS(line, e)
	}
	client := value("source") // which differs from remote behind a proxy
	if client == "" {
		client, _ = nextField(value("remote"))
	}
	if client == "" {
		return format.BadLine
	}
	e.Client, e.Host, e.Extra[0] = withoutPort(client), value("qname"), value("qtype")
	if e.Time = value("ts"); e.Time == "" {
		e.Time, _ = leadingTime(line)
	}
	return format.Request
}

// quotedValue returns VALUE of key="VALUE".
func quotedValue(line, key string) string {
	for from := 0; ; {
		i := strings.Index(line[from:], key)
		if i < 0 {
			return ""
		}
		i += from
		if from = i + len(key); (i == 0 || line[i-1] == ' ') && strings.HasPrefix(line[from:], `="`) {
			if value, _, closed := strings.Cut(line[from+2:], `"`); closed {
				return value
			}
		}
	}
}

func parseOldPowerDNS(line string, e *format.Entry) format.Outcome {
	_, question, ok := strings.Cut(line, "question for '")
	switch {
	case strings.Contains(line, "question answered from packet cache tag="):
		return format.Nameless
	case strings.Contains(line, "answer to question '"):
		return format.OtherMessage
	case !ok:
		return notARequest(line, "PowerDNS")
	}
	question, client, ok := strings.Cut(question, "' from ")
	if !ok {
		return format.BadLine
	}
	client, _ = nextField(client)
	e.Client = withoutPort(client)
	e.Host, e.Extra[0] = cutByte(question, '|')
	e.Time, _ = leadingTime(line)
	return format.Request
}
