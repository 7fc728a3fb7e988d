package hostlog

import (
	"net/netip"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/telltale-privacy/telltale/hostlog/internal/missing"
)

// NormalizeUser returns the one spelling of a user. An address loses its port. A name loses the spaces around it and
// has its accents composed, but keeps its letter case. It returns "" if s names no user.
func NormalizeUser(s string) string {
	if s = clean(s); missing.Is(s) {
		return ""
	}
	if strings.IndexByte(s, ':') >= 0 || strings.IndexByte(s, '#') >= 0 {
		bare, _, _ := strings.Cut(s, "#") // as resolvers write a port
		if address, err := netip.ParseAddr(withoutPort(bare)); err == nil {
			var buffer [64]byte
			if text := address.Unmap().AppendTo(buffer[:0]); string(text) != s {
				return string(text)
			}
		}
	}
	if isASCII(s) {
		return s
	}
	return norm.NFC.String(s)
}
