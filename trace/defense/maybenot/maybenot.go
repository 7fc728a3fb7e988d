// Package maybenot runs the state machines of Maybenot 2 (Pulls and Witwer, WPES 2023) on recorded
// traces. It follows the framework and the simulator of release 2.2.2, but draws other random numbers.
//
// To defend a dataset and measure the cost, give "maybenot:FILE" to Parse in package defense.
package maybenot

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense/internal/link"
)

// mostMachines bounds the work for one event.
const mostMachines = 100

// A Defense is the machines of a client and its server.
type Defense struct {
	Client, Server Side
}

// A Side is what runs at one end of the link.
type Side struct {
	Machines []*Machine
	// The fractions cap the padding and the blocked time of all machines together. 0 is no cap.
	MaxPaddingFraction, MaxBlockingFraction float64
}

func (s Side) check(name string) error {
	if len(s.Machines) > mostMachines {
		return fmt.Errorf("the %s has %d machines, and a side can run %d", name, len(s.Machines), mostMachines)
	}
	for _, fraction := range []float64{s.MaxPaddingFraction, s.MaxBlockingFraction} {
		if !(fraction >= 0 && fraction <= 1) {
			return fmt.Errorf("the %s has a fraction of %v, which must be from 0 to 1", name, fraction)
		}
	}
	return nil
}

func (d Defense) check() error {
	if err := d.Client.check("client"); err != nil {
		return err
	}
	return d.Server.check("server")
}

// Options describe the link, and what is recorded of it.
type Options struct {
	// Delay is one way.
	Delay time.Duration
	// PacketsPerSecond is what each direction carries without delay. With 0, it is the rate of the
	// trace's busiest tenth of a second.
	PacketsPerSecond int
	// Tail ends the simulation this long after the last real packet has arrived, if the machines have not stopped by then.
	Tail time.Duration
	// AtServer records the packets as they pass the server, in place of the client. Outgoing still means from the client.
	AtServer bool
}

// Simulate returns a trace as it looks under the defense, on the same clock, and whether the machines stopped within the tail.
// Padding marks the dummies, and Sizes is nil. It fails at a million dummies, 20 million events or a year of simulated time.
func (d Defense) Simulate(t trace.Trace, o Options, rng *rand.Rand) (seen trace.Trace, stopped bool, err error) {
	switch err := d.check(); {
	case err != nil:
		return seen, false, err
	case !t.Timed():
		return seen, false, errors.New("machines need a trace with times")
	case o.Delay < 0 || o.Delay > time.Hour || o.PacketsPerSecond < 0 || o.Tail < 0:
		return seen, false, errors.New("no option can be negative, and the delay is at most an hour")
	}
	return link.Run(t.Unpack(), link.Config{
		Client: &framework{Side: d.Client, rng: rng}, Server: &framework{Side: d.Server, rng: rng},
		Delay: o.Delay, PacketsPerSecond: o.PacketsPerSecond, Tail: o.Tail, AtServer: o.AtServer,
	})
}
