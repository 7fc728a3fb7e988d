package defense

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/trace"
)

func TestTamarawHasFixedRatesAndLengths(t *testing.T) {
	paper := mustParse(t, "tamaraw")
	for _, d := range []Defense{paper, carry(t, Link{Delay: 7 * ms, PacketsPerSecond: 1000}, paper)} {
		forAll(t, d, func(t *rapid.T, before, after trace.Trace) {
			end, slack := before.Duration()+costOf(before, after, true).delay, time.Duration(0)
			if d != paper {
				slack = 50 * ms // a side learns that the other is done at its next slot
			}
			for direction, interval := range map[int8]time.Duration{trace.Outgoing: 40 * ms, trace.Incoming: 12 * ms} {
				times := timesOf(after, direction)
				for i, at := range times {
					if at != time.Duration(i)*interval {
						t.Fatalf("cell %d of direction %d left at %v", i, direction, at)
					}
				}
				if n := len(times); n == 0 || n%100 != 0 || times[n-1]+interval < end || times[n-100] > end+slack {
					t.Fatalf("%d cells in direction %d, for a load of %v", len(times), direction, end)
				}
			}
			kept := slices.DeleteFunc(cellsOf(after), func(c cell) bool { return c.dummy })
			if d == paper && !slices.Equal(withCells(after, kept).Directions, before.Directions) {
				t.Fatal("a real cell overtook another")
			}
		})
	}
}

func TestTamarawByHand(t *testing.T) {
	got := mustParse(t, "tamaraw:out=20ms:in=10ms:multiple=3").Defend(visit("+0 -5 +6 -7"), nil)
	if want := visit("+0 (-0) -10 +20 -20 (+40)"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// The usual simulator pads n cells to (floor(n/L) + G) L, where G is g with the chance 2^-g.
func TestTamarawPadsToARandomFurtherMultiple(t *testing.T) {
	d, rng := mustParse(t, "tamaraw:out=10ms:multiple=2:further=0.5"), rand.New(rand.NewPCG(1, 1))
	shares := map[int]float64{}
	for range 4000 {
		shares[len(timesOf(d.Defend(visit("+0 +10"), rng), trace.Outgoing))] += 1.0 / 4000
	}
	for cells, want := range map[int]float64{2: 0, 4: 0.5, 5: 0, 6: 0.25, 8: 0.125} {
		if math.Abs(shares[cells]-want) > 0.04 {
			t.Errorf("%d cells in a share of %.3f, want %v", cells, shares[cells], want)
		}
	}
}
