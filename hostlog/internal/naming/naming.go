// Package naming classifies and orders the normalized names of hosts and users.
package naming

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// IsAddress reports whether a normalized user or host is an IP address.
func IsAddress(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil
}

// IsReverseLookup reports whether a normalized host asks for the name of an address. That is not a visit.
func IsReverseLookup(host string) bool {
	return strings.HasSuffix(host, ".arpa") && isReverseZone(host)
}

func isReverseZone(host string) bool {
	return strings.HasSuffix("."+host, ".in-addr.arpa") || strings.HasSuffix("."+host, ".ip6.arpa")
}

// RegistrableDomain returns the public suffix of a normalized host and one label more, such as example.co.uk.
// An address, a bare suffix or a single label stays as it is.
func RegistrableDomain(host string) string {
	domain, err := publicsuffix.EffectiveTLDPlusOne(host)
	if err != nil || IsAddress(host) {
		return host
	}
	return domain
}

// SuffixListVersion names the edition of the public suffix list that RegistrableDomain follows.
func SuffixListVersion() string { return publicsuffix.List.String() }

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
	return s == "0" || digits != "" && digits[0] != '0' && strings.Trim(digits, "0123456789") == ""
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
