// Package gwf reads and writes the "650 GWF" control events in which a measuring relay reports one
// circuit each. No error of this package quotes any part of an event.
package gwf

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/internal/seconds"
	"github.com/telltale-privacy/telltale/trace"
)

// Prefix comes before an event's JSON body, on the control socket and in logs.
const Prefix = "650 GWF "

// The reasons why an event yields no trace.
var (
	ErrMalformed = errors.New("not a well-formed GWF event")
	ErrNotOptIn  = errors.New("the circuit did not opt in")
	ErrNoLabel   = errors.New("the circuit has no destination")
	ErrDirectory = errors.New("the circuit is a directory fetch, not a visit")
	ErrEmpty     = errors.New("the circuit has no cells")
)

// A Parser turns events into traces. It is safe for concurrent use.
type Parser struct {
	// Key makes the pseudonyms of circuits that did not opt in. It must be secret and random.
	Key pseudonym.Key
	// OptInOnly makes Parse return ErrNotOptIn for any other circuit, without reading its cells.
	OptInOnly bool
}

// header is an event without its cells.
type header struct {
	Created json.Number `json:"time_created"`
	OptIn   bool        `json:"opt_in"`
	Domain  string      `json:"domain"`
	Suffix  string      `json:"shortest_private_suffix"`
	Port    uint16      `json:"port"`
	Cells   []struct{}  `json:"cells"`
}

// Parse reads an event's JSON body, and keeps no reference to it. The trace's Site is the Label of
// the destination or, unless the event says that the circuit opted in, that label's pseudonym.
// With ErrEmpty or ErrNoLabel, it has nothing set but Private.
func (p Parser) Parse(body []byte) (trace.Trace, error) {
	// The cells are nearly all of an event, so they get a scanner of their own.
	start, end := findCells(body)
	if start == end {
		return trace.Trace{}, ErrMalformed
	}
	var h header
	rest := append(append(append(make([]byte, 0, 256), body[:start]...), "[]"...), body[end:]...)
	if json.Unmarshal(rest, &h) != nil || h.Cells == nil {
		return trace.Trace{}, ErrMalformed
	}
	if p.OptInOnly && !h.OptIn {
		return trace.Trace{}, ErrNotOptIn
	}
	t := trace.Trace{Site: h.label(), Private: !h.OptIn}
	if t.Private && t.Site != "" {
		t.Site = p.Key.Of(t.Site)
	}
	if since, ok := seconds.Parse([]byte(h.Created)); ok && since > 0 {
		t.Collected = time.Unix(0, int64(since)).UTC()
	}
	if err := parseCells(body[start:end], &t); err != nil {
		return trace.Trace{Private: t.Private}, err
	}
	if t.Site == "" {
		return trace.Trace{Private: t.Private}, ErrNoLabel
	}
	t.Rebase()
	return t, nil
}

// findCells returns the bounds of the array of cells, or equal numbers if there is none.
func findCells(body []byte) (start, end int) {
	for rest := body; ; {
		_, after, found := bytes.Cut(rest, []byte(`"cells"`))
		if !found {
			return 0, 0
		}
		if rest = skipSpace(after); len(rest) == 0 || rest[0] != ':' {
			continue // the word was a value
		}
		array := skipSpace(rest[1:])
		start = len(body) - len(array)
		for _, stop := range []byte(`"}`) { // the next key, or the end of the event
			if i := bytes.IndexByte(array, stop); i >= 0 {
				array = array[:i]
			}
		}
		return start, start + bytes.LastIndexByte(array, ']') + 1
	}
}

func (h header) label() string {
	if address, err := netip.ParseAddr(strings.Trim(h.Domain, "[]")); err == nil {
		return netip.AddrPortFrom(address.Unmap(), h.Port).String()
	}
	if h.Suffix != "" {
		return plainDomain(h.Suffix)
	}
	return Label(h.Domain)
}

// Label returns the site that a destination belongs to: its registrable domain, or the destination
// itself if that is an address with a port, or a name with no registrable part.
func Label(destination string) string {
	if address, err := netip.ParseAddrPort(destination); err == nil {
		return address.String()
	}
	domain := plainDomain(destination)
	if registrable, err := publicsuffix.EffectiveTLDPlusOne(domain); err == nil {
		return registrable
	}
	return domain
}

func plainDomain(domain string) string { return strings.ToLower(strings.TrimSuffix(domain, ".")) }

// Append appends the JSON body of an event for t, as opaque relay cells to t.Site at the given port.
func Append(b []byte, t trace.Trace, port uint16) []byte {
	h := header{Created: "0", OptIn: !t.Private, Domain: t.Site, Suffix: t.Site, Port: port}
	if address, err := netip.ParseAddrPort(t.Site); err == nil {
		h.Domain, h.Port = address.Addr().String(), address.Port()
	}
	if t.Collected.Unix() > 0 {
		h.Created = json.Number(seconds.Append(nil, time.Duration(t.Collected.UnixNano())))
	}
	head, _ := json.Marshal(h) // strings and numbers always encode
	b = append(append(b, bytes.TrimSuffix(head, []byte("null}"))...), '[')
	for i, direction := range t.Directions {
		if i > 0 {
			b = append(b, ',')
		}
		var at time.Duration
		if t.Times != nil {
			at = t.Times[i]
		}
		b = seconds.Append(append(b, '['), at)
		if direction == trace.Outgoing {
			b = append(b, ",1,0,3,0]"...)
		} else {
			b = append(b, ",1,1,3,0]"...)
		}
	}
	return append(b, "]}"...)
}
