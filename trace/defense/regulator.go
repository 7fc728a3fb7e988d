package defense

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense/internal/link"
)

var regulatorKind = kind{name: "regulator", summary: "reshapes the download into decaying surges", presets: func() []preset {
	return []preset{
		{"heavy", &regulator{277, 0.94, 3.55, 3550, 3.95, 1770 * time.Millisecond}},
		{"light", &regulator{260, 0.86, 3.75, 2080, 4.02, 2080 * time.Millisecond}},
	}
}}

// As in the authors' simulator, each side opens at a fixed rate, until it has met more than openingCells of the download.
const (
	openingCells    = 10
	openingDownload = 100 * time.Millisecond
	openingUpload   = 200 * time.Millisecond
)

// regulator is RegulaTor (Holland and Hopper, PoPETs 2022). It reshapes the download into surges
// that decay at a fixed pace, and lets the upload follow it.
type regulator struct {
	rate      float64       // of a surge as it starts, in cells a second: R in the paper
	decay     float64       // the share of the rate that is left after a second: D
	threshold float64       // a new surge starts when the queue exceeds this many seconds of sending: T
	budget    int           // the download gets from 0 up to this many dummies: N
	ratio     float64       // download cells for each upload cell: U
	cap       time.Duration // the longest that an upload cell waits: C
}

func (r *regulator) settings() []setting {
	return []setting{
		{"rate", &r.rate, 1, 10_000},
		{"decay", &r.decay, 0.01, 1},
		{"threshold", &r.threshold, 0, 1000},
		{"budget", &r.budget, 0, mostDummies},
		{"ratio", &r.ratio, 0.1, 1000},
		{"cap", &r.cap, 0, 3600},
	}
}

// Without a link, the simulation is optimistic, as its authors' is: each direction has a queue of its own.
func (r *regulator) simulate(t trace.Trace, l *Link, rng *rand.Rand) (trace.Trace, error) {
	return l.run(t, &upload{regulator: r}, &download{regulator: r, dummies: rng.IntN(r.budget + 1), logDecay: math.Log(r.decay)})
}

// A download is RegulaTor's proxy.
type download struct {
	*regulator
	logDecay float64
	dummies  int // left of the budget, which the opening does not draw on
	ready    int // real cells so far
	surge    time.Duration
}

func (d *download) Start(s *link.Side) uint16 {
	s.Hold()
	s.Pad(0, s.Origin(), realOrDummy)
	return 1<<link.NormalSent | 1<<link.PaddingSent | 1<<link.TimerEnd
}

func (d *download) Handle(s *link.Side, e link.Event, _ int) {
	switch now := s.Now(); {
	case e == link.NormalSent:
		if d.ready++; d.ready == openingCells+1 {
			d.surge = now
			s.Pad(0, now, realOrDummy)
		}
	case s.Drained():
	case d.ready <= openingCells:
		s.Pad(0, now+openingDownload, realOrDummy)
	default:
		rate := max(1, d.rate*math.Exp(d.logDecay*float64(now-d.surge)/1e9))
		waiting, _ := s.Held()
		if float64(waiting) > d.threshold*rate {
			d.surge = now
		}
		switch next := now + seconds(1/rate); {
		case waiting > 0:
			s.Pad(0, next, realOrDummy)
		case d.dummies > 0:
			d.dummies--
			s.Pad(0, next, dummyOnly)
		default:
			s.SetTimer(0, next, true)
		}
	}
}

// An upload is RegulaTor's client.
type upload struct {
	*regulator
	received, answered int
}

// The timers of an upload.
const (
	answerSlot = iota
	openingSlot
	capSlot
)

func (u *upload) Start(s *link.Side) uint16 {
	s.Hold()
	s.Pad(openingSlot, 0, realOrDummy)
	return 1<<link.NormalSent | 1<<link.PaddingSent | 1<<link.TunnelRecv
}

func (u *upload) Handle(s *link.Side, e link.Event, slot int) {
	switch {
	case e == link.TunnelRecv:
		if u.received++; u.received == openingCells+1 {
			s.CancelAction(openingSlot)
		}
	case e == link.PaddingSent && slot == answerSlot:
		u.answered++
	case e == link.PaddingSent && slot == openingSlot && !s.Loaded():
		s.Pad(openingSlot, s.Now()+openingUpload, realOrDummy)
	}
	if float64(u.answered+1)*u.ratio <= float64(u.received) {
		s.Pad(answerSlot, s.Now(), realOrDummy)
	}
	if e == link.TunnelRecv {
		return
	}
	if waiting, since := s.Held(); waiting > 0 {
		s.Pad(capSlot, since+u.cap, realOrDummy)
	} else {
		s.CancelAction(capSlot)
	}
}
