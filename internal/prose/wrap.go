package prose

import (
	"regexp"
	"sync"
)

// Command matches a command that a sentence quotes for the reader to type, with its quotes.
// Within one kind of quotes, it may use the other.
const Command = `"telltale [^"]*"|'telltale [^']*'`

var word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:` + Command + `|\S)+`) })

// Wrap breaks text between words into lines that fit. A word that is too long gets a line of its own.
// A quoted command counts as one word, so that it can be copied.
func Wrap(text string, fits func(line string) bool) []string {
	var lines []string
	for _, word := range word().FindAllString(text, -1) {
		if last := len(lines) - 1; last >= 0 && fits(lines[last]+" "+word) {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
