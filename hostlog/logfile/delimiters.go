package logfile

//go:generate go run -C ../../internal/asm ./delimiters -out ../../hostlog/logfile/sse2_amd64.s -stubs ../../hostlog/logfile/sse2_amd64.go -pkg logfile

// findDelimitersGo writes the position of each separator and line end in text[from:] to found, and returns how many
// there are. found must be as long as that text.
func findDelimitersGo(found []uint32, text string, from int, separator byte) int {
	var counts [256]uint8 // looked up, since a branch would be guessed wrong at each delimiter
	counts[separator], counts['\n'] = 1, 1
	n := 0
	for i := from; i < len(text); i++ {
		found[n] = uint32(i)
		n += int(counts[text[i]])
	}
	return n
}
