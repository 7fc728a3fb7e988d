package hostlog

import (
	"encoding/binary"
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/text/encoding/charmap"

	"github.com/telltale-privacy/telltale/hostlog/internal/missing"
)

// NormalizeHost returns the one spelling of the host in s, which may be a name, an address or a URL: lower case,
// ASCII where IDNA allows, with no port, brackets or final dot. It returns "" if s names no host, as "-" and NULL do not.
func NormalizeHost(s string) string {
	name := strings.TrimPrefix(strings.TrimPrefix(s, "http://"), "https://")
	if slash := strings.IndexByte(name, '/'); slash >= 0 {
		name = name[:slash]
	}
	if name = strings.TrimSuffix(name, ":443"); len(name) >= 8 && isPlainName(name) {
		return name // as nearly all are
	}
	if host := normalizeHost(s); host == s || normalizeHost(host) == host {
		return host
	}
	return "" // such as "[[a", which has no one spelling
}

func normalizeHost(s string) string {
	if s = clean(s); missing.Is(s) {
		return ""
	}
	s = withoutPort(authority(s))
	if strings.Contains(s, ":") {
		if address, err := netip.ParseAddr(s); err == nil {
			return address.Unmap().String()
		}
	}
	if !isASCII(s) {
		// IDNA refuses some real names, which then stay as they are.
		if ascii, err := idna.Lookup.ToASCII(s); err == nil {
			s = ascii
		}
	}
	return strings.ToLower(strings.TrimRight(s, "."))
}

// isPlainName reports whether s, which has at least eight bytes, is normalized already. It runs for every URL, so it
// looks at eight at a time.
func isPlainName(s string) bool {
	for i := 0; i < len(s)-8; i += 8 {
		if !isPlainWord(binary.LittleEndian.Uint64([]byte(s[i : i+8]))) {
			return false
		}
	}
	return isPlainWord(binary.LittleEndian.Uint64([]byte(s[len(s)-8:]))) && s[len(s)-1] != '.'
}

// isPlainWord reports whether each byte is one of "-.", a digit, or in the range from "_" to "z".
func isPlainWord(word uint64) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	// Adding 0x80-c to a byte turns its top bit on if it is at least c. Each bound that it passes flips the answer.
	flips := (word + (0x80-'-')*ones) ^ (word + (0x80-'/')*ones) ^ (word + (0x80-'0')*ones) ^ (word + (0x80-':')*ones) ^
		(word + (0x80-'_')*ones) ^ (word + (0x80-'{')*ones)
	return flips&^word&tops == tops
}

// clean returns s in UTF-8, without spaces around it or the control characters that pad fixed-width exports.
// Text that is not UTF-8 is taken for Windows-1252, in which spreadsheets save it.
func clean(s string) string {
	if !utf8.ValidString(s) {
		runes := make([]rune, len(s))
		for i := range runes {
			if runes[i] = charmap.Windows1252.DecodeByte(s[i]); runes[i] == utf8.RuneError {
				runes[i] = rune(s[i]) // five bytes have no letter, and must stay apart all the same
			}
		}
		s = string(runes)
	}
	if s != "" && s[0]-'!' < 94 && s[len(s)-1]-'!' < 94 {
		return s
	}
	return strings.TrimFunc(s, func(r rune) bool { return r < ' ' || unicode.IsSpace(r) })
}

func isASCII(s string) bool {
	for _, c := range []byte(s) {
		if c >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// authority drops a URL's scheme, credentials, path, query and fragment.
func authority(s string) string {
	start := 0
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '@':
			start = i + 1
		case c == '/' && start == 0 && (i == 0 || s[i-1] == ':') && strings.HasPrefix(s[i:], "//"):
			i++
			start = i + 1
		case c == '/' || c == '?' || c == '#':
			return s[start:i]
		}
	}
	return s[start:]
}

// withoutPort drops a port and the brackets of an IPv6 address. A bare IPv6 address stays whole.
func withoutPort(s string) string {
	if inner, ok := strings.CutPrefix(s, "["); ok {
		inner, _, _ = strings.Cut(inner, "]")
		return inner
	}
	if i := strings.IndexByte(s, ':'); i >= 0 && isDigits(s[i+1:]) {
		return s[:i]
	}
	return s
}

func isDigits(s string) bool {
	for _, c := range []byte(s) {
		if c < '0' || c > '9' {
			return false
		}
	}
	return true
}
