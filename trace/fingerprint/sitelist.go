package fingerprint

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"strings"

	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/trace/internal/online"
)

const maxListBytes = 32 << 20

// ReadList reads sites to monitor, one a line. It skips empty lines and those that begin with #.
//
// With destinations, a line is a host name, a URL or an address with a port, and it is reduced to
// the label that a relay's event would give it. Otherwise a line is a label as it stands.
func ReadList(r io.Reader, destinations bool) (Monitored, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxListBytes+1))
	if err != nil {
		return Monitored{}, err
	}
	if len(text) > maxListBytes {
		return Monitored{}, fmt.Errorf("a list of sites has at most %d MiB; check that this is the right file", maxListBytes>>20)
	}
	var m Monitored
	listed := map[string]bool{}
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		site := strings.TrimSpace(line)
		if site == "" || site[0] == '#' {
			continue
		}
		if destinations {
			site = gwf.Label(destination(site))
		}
		if !listed[site] {
			listed[site] = true
			m.List = append(m.List, site)
		}
		if err := online.Monitored(m).Check(); err != nil {
			return Monitored{}, err
		}
	}
	if len(m.List) == 0 {
		return Monitored{}, errors.New("the list names no site; write one a line")
	}
	return m, nil
}

// destination drops the parts of a URL that an event's label does not have.
func destination(line string) string {
	if !strings.Contains(line, "://") {
		line = "//" + line
	}
	u, err := url.Parse(line)
	if err != nil || u.Hostname() == "" {
		return strings.TrimPrefix(line, "//")
	}
	if _, err := netip.ParseAddrPort(u.Host); err == nil {
		return u.Host
	}
	return u.Hostname()
}
