package logfile

func findDelimiters(found []uint32, text string, separator byte) int {
	whole := len(text) &^ 63
	n := findDelimitersSSE2(found[:whole], text[:whole], separator)
	return n + findDelimitersGo(found[n:], text, whole, separator)
}
