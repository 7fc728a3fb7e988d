package hostlog

import (
	"net/netip"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// NormalizeHost returns the one spelling of the host in s, which may be a name, an address or a URL: lower case,
// ASCII where IDNA allows, with no port, brackets or final dot. It returns "" if s names no host.
func NormalizeHost(s string) string {
	if isPlainName(s) {
		return s
	}
	s = withoutPort(authority(strings.TrimSpace(s)))
	if address, err := netip.ParseAddr(s); err == nil {
		return address.Unmap().String()
	}
	if !isASCII(s) {
		// IDNA refuses some real names, which then stay as they are.
		if ascii, err := idna.Lookup.ToASCII(s); err == nil {
			s = ascii
		}
	}
	s = strings.TrimSuffix(strings.ToLower(s), ".")
	if s == "-" {
		return ""
	}
	return s
}

// isPlainName reports whether s is normalized already, as nearly all hosts are.
func isPlainName(s string) bool {
	for _, c := range []byte(s) {
		if (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '.' && c != '-' && c != '_' {
			return false
		}
	}
	return s != "-" && !strings.HasSuffix(s, ".")
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// authority drops a URL's scheme, credentials, path, query and fragment.
func authority(s string) string {
	if scheme, rest, ok := strings.Cut(s, "//"); ok && (scheme == "" || strings.IndexAny(scheme, ":/?#") == len(scheme)-1) {
		s = rest
	}
	if end := strings.IndexAny(s, "/?#"); end >= 0 {
		s = s[:end]
	}
	return s[strings.LastIndexByte(s, '@')+1:]
}

// withoutPort drops a port and the brackets of an IPv6 address. A bare IPv6 address stays whole.
func withoutPort(s string) string {
	if inner, ok := strings.CutPrefix(s, "["); ok {
		inner, _, _ = strings.Cut(inner, "]")
		return inner
	}
	if name, port, ok := strings.Cut(s, ":"); ok && strings.Trim(port, "0123456789") == "" {
		return name
	}
	return s
}

// NormalizeUser returns the one spelling of a user: an address loses its port, and a name only the spaces around it.
// It returns "" if s names no user.
func NormalizeUser(s string) string {
	s = strings.TrimSpace(s)
	if s == "-" {
		return ""
	}
	bare, _, _ := strings.Cut(s, "#") // as resolvers write a port
	if address, err := netip.ParseAddr(withoutPort(bare)); err == nil {
		return address.Unmap().String()
	}
	return s
}

// IsAddress reports whether a normalized user or host is an IP address.
func IsAddress(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil
}

// IsReverseLookup reports whether a normalized host asks for the name of an address. That is not a visit.
func IsReverseLookup(host string) bool {
	zone, ok := strings.CutSuffix(host, ".arpa")
	zone = zone[strings.LastIndexByte(zone, '.')+1:]
	return ok && (zone == "in-addr" || zone == "ip6")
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
