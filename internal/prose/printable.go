package prose

import (
	"strconv"
	"strings"
	"unicode"
)

// Printable returns text with each character that could steer a terminal or reorder a line written as an
// escape, such as \x1b. Bytes that are not UTF-8 become U+FFFD.
func Printable(text string) string {
	return Escape(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

// Escape spells out control characters, and the two others that XML forbids.
func Escape(text string, spell func(rune) string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range text {
		if r < ' ' || r > '~' && (r == 0xfffe || r == 0xffff || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)) {
			b.WriteString(spell(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
