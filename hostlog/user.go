package hostlog

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/telltale-privacy/telltale/hostlog/internal/missing"
	"github.com/telltale-privacy/telltale/result"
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

// WarnAboutUsers adds to r the reasons to doubt that each of these users is one person. It names none of them.
func WarnAboutUsers(r *result.Result, users []string) {
	var addresses, masked int
	spellings := map[string]bool{}
	for _, user := range users {
		if IsAddress(user) {
			addresses++
			if strings.HasSuffix(user, ".0") || strings.HasSuffix(user, "::") {
				masked++
			}
		}
		spellings[strings.TrimSuffix(strings.ToLower(norm.NFKC.String(user)), ".")] = true
	}
	const doubt = "an address may be shared or may change hands, which makes people look harder to follow than they are"
	switch {
	case addresses == 0:
	case addresses == len(users):
		r.Warnf("users are addresses: %s", doubt)
	default:
		r.Warnf("%d of %d users are addresses and the rest are names, so one person may count as both; %s",
			addresses, len(users), doubt)
	}
	if masked > addresses/2 {
		r.Warnf("%d of %d addresses end in zeros, as after anonymization, so each may stand for many people", masked, addresses)
	}
	if alike := len(users) - len(spellings); alike > 0 {
		r.Warnf("user names that differ from another only in letter case, letter width or a final period "+
			"count as users of their own (%d of them); if they are the same people, give each one spelling", alike)
	}
}
