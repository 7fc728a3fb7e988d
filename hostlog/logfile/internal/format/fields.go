package format

import "strings"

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

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
