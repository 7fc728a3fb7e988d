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
	// It is 0 if one host is all that is left of many.
	HostDetail float64
	// TimeDetail compares the bits that place a request in its session, against whole seconds. One bit is added
	// to both, since the session still tells the day.
	TimeDetail float64
	// Sessions is one over the number of fragments.
	Sessions float64
	// Hosts is no share, but the number of hosts that are left.
	Hosts int
}

// Total says how useful the log still is. A host log is shared for its hosts, so this is the share of what it said
// about them, Requests times HostDetail, lowered by the geometric mean of the other two shares.
func (k Kept) Total() float64 { return k.Requests * k.HostDetail * math.Sqrt(k.TimeDetail*k.Sessions) }

// Kept returns what a remedy would leave of the whole log, without applying it. A sample counts at its expected size.
func (s *Subject) Kept(r Remedy, cut hostlog.Cut, seed uint64) Kept {
	cut = cut.WithDefaults()
	before, after := s.hosts().requests, s.hostsUnder(r).remaining(r)
	if r.MaxHosts > 0 {
		rationed := make([]int, len(after))
		for _, q := range s.hostsUnder(r).queuesFor(cut, seed) {
			for kept := range q.first(r.MaxHosts, after) {
				rationed[kept.host] += int(kept.requests)
			}
		}
		after = rationed
	}
	length := cut.Length.Seconds()
	k := Kept{
		Requests:   float64(sum(after)) / float64(sum(before)),
		HostDetail: 1,
		TimeDetail: (1 + math.Log2(length/max(r.TimeStep, time.Second).Seconds())) / (1 + math.Log2(length)),
		Sessions:   1 / float64(max(r.Split, 1)),
	}
	if bits := s.hosts().entropy(); bits > 0 {
		k.HostDetail = min(entropy(after)/bits, 1)
	}
	if r.Sample > 0 {
		k.Requests *= r.Sample
	}
	for _, n := range after {
		k.Hosts += min(n, 1)
	}
	return k
}

func sum[T ~int | ~uint64](values []T) (total T) {
	for _, n := range values {
		total += n
	}
	return total
}

// entropy returns the bits that it takes on average to name the owner of one count.
func entropy(counts []int) float64 {
	const unit = 1 << 56 // whole numbers add up alike in any order of the hosts
	total, units := float64(sum(counts)), int64(0)
	for _, n := range counts {
		if n > 0 {
			units -= int64(unit * float64(n) / total * math.Log2(float64(n)/total))
		}
	}
	return float64(units) / unit
}
