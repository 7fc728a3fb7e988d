package logfile

import (
	"strings"
	"unsafe"
)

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

// trimLine drops a carriage return, and the padding that editors and crashes leave around a line.
func trimLine(line string) string {
	for line != "" && (line[len(line)-1] == '\r' || line[len(line)-1] == ' ' || line[len(line)-1] == 0) {
		line = line[:len(line)-1]
	}
	for line != "" && (line[0] == ' ' || line[0] == 0) {
		line = line[1:]
	}
	return line
}

// view returns b as a string without copying it. The bytes must not change while the string is in use.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// isRounded reports whether s is a long number as a spreadsheet saves it, such as 1.70954E+09.
func isRounded(s string) bool {
	digits, exponent, ok := strings.Cut(s, "E+")
	return ok && len(exponent) == 2 && digits != "" && len(digits) <= len("1.70954") && strings.Trim(digits+exponent, "0123456789.,") == ""
}
