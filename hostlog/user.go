package hostlog

import (
	"cmp"
	"net/netip"
	"slices"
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

// SortUsers sorts names in place, by value if all are whole numbers and otherwise by their bytes.
// It returns the new position of each old one.
func SortUsers(names []string) (rank []uint32) {
	compare := strings.Compare
	if !slices.ContainsFunc(names, func(name string) bool { return !isWholeNumber(name) }) {
		compare = compareNumbers
	}
	old := slices.Clone(names)
	order := make([]uint32, len(names))
	for i := range order {
		order[i] = uint32(i)
	}
	slices.SortStableFunc(order, func(a, b uint32) int { return compare(old[a], old[b]) })
	rank = make([]uint32, len(names))
	for position, i := range order {
		names[position], rank[i] = old[i], uint32(position)
	}
	return rank
}

func isWholeNumber(s string) bool {
	digits := strings.TrimPrefix(s, "-")
	return s == "0" || digits != "" && digits[0] != '0' && isDigits(digits)
}

func compareNumbers(a, b string) int {
	byDigits := cmp.Or(len(a)-len(b), strings.Compare(a, b))
	switch {
	case a[0] == '-' && b[0] == '-':
		return -byDigits
	case a[0] == '-' || b[0] == '-':
		return strings.Compare(a, b) // the sign sorts before any digit
	}
	return byDigits
}
