package format

import "strings"

// nextField returns the first word of s, and what follows the space after it.
func nextField(s string) (field, rest string) {
	for s != "" && s[0] == ' ' {
		s = s[1:]
	}
	return cutByte(s, ' ')
}

// cutByte returns what stands before and after the first c, or all of s and nothing.
func cutByte(s string, c byte) (before, after string) {
	if i := strings.IndexByte(s, c); i >= 0 {
		return s[:i], s[i+1:]
	}
	return s, ""
}

// TrimLine drops a carriage return, and the padding that editors and crashes leave around a line.
func TrimLine(line string) string {
	for line != "" && (line[len(line)-1] == '\r' || line[len(line)-1] == ' ' || line[len(line)-1] == 0) {
		line = line[:len(line)-1]
	}
	for line != "" && (line[0] == ' ' || line[0] == 0) {
		line = line[1:]
	}
	return line
}

// CutLine returns the first line of text without its end, and the rest.
func CutLine(text string) (line, rest string) { return cutByte(text, '\n') }

// withoutPort returns the address of ADDRESS:PORT or [ADDRESS]:PORT.
func withoutPort(s string) string {
	if i := strings.LastIndexByte(s, ':'); i > 1 && s[0] == '[' && s[i-1] == ']' {
		return s[1 : i-1]
	} else if i >= 0 && strings.IndexByte(s, ':') == i {
		return s[:i]
	}
	return s
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isDigits(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}
