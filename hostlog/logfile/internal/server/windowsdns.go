package server

import (
	"errors"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
	"github.com/telltale-privacy/telltale/internal/hint"
)

// WindowsDNS is the debug log of Windows DNS Server.
var WindowsDNS = format.Text("windows-dns", openWindowsDNS)

// openWindowsDNS opens the debug log of Windows DNS Server. Its preamble and its dumps of packets have no fixed form.
func openWindowsDNS(h *format.Head, o *format.Options) (format.Layout, error) {
	l := format.Layout{Parser: windowsParser{}, Columns: format.FieldColumns([]string{"type"}, o)}
	if strings.HasPrefix(h.Lines[0], "DNS Server log file creation at ") {
		l.Certain()
		return l, nil
	}
	for v := range h.Parse(l, l.NewEntry()) {
		if v == format.Request || v == format.Reply {
			return l, nil
		}
	}
	return format.Layout{}, hint.Wrap(errors.New("found no PACKET line of a Windows DNS debug log"), hint.LogFormat{})
}

type windowsParser struct{}

// Parse reads a packet's line, whose date and time follow the server's locale:
//
//	DATE TIME [AM] THREAD PACKET ID UDP Rcv|Snd ADDRESS XID [R] OPCODE [FLAGS RCODE] TYPE (3)www(7)example(0)
func (windowsParser) Parse(line string, e *format.Entry) format.Outcome {
	start, packet, ok := strings.Cut(line, " PACKET ")
	if !ok {
		return format.OtherMessage
	}
	packet, question, _ := strings.Cut(packet, "]")
	packet, _, _ = strings.Cut(packet, " [")
	_, packet, received := strings.Cut(packet, "P Rcv ")
	if !received {
		_, packet, _ = strings.Cut(line[len(start):], "P Snd ")
		packet, _, _ = strings.Cut(packet, " [")
	}
	e.Client, packet = nextField(packet)
	_, packet = nextField(packet)
	opcode, response := strings.CutPrefix(strings.TrimSpace(packet), "R ")
	e.Extra[0], question = nextField(question)
	e.Time = start[:max(strings.LastIndexByte(start, ' '), 0)]
	switch {
	case opcode == "":
		return format.BadLine
	case opcode != "Q":
		return format.OtherMessage // an update or a notice
	case received == response:
		return format.OwnLookup
	}
	if e.Host, ok = dottedName(strings.TrimSpace(question)); !ok {
		return format.BadLine
	} else if response {
		return format.Reply
	}
	return format.Request
}

// dottedName turns (3)www(7)example(0) into www.example. Some versions write the dots themselves.
func dottedName(counted string) (string, bool) {
	if !strings.HasPrefix(counted, "(") {
		return strings.Trim(counted, "."), counted != ""
	}
	var name strings.Builder
	name.Grow(len(counted))
	for counted != "(0)" {
		_, rest, ok := strings.Cut(counted, ")")
		end := strings.IndexByte(rest, '(')
		if !ok || end < 0 {
			return "", false
		} else if name.Len() > 0 {
			name.WriteByte('.')
		}
		name.WriteString(rest[:end])
		counted = rest[end:]
	}
	return name.String(), true
}
