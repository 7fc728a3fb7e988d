//go:build linux

package monitor

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestStopFinishesEventsThatWereAlreadySent(t *testing.T) {
	events, model := stream(1000)
	config := using(model)
	config.Exit = socketPath(t)
	exit := listen(t, config.Exit, eventName)
	s := start(t, config, newQueue(queueBytes))
	<-s.notices
	publish(t, exit, events...)
	expect(t, s.stop(), map[string]int{"traces": 1000})
}

func TestCoreDumpsAreOff(t *testing.T) {
	_, model := stream(0)
	expect(t, replay(t, using(model), nil, nil), map[string]int{"traces": 0})
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_CORE, &limit); err != nil || limit.Max != 0 {
		t.Errorf("the limit on core dumps is %+v (%v)", limit, err)
	}
	if dumpable, err := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0); err != nil || dumpable != 0 {
		t.Errorf("dumpable = %d (%v)", dumpable, err)
	}
}
