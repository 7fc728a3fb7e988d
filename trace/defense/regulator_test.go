package defense

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/trace"
)

func TestRegulatorCapsDelayAndDummies(t *testing.T) {
	forAll(t, mustParse(t, "regulator:budget=100:cap=300ms"), func(t *rapid.T, before, after trace.Trace) {
		sent := realTimes(after, trace.Outgoing)
		for i, ready := range realTimes(before, trace.Outgoing) {
			if sent[i]-ready > 300*ms {
				t.Fatalf("an upload cell waited %v", sent[i]-ready)
			}
		}
		ready := timesOf(before, trace.Incoming)
		if len(ready) <= openingCells {
			return
		}
		surges := slices.DeleteFunc(cellsOf(after), func(c cell) bool { return c.direction != trace.Incoming || c.at < ready[openingCells] })
		for i := 1; i < len(surges); i++ {
			if gap := surges[i].at - surges[i-1].at; gap < time.Second/277 {
				t.Fatalf("download cells %v apart", gap)
			}
		}
		if dummies := slices.DeleteFunc(surges, func(c cell) bool { return !c.dummy }); len(dummies) > 100 {
			t.Fatalf("%d dummies in the download", len(dummies))
		}
	})
}

func TestRegulatorHidesTheOpening(t *testing.T) {
	got := mustParse(t, "regulator:ratio=1000").Defend(visit("+0 -33 -34 +35 -377"), rand.New(rand.NewPCG(1, 1)))
	if want := visit("+0 (-0) -100 +200 -200 (-300) (+400) -400 (+600)"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRegulatorSurgesDecayAndRestart(t *testing.T) {
	d := mustParse(t, "regulator:rate=100:decay=0.5:threshold=5:ratio=4:budget=100000")
	after := d.Defend(visit(strings.Repeat("-0 ", 11)+strings.Repeat("-3000 ", 100)), rand.New(rand.NewPCG(1, 1)))
	download := timesOf(after, trace.Incoming)
	for at, want := range map[time.Duration]float64{0: 100, time.Second: 50, 2 * time.Second: 25, 3300 * ms: 85} {
		i, _ := slices.BinarySearch(download, at)
		if got := 1 / (download[i+1] - download[i]).Seconds(); math.Abs(got/want-1) > 0.05 {
			t.Errorf("%.1f cells a second at %v, want %v", got, at, want)
		}
	}
	if got, want := len(timesOf(after, trace.Outgoing)), 1+len(download)/4; got != want {
		t.Errorf("%d upload cells, want %d", got, want)
	}
}
