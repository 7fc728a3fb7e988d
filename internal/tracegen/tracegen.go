// Package tracegen generates synthetic Tor traces for the demo, the tests and the benchmarks.
//
// A synthetic page is a series of requests and responses, and each visit to it differs a little.
// The traces resemble real ones just enough to exercise the code: no figure measured on them says
// anything about Tor.
package tracegen

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

// A World is a set of synthetic sites. Equal worlds give equal traces.
type World struct {
	Sites int
	Pages int // for each site; 0 means 1
	Cells int // the median length of a page; 0 means 400
	// Noise is how much the visits to a page differ, from 0 (the usual amount) up. At 1 it is doubled.
	Noise float64
	// Drift is how many times each part of a page is replaced during a Stream.
	Drift float64
	// Skew is the exponent of the sites' popularity in a Stream, above 1. With 0, all are equally popular.
	Skew float64
	Seed uint64
}

// Site returns the name of the site with the given rank, counted from 0.
func Site(rank int) string { return fmt.Sprintf("site-%02d.example", rank) }

// Crawl returns visits to each site in turn, and then one visit each to further, unmonitored pages.
// The traces have cell times, but no collection time.
func (w World) Crawl(visitsPerSite, unmonitored int) []trace.Trace {
	rng := rand.New(rand.NewPCG(w.Seed, 1))
	traces := make([]trace.Trace, 0, w.Sites*visitsPerSite+unmonitored)
	for site := range w.Sites {
		for visit := range visitsPerSite {
			t := w.visit(site, visit, 0, rng)
			t.Name = fmt.Sprintf("%d-%d", site, visit)
			traces = append(traces, t)
		}
	}
	for i := range unmonitored {
		t := w.visit(w.Sites+i, 0, 0, rng)
		t.Site, t.Page, t.Name = "", "", fmt.Sprint(i)
		traces = append(traces, t)
	}
	return traces
}

// Stream yields labeled visits in the order of their collection, spread evenly over span.
// It takes constant memory, however many sites and visits there are.
func (w World) Stream(visits int, span time.Duration) iter.Seq[trace.Trace] {
	return func(yield func(trace.Trace) bool) {
		rng := rand.New(rand.NewPCG(w.Seed, 2))
		pick := func() int { return rng.IntN(w.Sites) }
		if w.Skew > 1 {
			zipf := rand.NewZipf(rng, w.Skew, 1, uint64(w.Sites-1))
			pick = func() int { return int(zipf.Uint64()) }
		}
		start := time.Date(2020, time.July, 3, 0, 0, 0, 0, time.UTC)
		for i := range visits {
			elapsed := float64(i) / float64(visits)
			t := w.visit(pick(), rng.IntN(math.MaxInt32), elapsed*w.Drift, rng)
			t.Name = fmt.Sprint(i)
			t.Collected = start.Add(time.Duration(elapsed * float64(span))).Truncate(time.Millisecond)
			if !yield(t) {
				return
			}
		}
	}
}

// AtEntry returns a visit that was recorded at the exit as the entry would have seen it:
// incoming cells later by delay and outgoing ones earlier, so that the two directions interleave differently.
func AtEntry(t trace.Trace, delay time.Duration) trace.Trace {
	var out, in []time.Duration
	for i, at := range t.Times {
		if t.Directions[i] == trace.Outgoing {
			out = append(out, at)
		} else {
			in = append(in, at+2*delay)
		}
	}
	t.Directions, t.Times = nil, nil
	for len(out)+len(in) > 0 {
		if len(in) == 0 || len(out) > 0 && out[0] <= in[0] {
			t.Directions, t.Times, out = append(t.Directions, trace.Outgoing), append(t.Times, out[0]), out[1:]
		} else {
			t.Directions, t.Times, in = append(t.Directions, trace.Incoming), append(t.Times, in[0]), in[1:]
		}
	}
	return t
}

// A resource is one exchange of a page load.
type resource struct {
	request, response float64 // in cells
	wait              float64 // before the request, in seconds
}

// sharedResources is how many of a site's resources, from the first, are the same on all its pages.
const sharedResources = 6

// resources works out a page from its identity alone, so that a World needs no memory for its sites.
// Each resource is replaced once for each unit of age, at a moment of its own.
func (w World) resources(site, page int, age float64) []resource {
	source := rand.NewPCG(w.Seed^0x9e3779b97f4a7c15, uint64(site))
	rng := rand.New(source)
	cells := float64(cmp.Or(w.Cells, 400)) * math.Exp(0.6*rng.NormFloat64())
	parts := make([]resource, 2+int(math.Sqrt(cells)*(0.3+0.6*rng.Float64())))
	pace := 0.05 + 0.3*rng.Float64()
	identity := rng.Uint64()
	for i := range parts {
		part := identity + uint64(i)<<16
		if i >= sharedResources {
			part += uint64(page)
		}
		source.Seed(part, 0)
		source.Seed(part, 1+uint64(age+rng.Float64()))
		parts[i] = resource{
			request:  1 + 1.5*rng.ExpFloat64(),
			response: cells / float64(len(parts)) * rng.ExpFloat64(),
			wait:     pace * rng.ExpFloat64(),
		}
	}
	return parts
}

const (
	cellGap     = 700 * time.Microsecond
	sendmeEvery = 50 // incoming cells between two acknowledgments
)

func (w World) visit(site, number int, age float64, rng *rand.Rand) trace.Trace {
	t := trace.Trace{Site: Site(site)}
	page := 0
	if w.Pages > 1 {
		page = number % w.Pages
		t.Page = fmt.Sprint(page)
	}
	noise := 1 + w.Noise
	vary := func(x, spread float64) float64 { return x * math.Exp(spread*noise*rng.NormFloat64()) }
	var now time.Duration
	add := func(direction int8) {
		t.Directions, t.Times = append(t.Directions, direction), append(t.Times, now)
		now += cellGap
	}
	pause := func(seconds float64) { now += time.Duration(seconds*1e6) * time.Microsecond }

	roundTrip, received := vary(0.2, 0.15), 0
	for i, part := range w.resources(site, page, age) {
		if i > 0 {
			if rng.Float64() < 0.03*noise { // cached
				continue
			}
			pause(vary(part.wait, 0.2))
		}
		for range max(1, int(vary(part.request, 0.08))) {
			add(trace.Outgoing)
		}
		pause(vary(roundTrip, 0.1))
		for range 1 + int(vary(part.response, 0.06)) {
			add(trace.Incoming)
			if received++; received%sendmeEvery == 0 {
				add(trace.Outgoing)
			}
		}
	}
	return t
}
