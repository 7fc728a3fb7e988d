package defense

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
)

const ms = time.Millisecond

// visit reads cells such as "+0 -120 (-130)", with times in milliseconds and dummies in brackets.
func visit(text string) trace.Trace {
	var cells []cell
	for word := range strings.FieldsSeq(text) {
		c := cell{direction: trace.Incoming, dummy: word[0] == '('}
		if word = strings.Trim(word, "()"); word[0] == '+' {
			c.direction = trace.Outgoing
		}
		c.at, _ = time.ParseDuration(word[1:] + "ms")
		cells = append(cells, c)
	}
	return withCells(trace.Trace{}, cells)
}

func drawTrace(t *rapid.T) trace.Trace {
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	outgoing := rapid.SampledFrom([]float64{0, 0.1, 0.5, 1}).Draw(t, "share outgoing")
	gap := rapid.SampledFrom([]time.Duration{0, ms, 30 * ms}).Draw(t, "gap")
	cells := make([]cell, rapid.IntRange(1, 600).Draw(t, "cells"))
	for i := range cells {
		if cells[i].direction = trace.Incoming; rng.Float64() < outgoing {
			cells[i].direction = trace.Outgoing
		}
		if i > 0 {
			cells[i].at = cells[i-1].at + time.Duration(math.Pow(rng.ExpFloat64(), 2)*float64(gap))
		}
	}
	return withCells(trace.Trace{Site: "a", Name: "a-1"}, cells)
}

func realTimes(t trace.Trace, direction int8) (times []time.Duration) {
	for i, d := range t.Directions {
		if d == direction && !t.Padding[i] {
			times = append(times, t.Times[i])
		}
	}
	return times
}

// forAll checks a property of a defense on many traces.
func forAll(t *testing.T, d Defense, property func(t *rapid.T, before, after trace.Trace)) {
	rapid.Check(t, func(t *rapid.T) {
		before := drawTrace(t)
		property(t, before, d.Defend(before, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "defense's seed"), 1))))
	})
}

func TestNoRealCellIsLostOrEarly(t *testing.T) {
	for _, p := range kinds[0].presets() {
		t.Run(p.name, func(t *testing.T) {
			forAll(t, p.simulator, func(t *rapid.T, before, after trace.Trace) {
				if !slices.IsSorted(after.Times) || after.Times[0] != 0 || after.Site != "a" || after.Name != "a-1" {
					t.Fatal("the result is no trace of the same visit")
				}
				for _, direction := range []int8{trace.Outgoing, trace.Incoming} {
					ready, sent := realTimes(before, direction), realTimes(after, direction)
					if !slices.EqualFunc(ready, sent, func(r, s time.Duration) bool { return s >= r }) {
						t.Fatalf("cells ready at %v were sent at %v", ready, sent)
					}
				}
			})
		})
	}
}

func TestFrontMovesNothingAndKeepsToItsBudget(t *testing.T) {
	forAll(t, &Front{20, 50, ms, time.Second}, func(t *rapid.T, before, after trace.Trace) {
		var kept []cell
		dummies := map[int8]int{}
		for i, c := range cellsOf(after) {
			if after.Padding[i] {
				dummies[c.direction]++
			} else {
				kept = append(kept, c)
			}
		}
		if !slices.Equal(kept, cellsOf(before)) || after.Padding[len(after.Padding)-1] {
			t.Fatal("real cells moved, or a dummy follows the last")
		}
		if dummies[trace.Outgoing] > 20 || dummies[trace.Incoming] > 50 {
			t.Fatalf("dummies by direction: %v", dummies)
		}
	})
}

func TestFrontFollowsRayleigh(t *testing.T) {
	f, rng := &Front{MinWindow: 2 * time.Second, MaxWindow: 2 * time.Second}, rand.New(rand.NewPCG(1, 2))
	var all, early float64
	for range 1000 {
		for _, c := range f.dummies(trace.Outgoing, 199, time.Hour, rng) {
			if all++; c.at < f.MaxWindow {
				early++
			}
		}
	}
	if math.Abs(all/1000-100) > 5 || math.Abs(early/all-(1-math.Exp(-0.5))) > 0.01 {
		t.Errorf("%.1f dummies a visit, %.3f of them within the window; want 100 and 0.393", all/1000, early/all)
	}
}

func TestTamarawHasFixedRatesAndLengths(t *testing.T) {
	forAll(t, &Tamaraw{40 * ms, 12 * ms, 100}, func(t *rapid.T, before, after trace.Trace) {
		end := before.Duration() + costOf(before, after, true).delay
		for direction, interval := range map[int8]time.Duration{trace.Outgoing: 40 * ms, trace.Incoming: 12 * ms} {
			times := timesOf(after, direction)
			for i, at := range times {
				if at != time.Duration(i)*interval {
					t.Fatalf("cell %d of direction %d left at %v", i, direction, at)
				}
			}
			if n := len(times); n == 0 || n%100 != 0 || times[n-1]+interval < end || times[n-100] > end {
				t.Fatalf("%d cells in direction %d, for a load of %v", len(times), direction, end)
			}
		}
		var order []int8
		for i, direction := range after.Directions {
			if !after.Padding[i] {
				order = append(order, direction)
			}
		}
		if !slices.Equal(order, before.Directions) {
			t.Fatal("a real cell overtook another")
		}
	})
}

func TestTamarawByHand(t *testing.T) {
	got := (&Tamaraw{20 * ms, 10 * ms, 3}).Defend(visit("+0 -5 +6 -7"), nil)
	if want := visit("+0 (-0) -10 +20 -20 (+40)"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRegulatorCapsDelayAndDummies(t *testing.T) {
	r := &Regulator{277, 0.94, 3.55, 100, 3.95, 300 * ms}
	forAll(t, r, func(t *rapid.T, before, after trace.Trace) {
		sent := realTimes(after, trace.Outgoing)
		for i, ready := range realTimes(before, trace.Outgoing) {
			if sent[i]-ready > r.Cap {
				t.Fatalf("an upload cell waited %v", sent[i]-ready)
			}
		}
		download := timesOf(after, trace.Incoming)
		if dummies := len(download) - len(timesOf(before, trace.Incoming)); dummies > r.Budget {
			t.Fatalf("%d dummies in the download", dummies)
		}
		for i := cellsBeforeSurge; i < len(download); i++ {
			if gap := download[i] - download[i-1]; gap < seconds(1/r.Rate) {
				t.Fatalf("download cells %v apart", gap)
			}
		}
	})
}

func TestRegulatorSurgesDecayAndRestart(t *testing.T) {
	r := &Regulator{Rate: 100, Decay: 0.5, Threshold: 5, Ratio: 4}
	times := slices.Concat(make([]time.Duration, 10), slices.Repeat([]time.Duration{3 * time.Second}, 100))
	download := r.download(times, 1000)
	rateAt := func(at time.Duration) float64 {
		i := slices.IndexFunc(download, func(c cell) bool { return c.at > at })
		return 1 / (download[i+1].at - download[i].at).Seconds()
	}
	for at, want := range map[time.Duration]float64{0: 100, time.Second: 50, 2 * time.Second: 25, 3300 * ms: 85} {
		if got := rateAt(at); math.Abs(got/want-1) > 0.05 {
			t.Errorf("%.1f cells a second at %v, want %v", got, at, want)
		}
	}
	if got, want := len(r.uploadSlots(download, 0)), 1+(len(download)-10)/4; got != want {
		t.Errorf("%d upload slots, want %d", got, want)
	}
}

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
	defended[1] = visit("+0 (-10) -100")
	if o := Measure(originals, defended, 1); !strings.Contains(fmt.Sprint(o.Warnings), "cut short") {
		t.Errorf("a trace that lost cells gave the warnings %q", o.Warnings)
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"FRONT":                        "front:client=1700:proxy=1700:min-window=1s:max-window=14s",
		"tamaraw:fast:multiple=500":    "tamaraw:out=14ms:in=4ms:multiple=500",
		"regulator:decay=0.9":          "regulator:rate=277:decay=0.9:threshold=3.55:budget=3550:ratio=3.95:cap=1.77s",
		"wtf-pad":                      `unknown defense "wtf-pad"; choose front, tamaraw or regulator`,
		"front:ft-3":                   `front has no preset "ft-3"; choose ft-1 or ft-2`,
		"tamaraw:l=5":                  `tamaraw: unknown setting "l"; choose from out, in, multiple`,
		"tamaraw:in=0.012":             `tamaraw: cannot read "in=0.012"; in takes a time from 1ms to 1s`,
		"front:min-window=20s":         "front: max-window takes a time from 20s to 1h, not 14s",
		"regulator:light:decay=nan":    "regulator: decay takes a number from 0.01 to 1, not NaN",
		"front:client=0:max-window=1m": "front: client takes a whole number from 1 to 100000, not 0",
	} {
		d, err := Parse(text)
		got := fmt.Sprint(d)
		if err != nil {
			got = err.Error()
		} else if again, err := Parse(got); err != nil || !reflect.DeepEqual(again, d) {
			t.Errorf("%s does not parse back: %v", got, err)
		}
		if got != want {
			t.Errorf("Parse(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestApply(t *testing.T) {
	front, _ := Parse("front")
	same := slices.Repeat(tracegen.World{Sites: 1}.Crawl(1, 0), 2)
	first, _ := Apply(t.Context(), front, same, 1)
	again, _ := Apply(t.Context(), front, same, 1)
	other, _ := Apply(t.Context(), front, same, 2)
	if !reflect.DeepEqual(first, again) || reflect.DeepEqual(first, other) || reflect.DeepEqual(first[0], first[1]) {
		t.Error("padding must follow from the seed, and differ between visits")
	}
	for want, bad := range map[string]trace.Trace{"needs cell times": {Directions: []int8{1}}, "cut the traces": visit("+0 -4000000")} {
		if _, err := Apply(t.Context(), front, []trace.Trace{bad}, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkApply(b *testing.B) {
	traces := tracegen.World{Sites: 20, Cells: 2000}.Crawl(10, 0)
	for _, p := range kinds[0].presets() {
		b.Run(p.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Apply(context.Background(), p.simulator, traces, 1); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
