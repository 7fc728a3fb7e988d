package logfile

func findDelimiters(found []uint32, text string, separator byte) int {
	whole := len(text) &^ 63
	n := findDelimitersSSE2(found[:whole], text[:whole], separator)
	return n + findDelimitersGo(found[n:], text, whole, separator)
}

// findDelimitersSSE2 is findDelimitersGo for whole blocks of 64 bytes. Every amd64 processor has SSE2.
//
//go:noescape
func findDelimitersSSE2(found []uint32, text string, separator byte) int
