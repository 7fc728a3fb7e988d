package defense

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/trace"
)

func TestMeasureSumsBeforeDividing(t *testing.T) {
	originals := []trace.Trace{visit("+0 -100"), visit("+0 -100 -200 -250 -280 -300")}
	defended := []trace.Trace{visit("+0 (-50) (+60) -200 (-900)"), visit("+0 -100 (+150) -200 -250 -280 -300")}
	if o := Measure(originals, defended, 1); o.Data.Value != 0.5 || math.Abs(o.Time.Value-0.25) > 1e-9 || o.Warnings != nil {
		t.Errorf("got %+v, want 0.5 and 0.25", o)
	}
	defended[0].Padding, defended[1].Padding = nil, nil
	if o := Measure(originals, defended, 1); o.Data.Value != 0.5 || o.Time.Defined() || len(o.Warnings) != 1 {
		t.Errorf("without marks: got %+v, want 0.5 and an undefined time", o)
	}
}

func TestLatencyAddsTheLastDownloadDelayToTheLongestUploadDelay(t *testing.T) {
	before := visit(strings.Repeat("+0 ", 11) + "-10 +300 +500 -1000")
	after := visit(strings.Repeat("+290 ", 11) + "+500 +510 -900 -1050")
	if o := Measure([]trace.Trace{before}, []trace.Trace{after}, 1); math.Abs(o.Time.Value-0.05)+math.Abs(o.Latency.Value-0.25) > 1e-9 {
		t.Errorf("got %v and %v, want 0.05 and 0.25", o.Time.Value, o.Latency.Value)
	}
}

func TestPacketsCostTheirBytes(t *testing.T) {
	before, after := visit("+0 -1"), visit("+0 (+0) -1")
	before.Sizes, after.Sizes = []int32{100, 900}, []int32{100, 100, 900}
	if o := Measure([]trace.Trace{before}, []trace.Trace{after}, 1); o.Data.Value != 0.1 {
		t.Errorf("got %v, want 0.1", o.Data.Value)
	}
}

func TestOverheadsOfCutTracesAreUndefined(t *testing.T) {
	unmarked := func(text string) trace.Trace {
		v := visit(text)
		v.Padding = nil
		return v
	}
	page := strings.Repeat("-1 ", 4000)
	for name, pair := range map[string][2]trace.Trace{
		"the defended trace":     {visit(page), visit(strings.Repeat("-1 (-1) ", 2500))},
		"the original":           {visit("+0 -1"), visit("+0 (-1) -1 -2")},
		"one direction":          {visit("+0 -1 +2"), unmarked("+0 -1 -1 -1")},
		"at 5,000 without marks": {visit(page), unmarked(strings.Repeat("-1 ", 5000))},
	} {
		o := Measure(slices.Repeat(pair[:1], 2), slices.Repeat(pair[1:], 2), 1)
		if o.Data.Defined() || o.Time.Defined() || o.Latency.Defined() || !strings.Contains(fmt.Sprint(o.Warnings), "in 2 visits") {
			t.Errorf("%s is cut, and the overhead is %+v", name, o)
		}
	}
}
