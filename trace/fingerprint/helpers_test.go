package fingerprint

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// A cloud makes up traces whose vectors lie around a center for each label.
type cloud struct {
	rng     *rand.Rand
	spread  float64
	centers map[string][]float32

	data    trace.Dataset
	vectors [][]float32
}

func newCloud(seed uint64, spread float64) *cloud {
	return &cloud{rng: rand.New(rand.NewPCG(seed, 99)), spread: spread, centers: map[string][]float32{}}
}

func (c *cloud) around(center []float32, spread float64) []float32 {
	v := make([]float32, 16)
	copy(v, center)
	for i := range v {
		v[i] += float32(spread * c.rng.NormFloat64())
	}
	return v
}

// add appends a trace with cells of its own. Its vector lies near those of its site and page.
func (c *cloud) add(t trace.Trace) {
	label := t.Site + t.Page
	if c.centers[label] == nil || label == "" {
		c.centers[label] = c.around(nil, 1)
	}
	n := len(c.vectors)
	for bit := range 24 {
		t.Directions = append(t.Directions, int8(n>>bit&1*2-1))
	}
	c.data.Traces = append(c.data.Traces, t)
	c.vectors = append(c.vectors, c.around(c.centers[label], c.spread))
}

func site(i int) string { return fmt.Sprint("site", i) }

// world returns rounds of one visit to each site and some unmonitored ones.
func world(seed uint64, sites, rounds, unmonitoredPerRound int, spread float64) *cloud {
	c := newCloud(seed, spread)
	for range rounds {
		for i := range sites {
			c.add(trace.Trace{Site: site(i)})
		}
		for range unmonitoredPerRound {
			c.add(trace.Trace{})
		}
	}
	return c
}

// logged fixes the order of the traces, and spaces them in time.
func (c *cloud) logged(gap time.Duration) *cloud {
	c.data.Logged = true
	for i := range c.data.Traces {
		c.data.Traces[i].Collected = time.Unix(1e9, 0).Add(time.Duration(i) * gap)
	}
	return c
}

func (c *cloud) private() *cloud {
	for i := range c.data.Traces {
		c.data.Traces[i].Private = true
	}
	return c
}

func (c *cloud) shuffleLabels() *cloud {
	traces := c.data.Traces
	c.rng.Shuffle(len(traces), func(i, j int) { traces[i].Site, traces[j].Site = traces[j].Site, traces[i].Site })
	return c
}

func (c *cloud) options(o Options) Options {
	o.Models = append([]Model{Given(c.vectors)}, o.Models...)
	return o
}

func (c *cloud) audit(t testing.TB, o Options) *result.Result {
	t.Helper()
	return must(t)(Audit(t.Context(), &c.data, c.options(o)))
}

func (c *cloud) fewShot(t testing.TB, shots ...int) *result.Result {
	t.Helper()
	return must(t)(FewShot(t.Context(), &c.data, FewShotOptions{Model: Given(c.vectors), Shots: shots}))
}

// must also checks what holds for every result.
func must(t testing.TB) func(*result.Result, error) *result.Result {
	return func(r *result.Result, err error) *result.Result {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range r.Metrics {
			if !m.Defined() && len(r.Warnings) == 0 {
				t.Errorf("%s is undefined, and no warning says why", m.Name)
			}
			share := m.Unit == result.Rate && !strings.HasSuffix(m.Name, "_overhead") && !strings.HasSuffix(m.Name, "_loss")
			if m.Low > m.Value || m.High < m.Value || share && (m.Low < 0 || m.High > 1) {
				t.Errorf("%s = %+v", m.Name, m.Estimate)
			}
		}
		for _, f := range r.Figures {
			for _, s := range f.Series {
				if slices.ContainsFunc(slices.Concat(s.X, s.Y, s.Low, s.High), math.IsNaN) || len(s.X) != len(s.Y) {
					t.Errorf("figure %s has a broken series: %+v", f.Name, s)
				}
			}
		}
		return r
	}
}

func expect(t testing.TB, r *result.Result, name string, low, high float64) {
	t.Helper()
	if got := value(r, name); !(got >= low-1e-9 && got <= high+1e-9) {
		t.Errorf("%s = %v, want %v to %v", name, got, low, high)
	}
}

func expectUndefined(t testing.TB, r *result.Result, names ...string) {
	t.Helper()
	for _, name := range names {
		if m, ok := r.Metric(name); !ok || m.Defined() {
			t.Errorf("%s = %v (present: %v), want it undefined", name, m.Value, ok)
		}
	}
}

// column returns the cells of a table's column, with estimates reduced to their values.
func column(t testing.TB, r *result.Result, table, name string) []any {
	t.Helper()
	for _, tab := range r.Tables {
		at := slices.IndexFunc(tab.Columns, func(c result.Column) bool { return c.Name == name })
		if tab.Name != table || at < 0 {
			continue
		}
		var cells []any
		for _, row := range tab.Rows {
			if e, ok := row[at].(result.Estimate); ok {
				cells = append(cells, e.Value)
			} else {
				cells = append(cells, row[at])
			}
		}
		return cells
	}
	t.Fatalf("no column %s in a table %s", name, table)
	return nil
}

func rates(t testing.TB, r *result.Result, table, name string) (values []float64) {
	t.Helper()
	for _, cell := range column(t, r, table, name) {
		values = append(values, cell.(float64))
	}
	return values
}

func figure(t testing.TB, r *result.Result, name string) result.Figure {
	t.Helper()
	at := slices.IndexFunc(r.Figures, func(f result.Figure) bool { return f.Name == name })
	if at < 0 {
		t.Fatalf("no figure %s", name)
	}
	return r.Figures[at]
}

// sameText compares by printing, so that NaN equals NaN.
func sameText(a, b any) bool { return fmt.Sprintf("%v", a) == fmt.Sprintf("%v", b) }

func traceOf(site string) trace.Trace { return trace.Trace{Site: site} }

// estimate returns a metric, which is undefined if r lacks it.
func estimate(r *result.Result, name string) result.Estimate {
	m, _ := r.Metric(name)
	return m.Estimate
}

func value(r *result.Result, name string) float64 { return estimate(r, name).Value }
