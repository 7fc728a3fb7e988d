package lab

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// isolations lists the ways to start the worker, best first. Each gives it a process group,
// so that Ctrl-C reaches the supervisor alone, and so that all its descendants can be found.
func isolations() []isolation {
	same := func(id int) []syscall.SysProcIDMap {
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	return []isolation{
		{ownNetwork, &syscall.SysProcAttr{Setpgid: true, Cloneflags: unix.CLONE_NEWNET}}, // needs root
		{ownNetwork, &syscall.SysProcAttr{
			Setpgid:     true,
			Cloneflags:  unix.CLONE_NEWNET | unix.CLONE_NEWUSER,
			UidMappings: same(os.Geteuid()),
			GidMappings: same(os.Getegid()),
			AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
		}},
		{hostNetwork, &syscall.SysProcAttr{Setpgid: true}},
	}
}

// raiseLoopback turns on the only interface of a new network namespace.
func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// killStragglers ends what is left of a worker's process group, in case the worker itself was killed.
func killStragglers(worker int) { _ = unix.Kill(-worker, unix.SIGKILL) }
