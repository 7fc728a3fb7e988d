// Package utility measures what a sanitized copy is still good for, against its original.
package utility

import (
	"math"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
)

// Kept says how much of a log a copy keeps. Each share runs from 0 to 1.
type Kept struct {
	Requests float64
	// Unmasked is the share of the copy's requests whose host or domain keeps its identity, and Hosts counts those.
	Unmasked float64
	Hosts    int
	// HostDetail compares the bits that it takes to say which host a request is for, after and before.
	// All masked hosts count as one.
	HostDetail float64
	// TimeDetail compares the bits that place a request in its session, against whole seconds. One bit is added
	// to both, since the session still tells the day.
	TimeDetail float64
	// Sessions is one over the number of fragments.
	Sessions float64
}

// Total sums up the shares. A host log is shared for its hosts, so this is the share of what it said about them,
// Requests times HostDetail, lowered by the geometric mean of TimeDetail and Sessions.
func (k Kept) Total() float64 { return k.Requests * k.HostDetail * math.Sqrt(k.TimeDetail*k.Sessions) }

// Measure returns what a copy keeps whose sessions were split into so many fragments.
func Measure(original, copied *grouped.Log, fragments int) Kept {
	lasting, requests, length := copied.RequestsByHost(), copied.Requests(), copied.Cut.Length.Seconds()
	lasting = slices.DeleteFunc(lasting, func(n int) bool { return n == 0 })
	k := Kept{
		Requests:   float64(requests) / float64(sum(original.Popularity)),
		Unmasked:   float64(sum(lasting)) / float64(max(requests, 1)),
		Hosts:      len(lasting),
		TimeDetail: (1 + math.Log2(length/copied.TimeStep.Seconds())) / (1 + math.Log2(length)),
		Sessions:   1 / float64(max(fragments, 1)),
	}
	k.HostDetail = k.Unmasked
	if bits := entropy(original.Popularity); bits > 0 {
		k.HostDetail = min(entropy(append(lasting, requests-sum(lasting)))/bits, 1)
	}
	return k
}

// Analyses compares what a recipient would find in a copy with what the original shows.
type Analyses struct {
	// TopKept counts those of the original's Top busiest domains that are as high in the copy. A copy that has hosts
	// and no domains is ranked by host.
	Top, TopKept int
	// HourlyVolume is the share of the original's requests by hour that the copy has in the same hours,
	// if a longer time step is spread evenly over its hours.
	HourlyVolume float64
	// The hit rates are those of a cache that all users share, and that is emptied each period.
	HitRateBefore, HitRateAfter float64
}

// Analyze repeats a recipient's analyses on an original and its copy.
func Analyze(original, copied *grouped.Log) Analyses {
	const top = 100
	before := original.Popularity
	if copied.ByDomain() {
		before = make([]int, len(before))
		for host, n := range original.Popularity {
			before[original.Domain[host]] += n
		}
	}
	wanted := original.Top(before, top)
	a := Analyses{Top: len(wanted), HourlyVolume: hourlyVolume(copied), HitRateBefore: hitRate(original), HitRateAfter: hitRate(copied)}
	for _, host := range copied.Top(copied.RequestsByHost(), top) {
		if slices.Contains(wanted, host) {
			a.TopKept++
		}
	}
	return a
}

func hourlyVolume(copied *grouped.Log) float64 {
	const hour = 60 * 60
	steps := hostlog.Cut{Length: copied.TimeStep, Zone: copied.Cut.Zone}.Clock()
	step, byStep := int64(copied.TimeStep/time.Second), map[int64]int{}
	for at, parts := range copied.Steps() {
		for _, part := range parts {
			byStep[steps.Period(at)*step] += (&grouped.Session{Rows: part.Rows}).Requests()
		}
	}
	spread := map[int64]int64{} // in requests times seconds, since whole numbers add up alike in any order
	for start, requests := range byStep {
		for at := start; at < start+step; {
			index := int64(math.Floor(float64(at) / hour))
			until := min((index+1)*hour, start+step)
			spread[index], at = spread[index]+int64(requests)*(until-at), until
		}
	}
	var shared, all int64
	for index, requests := range copied.Hourly {
		shared, all = shared+min(int64(requests)*step, spread[index]), all+int64(requests)*step
	}
	return float64(shared) / float64(all)
}

func hitRate(log *grouped.Log) float64 {
	// By host, the last period that had it and the last session that had it masked, counted from 1.
	inPeriod, inSession := make([]int, len(log.Hosts)), make([]int, len(log.Hosts))
	var misses, periods, sessions int
	for period := range log.Periods() {
		periods++
		for _, s := range period {
			sessions++
			for _, r := range s.Rows {
				cached, now := inPeriod, periods
				if r.IsMasked() {
					cached, now = inSession, sessions
				}
				if host := r.Host &^ grouped.Masked; cached[host] != now {
					cached[host], misses = now, misses+1
				}
			}
		}
	}
	return 1 - float64(misses)/float64(log.Requests())
}

func sum(counts []int) (total int) {
	for _, n := range counts {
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
