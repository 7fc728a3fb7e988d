package remedy

import (
	"math"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
)

// Kept says how much of a log survives a remedy. Each share runs from 0 to 1.
type Kept struct {
	Requests float64
	// HostDetail compares the bits that it takes to say which host a request is for, after and before.
	// One bit is added to both, so that a log of one host is still worth something.
	HostDetail float64
	// TimeDetail compares in the same way the bits that place a request in its session, against whole seconds.
	TimeDetail float64
	// Sessions is one over the number of fragments.
	Sessions float64
	// Hosts is no share, but the number of hosts that are left.
	Hosts int
}

// Total is how many requests are left, times how much each still says: the geometric mean of the other three shares.
func (k Kept) Total() float64 { return k.Requests * math.Cbrt(k.HostDetail*k.TimeDetail*k.Sessions) }

// Kept returns what a remedy would leave of the whole log, without applying it. A sample counts at its expected size.
func (s *Subject) Kept(r Remedy, cut hostlog.Cut) Kept {
	before, after := s.hosts().requests, s.hostsUnder(r).remaining(r)
	length := cut.WithDefaults().Length.Seconds()
	k := Kept{
		Requests:   float64(sum(after)) / float64(sum(before)),
		HostDetail: min((1+entropy(after))/(1+entropy(before)), 1),
		TimeDetail: (1 + math.Log2(length/max(r.TimeStep, time.Second).Seconds())) / (1 + math.Log2(length)),
		Sessions:   1 / float64(max(r.Split, 1)),
	}
	if r.Sample > 0 {
		k.Requests *= r.Sample
	}
	for _, n := range after {
		k.Hosts += min(n, 1)
	}
	return k
}

func sum(counts []int) int {
	total := 0
	for _, n := range counts {
		total += n
	}
	return total
}

// entropy returns the bits that it takes on average to name the owner of one count.
func entropy(counts []int) float64 {
	total, bits := float64(sum(counts)), 0.0
	for _, n := range counts {
		if n > 0 {
			bits -= float64(n) / total * math.Log2(float64(n)/total)
		}
	}
	return bits
}
