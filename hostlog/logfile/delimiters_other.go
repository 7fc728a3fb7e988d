//go:build !amd64

package logfile

func findDelimiters(found []uint32, text string, separator byte) int {
	return findDelimitersGo(found, text, 0, separator)
}
