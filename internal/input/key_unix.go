//go:build unix

package input

import (
	"io/fs"
	"syscall"
)

// fileKey returns a number that all names of a file share, and few other files.
func fileKey(info fs.FileInfo) uint64 {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return stat.Ino
}
