//go:build !linux

package cpu

func mayUseAMX() bool { return false }
