package defense

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/tracefile"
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

func timesOf(t trace.Trace, direction int8) []time.Duration {
	t.Padding = make([]bool, t.Len())
	return realTimes(t, direction)
}

func mustParse(t rapid.TB, text string) Defense {
	d, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func carry(t rapid.TB, l Link, d Defense) Defense {
	d, err := l.Carry(d)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func drawRand(t *rapid.T) *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "defense's seed"), 1))
}

// forAll checks a property of a defense on many traces.
func forAll(t *testing.T, d Defense, holds func(t *rapid.T, before, after trace.Trace)) {
	property.Check(t, func(t *rapid.T) {
		before := drawTrace(t)
		holds(t, before, d.Defend(before, drawRand(t)))
	})
}

// everyDefense names each preset of each kind.
func everyDefense() (texts []string) {
	for _, k := range Kinds() {
		switch {
		case k.Argument != "":
			texts = append(texts, k.Name+":testdata/two.def")
		case k.Presets == nil:
			texts = append(texts, k.Name)
		}
		for _, p := range k.Presets {
			texts = append(texts, k.Name+":"+p)
		}
	}
	return texts
}

func TestNoRealCellIsLostOrEarly(t *testing.T) {
	for _, text := range everyDefense() {
		t.Run(text, property.Test(func(t *rapid.T) {
			before, d := drawTrace(t), mustParse(t, text)
			// At a sparse trace's own rate, machines would keep the page from loading.
			if d.(configured).link != nil || rapid.Bool().Draw(t, "on a link") {
				delay := time.Duration(rapid.IntRange(0, 100).Draw(t, "delay")) * ms
				d = carry(t, Link{Delay: delay, PacketsPerSecond: rapid.IntRange(300, 2000).Draw(t, "rate")}, d)
			}
			o, err := defend(d, before, drawRand(t))
			if err != nil {
				t.Fatal(err)
			}
			for _, after := range []trace.Trace{o.sent, o.seen} {
				if !slices.IsSorted(after.Times) || after.Times[0] != 0 || after.Site != "a" || after.Name != "a-1" || after.Sizes != nil {
					t.Fatal("the result is no trace of the same visit")
				}
			}
			for _, direction := range []int8{trace.Outgoing, trace.Incoming} {
				ready, sent := realTimes(before, direction), realTimes(o.sent, direction)
				if !slices.EqualFunc(ready, sent, func(r, s time.Duration) bool { return s >= r }) {
					t.Fatalf("cells ready at %v were sent at %v", ready, sent)
				}
			}
		}))
	}
}

func TestPaddingAloneMovesNothing(t *testing.T) {
	for _, text := range []string{"front:client=20:proxy=50:min-window=1ms:max-window=1s", "wtf-pad"} {
		forAll(t, mustParse(t, text), func(t *rapid.T, before, after trace.Trace) {
			kept := slices.DeleteFunc(cellsOf(after), func(c cell) bool { return c.dummy })
			if !slices.Equal(kept, cellsOf(before)) || after.Padding[len(after.Padding)-1] {
				t.Fatalf("%s moved real cells, or a dummy follows the last", text)
			}
		})
	}
}

// echo follows each packet with a dummy, and knows nothing of sizes.
type echo struct{}

func (echo) Defend(t trace.Trace, _ *rand.Rand) trace.Trace {
	var cells []cell
	for _, c := range cellsOf(t) {
		cells = append(cells, c, cell{at: c.at, direction: c.direction, dummy: true})
	}
	defended := withCells(t, cells)
	defended.Sizes = t.Sizes
	return defended
}

func TestPacketsKeepTheirSizesAndDummiesShareThem(t *testing.T) {
	before := tracegen.World{Sites: 1, Cells: 1500}.Crawl(1, 0)[0]
	before.Sizes = make([]int32, before.Len())
	for i, direction := range before.Directions {
		before.Sizes[i] = map[int8]int32{trace.Outgoing: 100, trace.Incoming: 1000}[direction] + int32(i%4/3)*400
	}
	sizes := func(t trace.Trace, direction int8, dummy bool) (list []float64) {
		for _, c := range cellsOf(t) {
			if c.direction == direction && c.dummy == dummy {
				list = append(list, float64(c.size))
			}
		}
		return list
	}
	defenses := []Defense{echo{}}
	for _, text := range everyDefense() {
		defenses = append(defenses, mustParse(t, text), carry(t, Link{Delay: 10 * ms}, mustParse(t, text)))
	}
	for _, d := range defenses {
		o, err := defend(d, before, rand.New(rand.NewPCG(1, 1)))
		if err != nil || len(o.seen.Sizes) != o.seen.Len() {
			t.Fatalf("%v: %d sizes for %d packets (%v)", d, len(o.seen.Sizes), o.seen.Len(), err)
		}
		for _, direction := range []int8{trace.Outgoing, trace.Incoming} {
			want, dummies := sizes(before, direction, false), sizes(o.sent, direction, true)
			if !slices.Equal(sizes(o.sent, direction, false), want) {
				t.Errorf("%v changed the sizes of real packets", d)
			}
			mean, deviation := stat.MeanStdDev(want, nil)
			if slices.ContainsFunc(dummies, func(size float64) bool { return !slices.Contains(want, size) }) ||
				math.Abs(stat.Mean(dummies, nil)-mean) > 5*deviation/math.Sqrt(float64(len(dummies))) {
				t.Errorf("%v: the dummies' sizes set them apart", d)
			}
		}
	}
}

func TestApply(t *testing.T) {
	front := mustParse(t, "front")
	same := slices.Repeat(tracegen.World{Sites: 1}.Crawl(1, 0), 2)
	first, _ := Apply(t.Context(), front, same, 1)
	again, _, _ := Run(t.Context(), front, same, 1)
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

// constant shows the same for every visit.
type constant struct{ seen trace.Trace }

func (c constant) Defend(trace.Trace, *rand.Rand) trace.Trace { return c.seen }

func TestAFloodIsRefusedBeforeItFillsTheMemory(t *testing.T) {
	d := constant{trace.Trace{Directions: make([]int8, 1_000_020)}}
	for visits, want := range map[int]error{500: nil, 501: errFlood} {
		if _, err := Apply(t.Context(), d, slices.Repeat([]trace.Trace{visit("+0")}, visits), 1); !errors.Is(err, want) {
			t.Errorf("%d visits of a million dummies: got %v, want %v", visits, err, want)
		}
	}
}

// BenchmarkApply uses real traces and machines if TELLTALE_DATA is set.
func BenchmarkApply(b *testing.B) {
	traces, texts := tracegen.World{Sites: 20, Cells: 2000}.Crawl(10, 0), everyDefense()
	if dir := os.Getenv("TELLTALE_DATA"); dir != "" {
		traces, texts = wang(b), append(texts, "maybenot:"+filepath.Join(dir, "maybenot", "10-padding-defenses.def"))
	}
	for _, text := range texts {
		d := mustParse(b, text)
		for i, d := range []Defense{d, carry(b, Link{Delay: DefaultDelay, PacketsPerSecond: 40_000}, d)} {
			b.Run(filepath.Base(text)+[]string{"", "/link"}[i], func(b *testing.B) {
				for b.Loop() {
					if _, err := Apply(b.Context(), d, traces, 1); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.N*len(traces))/b.Elapsed().Seconds(), "traces/s")
			})
		}
	}
}

// wang returns the traces of wang14-test, cut at a minute.
func wang(t testing.TB) []trace.Trace {
	dir := os.Getenv("TELLTALE_DATA")
	if dir == "" || testing.Short() {
		t.Skip("this needs TELLTALE_DATA, and is not short")
	}
	data, err := tracefile.Read(t.Context(), []string{filepath.Join(dir, "wang14-test.tar.zst")}, tracefile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for i := range data.Traces {
		data.Traces[i] = data.Traces[i].Cut(time.Minute)
	}
	return data.Traces
}
