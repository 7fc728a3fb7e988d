//go:build unix && !linux

package monitor

import "golang.org/x/sys/unix"

func forbidCoreDumps() error { return unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) }
