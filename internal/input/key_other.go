//go:build !unix

package input

import "io/fs"

// fileKey returns a number that all names of a file share, and few other files.
func fileKey(info fs.FileInfo) uint64 { return uint64(info.ModTime().UnixNano() ^ info.Size()) }
