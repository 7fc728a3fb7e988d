package defense

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

const (
	cellsBeforeSurge = 10
	openingInterval  = 200 * time.Millisecond // between the client's cells, until the first surge
)

var regulatorKind = kind{name: "regulator", summary: "reshapes the download into decaying surges", presets: func() []preset {
	return []preset{
		{"heavy", &Regulator{277, 0.94, 3.55, 3550, 3.95, 1770 * time.Millisecond}},
		{"light", &Regulator{260, 0.86, 3.75, 2080, 4.02, 2080 * time.Millisecond}},
	}
}}

// Regulator is RegulaTor (Holland and Hopper, PoPETs 2022). It reshapes the download into surges
// that decay at a fixed pace, and lets the upload follow it. The simulation is optimistic, as its
// authors' is: each direction has a queue of its own.
type Regulator struct {
	Rate      float64       // of a surge as it starts, in cells a second: R in the paper
	Decay     float64       // the share of the rate that is left after a second: D
	Threshold float64       // a new surge starts when the queue exceeds this many seconds of sending: T
	Budget    int           // the download gets from 0 up to this many dummies: N
	Ratio     float64       // download cells for each upload cell: U
	Cap       time.Duration // the longest that an upload cell waits: C
}

// Defend implements [Defense].
func (r *Regulator) Defend(t trace.Trace, rng *rand.Rand) trace.Trace {
	t = t.Unpack()
	download := r.download(timesOf(t, trace.Incoming), rng.IntN(r.Budget+1))
	upload := r.upload(timesOf(t, trace.Outgoing), r.uploadSlots(download, t.Duration()))
	return withCells(t, merge(upload, download))
}

func (r *Regulator) download(times []time.Duration, dummies int) []cell {
	cells := make([]cell, 0, len(times)+dummies)
	var now time.Duration
	for _, at := range times[:min(len(times), cellsBeforeSurge)] {
		now = max(now, at)
		cells = append(cells, cell{now, trace.Incoming, false})
	}
	surge, decay := now, math.Log(r.Decay)
	for sent, arrived := len(cells), len(cells); sent < len(times); {
		rate := max(1, r.Rate*math.Exp(decay*(now-surge).Seconds()))
		for arrived < len(times) && times[arrived] <= now {
			arrived++
		}
		if float64(arrived-sent) > r.Threshold*rate {
			surge = now
		}
		now += seconds(1 / rate)
		switch {
		case arrived > sent:
			cells = append(cells, cell{now, trace.Incoming, false})
			sent++
		case dummies > 0:
			cells = append(cells, cell{now, trace.Incoming, true})
			dummies--
		}
	}
	return cells
}

// uploadSlots returns when the client sends a cell, whether or not it has a real one.
func (r *Regulator) uploadSlots(download []cell, end time.Duration) []time.Duration {
	var surges []cell
	if len(download) > cellsBeforeSurge {
		end, surges = download[cellsBeforeSurge-1].at, download[cellsBeforeSurge:]
	}
	var slots []time.Duration
	for at := time.Duration(0); at <= end; at += openingInterval {
		slots = append(slots, at)
	}
	for i := r.Ratio; int(math.Ceil(i)) <= len(surges); i += r.Ratio {
		slots = append(slots, surges[int(math.Ceil(i))-1].at)
	}
	return slots
}

func (r *Regulator) upload(times, slots []time.Duration) []cell {
	cells := make([]cell, 0, len(slots))
	var now time.Duration
	send := func(at time.Duration, dummy bool) {
		now = max(now, at)
		cells = append(cells, cell{now, trace.Outgoing, dummy})
		if !dummy {
			times = times[1:]
		}
	}
	for _, slot := range slots {
		for len(times) > 0 && times[0]+r.Cap < slot {
			send(times[0]+r.Cap, false)
		}
		send(slot, len(times) == 0 || times[0] > slot)
	}
	for len(times) > 0 {
		send(times[0]+r.Cap, false)
	}
	return cells
}

func (r *Regulator) settings() []setting {
	return []setting{
		{"rate", &r.Rate, 1, 10_000},
		{"decay", &r.Decay, 0.01, 1},
		{"threshold", &r.Threshold, 0, 1000},
		{"budget", &r.Budget, 0, mostDummies},
		{"ratio", &r.Ratio, 0.1, 1000},
		{"cap", &r.Cap, 0, 3600},
	}
}
