//go:build !linux

package lab

import "errors"

func isolations() []isolation { return []isolation{{network: hostNetwork}} }

func raiseLoopback() error { return errors.ErrUnsupported }

// killStragglers has nothing to do here: each tor watches the worker, and exits some seconds after it.
func killStragglers(int) {}
