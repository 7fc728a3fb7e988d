package hostlog

import (
	"iter"
	"math"
)

// A Sum stands for the requests of one user for one host in one bin of time, which a database can count.
// A bin is a period, or with an idle gap, a stretch of Unix time as long as the gap.
type Sum struct {
	User, Host  uint32
	Count       uint32
	Slots       uint32 // as in a Visit
	First, Last int64  // Unix seconds
}

// Stream turns sums that are sorted by bin into periods, and holds only those that are not yet complete.
// Users must be numbered in sorted order. Several sums may have the same user, host and bin.
// It panics if cut is not valid.
func Stream(cut Cut, sums iter.Seq2[Sum, error]) iter.Seq2[*Period, error] {
	return func(yield func(*Period, error) bool) {
		c := NewCounter(cut)
		release := func(before int64) bool {
			for _, p := range c.take(before) {
				if !yield(p, nil) {
					return false
				}
			}
			return true
		}
		released := int64(math.MinInt64)
		for s, err := range sums {
			if err != nil {
				yield(nil, err)
				return
			}
			bin, settled := c.locate(s.First)
			if settled > released {
				if released = settled; !release(settled) {
					return
				}
			}
			c.addSum(s, bin)
		}
		release(math.MaxInt64)
	}
}

// locate returns the bin of t, and a period before which no session can begin or go on in that bin or a later one,
// other than those that are open now.
func (c *Counter) locate(t int64) (bin, settled int64) {
	if c.cut.Gap == 0 {
		bin = c.clock.Period(t)
		return bin, bin
	}
	const setBack = 2 * 60 * 60 // the most by which a zone's clocks go back
	bin = floorDiv(t, c.width)
	return bin, floorDiv(c.clock.Local((bin-1)*c.width)-setBack, c.clock.length)
}

func (c *Counter) addSum(s Sum, bin int64) {
	c.reserve(s.User+1, s.Host+1)
	t := c.latest[s.User]
	if t == nil || t.base != bin*c.width {
		t = c.tally(Request{Time: s.First, User: s.User}, bin)
	}
	t.visits = append(t.visits, Visit{s.Host, s.Count, uint32(s.First - t.origin()), uint32(s.Last - t.origin()), s.Slots})
	t.start, t.end = min(t.start, s.First), max(t.end, s.Last)
}
