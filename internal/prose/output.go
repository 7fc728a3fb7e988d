package prose

import (
	"bytes"
	"fmt"
)

// LastLines returns the last two lines of a program's output. Tor gives its reason in the one before the last.
func LastLines(output []byte) string {
	lines := bytes.Split(bytes.TrimSpace(output), []byte("\n"))
	return fmt.Sprintf("%.400s", bytes.Join(lines[max(len(lines)-2, 0):], []byte(" ")))
}
