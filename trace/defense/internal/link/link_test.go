package link

// The rules of the link are tested in package maybenot, whose machines can reach them all.

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/trace"
)

func TestQueueAndHeapKeepTheirOrder(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var q queue
		var h heap
		var queued, sorted []entry
		for i, n := range rapid.SliceOf(rapid.IntRange(-3, 9)).Draw(t, "steps") {
			switch e := (entry{time.Duration(n), int64(i)}); {
			case n < 0 && len(queued) > 0:
				if q.pop() != queued[0] || h.pop() != sorted[0] {
					t.Fatal("an entry came out of turn")
				}
				queued, sorted = queued[1:], sorted[1:]
			case n%3 == 0:
				q.pushFront(e)
				h.push(e)
				queued, sorted = slices.Insert(queued, 0, e), append(sorted, e)
			default:
				q.push(e)
				h.push(e)
				queued, sorted = append(queued, e), append(sorted, e)
			}
			slices.SortStableFunc(sorted, func(a, b entry) int { return cmp.Compare(a.at, b.at) })
		}
	})
}

func TestPeakRateIsThatOfTheBusiestWindow(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var v trace.Trace
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 59), 1, 50).Draw(t, "packets") {
			v.Directions, v.Times = append(v.Directions, int8(n%2*2-1)), append(v.Times, time.Duration(n/2)*20*time.Millisecond)
		}
		most := 0
		for i, from := range v.Times {
			n := 0
			for j, at := range v.Times {
				if v.Directions[i] == v.Directions[j] && at >= from && at <= from+100*time.Millisecond {
					n++
				}
			}
			most = max(most, n)
		}
		if got := PeakRate(v); got != 10*most {
			t.Fatalf("got %d, want %d", got, 10*most)
		}
	})
}
