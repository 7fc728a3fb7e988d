package monitor

import "golang.org/x/sys/unix"

// forbidCoreDumps also marks the process as not dumpable. Linux ignores the size limit where dumps
// are piped to a crash reporter, and the mark keeps the user's other processes out of this one's memory.
func forbidCoreDumps() error {
	if err := unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}
