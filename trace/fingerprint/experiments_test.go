package fingerprint

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

func TestTopSitesComeFromAnEarlierStretch(t *testing.T) {
	c := newCloud(1, 0.2)
	for i := range 72 * 10 { // three days; the favorites change after the first
		if i < 240 {
			c.add(traceOf(site([]int{0, 0, 1, 1, 2}[i%5])))
		} else {
			c.add(traceOf(site([]int{0, 0, 3, 3, 3, 1}[i%6])))
		}
	}
	c.logged(6 * time.Minute)
	for stretch, scored := range map[Stretch]float64{{Time: 24 * time.Hour}: 480, {Traces: 50}: 670, {}: 620} {
		r := c.audit(t, Options{Monitored: Monitored{Top: 2}, CountFor: stretch})
		expect(t, r, "traces", scored, scored)
		expect(t, r, "counted_traces", 720-scored, 720-scored)
		if got := column(t, r, "sites", "site"); len(got) != 2 || !slices.Contains(got, any(site(0))) || !slices.Contains(got, any(site(1))) {
			t.Errorf("counting for %v chose %v", stretch, got)
		}
		if got := figure(t, r, "top_overlap").Series[0].Y; !slices.Equal(got, []float64{2, 1, 1}) {
			t.Errorf("overlap: %v", got)
		}
		if got := figure(t, r, "popularity").Series[0].Y; !slices.Equal(got, []float64{96, 96, 48}) {
			t.Errorf("popularity: %v", got)
		}
	}
	expect(t, c.audit(t, Options{Monitored: Monitored{Top: 100}}), "traces", 360, 360) // never more than half is counted
}

func TestSubsetsScoreAsTheyWouldAlone(t *testing.T) {
	c := world(1, 12, 40, 4, 0.9)
	r := c.audit(t, Options{SetSizes: []int{6, 1, 50}, RandomSets: 3, RandomSetSize: 1})
	if got := rates(t, r, "set_sizes", "baseline_accuracy"); !slices.Equal(got, []float64{15. / 16, 10. / 16, 4. / 16}) {
		t.Errorf("baselines: %v", got)
	}
	if got := rates(t, r, "set_sizes", "accuracy"); got[2] != value(r, "accuracy") || got[0] <= got[2] {
		t.Errorf("accuracies %v, and %v with all sites", got, value(r, "accuracy"))
	}
	var alone []float64
	for i := range 12 {
		alone = append(alone, value(c.audit(t, Options{Monitored: Monitored{List: []string{site(i)}}}), "average_precision"))
	}
	for _, got := range rates(t, r, "random_sets", "average_precision") {
		if !slices.Contains(alone, got) {
			t.Errorf("a random set has average precision %v, and the single sites %v", got, alone)
		}
	}
}

func TestSubsetsAreDrawnAmongVisitedSites(t *testing.T) {
	c, list := world(1, 3, 40, 4, 0.5), []string{}
	for i := range 100 {
		list = append(list, site(i))
	}
	o := Options{Monitored: Monitored{List: list}, SetSizes: []int{1, 2, 50}, RandomSets: 8, RandomSetSize: 2}
	for _, r := range []*result.Result{c.audit(t, o), c.follow(t, o, Live{}, nil)} {
		if got := column(t, r, "set_sizes", "set"); !sameText(got, []string{"1 site", "2 sites", "3 sites"}) {
			t.Errorf("nested sets: %v", got)
		}
		if got := rates(t, r, "random_sets", "baseline_accuracy"); !slices.Equal(got, slices.Repeat([]float64{5. / 7}, 8)) {
			t.Errorf("of each random set, 2 in 7 visits should be monitored; the baselines are %v", got)
		}
	}

	// A site can be popular while counting, and never be visited again.
	c = world(1, 2, 10, 0, 0.5)
	for range 100 {
		c.add(traceOf(site(0)))
	}
	r := c.logged(time.Second).audit(t, Options{Monitored: Monitored{Top: 2}, CountFor: Stretch{Traces: 20}, RandomSets: 8, RandomSetSize: 1})
	if got := rates(t, r, "random_sets", "accuracy"); !slices.ContainsFunc(got, math.IsNaN) || slices.Contains(got, 1) {
		t.Errorf("accuracies: %v", got)
	}
}

func TestModelsAreComparedOnOneStream(t *testing.T) {
	sharp, blurred := world(1, 8, 30, 8, 0.2), world(1, 8, 30, 8, 2)
	got := rates(t, sharp.audit(t, Options{Models: []Model{Given(blurred.vectors)}}), "models", "accuracy")
	want := []float64{value(sharp.audit(t, Options{}), "accuracy"), value(blurred.audit(t, Options{}), "accuracy")}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func (c *cloud) visits() (visits []Visit) {
	for _, t := range c.data.Traces {
		visits = append(visits, Visit{Trace: t})
	}
	return visits
}

// follow gives the cloud's traces to Follow, in the roles that role returns.
func (c *cloud) follow(t *testing.T, o Options, live Live, role func(i int) Role) *result.Result {
	t.Helper()
	visits := c.visits()
	for i := range visits {
		if role != nil {
			visits[i].Role = role(i)
		}
	}
	if len(live.Training.PerSite) == 0 {
		o = c.options(o)
	}
	return must(t)(Follow(t.Context(), slices.Values(visits), o, live))
}

func TestCrawledVisitsSeedTheMeans(t *testing.T) {
	const crawled = 50
	live, role := Live{Crawls: true}, func(i int) Role { return map[bool]Role{true: Crawled}[i < crawled] }
	c := world(1, 10, 45, 0, 0.2)
	r := c.follow(t, Options{Threshold: 1}, live, role)
	expect(t, r, "traces", 400, 400)
	if got := rates(t, r, "training", "generalized_recall"); !slices.Equal(got, []float64{1, 1, 390. / 400}) {
		t.Errorf("with a faithful crawl: %v", got)
	}
	copy(c.vectors, world(2, 10, 5, 0, 0.2).vectors)
	got := rates(t, c.follow(t, Options{Threshold: 1}, live, role), "training", "generalized_recall")
	if frozen, updated, online := got[0], got[1], got[2]; frozen > 0.3 || updated < 0.7 || online != 390./400 {
		t.Errorf("with a crawl unlike the real visits: %v", got)
	}
}

func TestFollowEqualsAuditAtAnyBatchSize(t *testing.T) {
	c := world(1, 30, 40, 5, 0.8).logged(time.Minute)
	for _, o := range []Options{
		{}, {Monitored: Monitored{List: []string{site(3), "absent", site(4)}}, SetSizes: []int{1, 3}},
		{Monitored: Monitored{Top: 5}, SetSizes: []int{2}}, {Monitored: Monitored{Sampled: 20}, HalfLife: 9},
	} {
		want := c.audit(t, o)
		for _, batch := range []int{100, 777} {
			got := c.follow(t, o, Live{Batch: batch}, nil)
			if !sameText([]any{got.Metrics, got.Tables, got.Figures}, []any{want.Metrics, want.Tables, want.Figures}) {
				t.Errorf("%v in batches of %d:\n%v\nwant\n%v", o.Monitored, batch, got.Metrics, want.Metrics)
			}
		}
	}
}

func TestLiveFiguresMoveOnlyInBatches(t *testing.T) {
	var shown []float64
	private := true
	live := Live{Batch: 100, OnBatch: func(report func() *result.Result) {
		r := report()
		shown = append(shown, value(r, "traces"))
		if len(r.Tables) > 0 || slices.ContainsFunc(r.Figures, func(f result.Figure) bool { return f.Name == "false_negatives_by_traces" }) {
			t.Error("a live report tells of single sites")
		}
		alongStream := slices.ContainsFunc(r.Figures, func(f result.Figure) bool { return f.Name == "instant_accuracy" })
		if alongStream == private {
			t.Errorf("with private circuits %v, a live report has a curve along the stream: %v", private, alongStream)
		}
	}}
	c := world(1, 7, 43, 0, 0.5).private()
	expect(t, c.follow(t, Options{}, live, nil), "traces", 301, 301)
	if !slices.Equal(shown, []float64{100, 200}) {
		t.Errorf("live reports came at %v traces; one at 300 would give the last circuit away", shown)
	}

	shown, private = nil, false
	for i := range c.data.Traces[:199] {
		c.data.Traces[i].Private = false
	}
	if c.follow(t, Options{}, live, nil); !slices.Equal(shown, []float64{100}) {
		t.Errorf("live reports came at %v traces; the second batch holds a single private circuit", shown)
	}
	if err := (Live{Batch: 1}).Check(Options{}); err == nil {
		t.Error("batches of one trace were accepted")
	}
}

func TestEntryVisitsAreScoredButTeachNothing(t *testing.T) {
	c := world(1, 5, 60, 0, 0.2).logged(time.Second)
	want := c.audit(t, Options{})
	mixed := newCloud(1, 0)
	for i, tr := range c.data.Traces { // each visit comes from the entry too, there looking like the next site
		mixed.data.Traces = append(mixed.data.Traces, tr, tr)
		mixed.vectors = append(mixed.vectors, c.vectors[(i+1)%len(c.vectors)], c.vectors[i])
	}
	r := mixed.follow(t, Options{}, Live{}, func(i int) Role { return []Role{AtEntry, Genuine}[i%2] })
	expect(t, r, "entry_traces", 300, 300)
	expect(t, r, "entry_accuracy", 0, 0)
	for _, m := range want.Metrics {
		if got, _ := r.Metric(m.Name); !sameText(got, m) {
			t.Errorf("got %v, want %v", got, m)
		}
	}
	r = c.private().follow(t, Options{}, Live{}, func(int) Role { return AtEntry })
	if _, scored := r.Metric("entry_traces"); scored {
		t.Error("entry visits that did not opt in were scored")
	}
}

func TestTrainingComesBetweenCountingAndScoring(t *testing.T) {
	c := world(1, 4, 50, 0, 0.2).logged(time.Second)
	var trainedOn []string
	training := Training{PerSite: []int{10, 3}, Train: func(_ context.Context, traces []trace.Trace) (Model, error) {
		trainedOn = append(trainedOn, fmt.Sprint(len(traces), " from ", traces[0].Collected.Unix()-1e9))
		return Given(c.vectors), nil
	}}
	options := Options{Monitored: Monitored{Top: 2}, CountFor: Stretch{Traces: 40}}
	r := c.follow(t, options, Live{Training: training}, nil)
	if !sameText(trainedOn, []string{"20 from 40", "6 from 40"}) || len(column(t, r, "models", "model")) != 2 {
		t.Errorf("trained on %v", trainedOn)
	}
	expect(t, r, "traces", 200-40-38, 200-40-38)

	ctx, cancel := context.WithCancel(t.Context())
	training.Train = func(context.Context, []trace.Trace) (Model, error) { cancel(); return Model{}, ctx.Err() }
	r = must(t)(Follow(ctx, slices.Values(c.visits()), options, Live{Training: training}))
	expect(t, r, "traces", 0, 0)
}

func TestReadList(t *testing.T) {
	const text = "# news\r\nhttps://WWW.Example.co.uk:8443/a?b\r\n\r\n example.co.uk \r\n192.0.2.1:8060\rSite A"
	for destinations, want := range map[bool][]string{
		true:  {"example.co.uk", "192.0.2.1:8060", "site a"},
		false: {"https://WWW.Example.co.uk:8443/a?b", "example.co.uk", "192.0.2.1:8060", "Site A"},
	} {
		if got, err := ReadList(strings.NewReader(text), destinations); err != nil || !slices.Equal(got.List, want) {
			t.Errorf("got %q, %v; want %q", got.List, err, want)
		}
	}
	if _, err := ReadList(strings.NewReader("# nothing\n"), false); err == nil {
		t.Error("an empty list was accepted, and would monitor every site")
	}
}

func FuzzReadList(f *testing.F) {
	f.Add("# news\nhttps://www.example.com/a\n[2001:db8::1]:443\n", true)
	f.Fuzz(func(t *testing.T, text string, destinations bool) {
		if m, err := ReadList(strings.NewReader(text), destinations); err == nil && len(m.List) == 0 {
			t.Errorf("%q stands for every site", text)
		}
	})
}
