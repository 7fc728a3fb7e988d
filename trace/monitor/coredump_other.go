//go:build !unix

package monitor

// forbidCoreDumps has nothing to do on Windows, where Go turns off crash dumps unless GOTRACEBACK is "wer".
func forbidCoreDumps() error { return nil }
