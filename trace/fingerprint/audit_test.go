package fingerprint

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

func TestAuditOfAWorkedExample(t *testing.T) {
	c := newCloud(1, 0)
	for _, label := range []string{"a", "a", "b", "b", "", "", "a", "b"} {
		c.add(traceOf(label))
	}
	c.vectors = [][]float32{
		{1, 0, 0},   // missed: no site is known
		{2, 0, 0},   // right
		{0, 1, 0},   // missed: b is not known, and a is far
		{0, 1, 0.1}, // right
		{0, 0, 1},   // dismissed
		{1, 0, 0.1}, // false alarm
		{0, 1, 0},   // taken for b
		{0, 3, 0},   // right
	}
	r := c.logged(time.Second).audit(t, Options{Threshold: 0.5})
	for name, want := range map[string]float64{
		"traces": 8, "sites": 2, "accuracy": 4. / 8, "baseline_accuracy": 2. / 8,
		"generalized_precision": 3. / 5, "generalized_recall": 3. / 6, "false_positive_rate": 1. / 2,
	} {
		expect(t, r, name, want, want)
	}
	got := fmt.Sprint(column(t, r, "sites", "site"), column(t, r, "sites", "false_alarms"))
	if missed := rates(t, r, "sites", "false_negative_rate"); got != "[b a] [1 1]" || !slices.Equal(missed, []float64{1. / 3, 2. / 3}) {
		t.Errorf("sites: %v, with rates %v", got, missed)
	}
}

func TestShuffledLabelsGiveChance(t *testing.T) {
	c := world(1, 20, 90, 20, 0.4)
	r := c.audit(t, Options{})
	expect(t, r, "average_precision", 0.97, 1)
	expect(t, r, "generalized_f1", value(r, "best_generalized_f1")-0.02, 1)
	expect(t, r, "generalized_recall", 0.9, 1)
	expect(t, c.fewShot(t, 5), "accuracy_5_shot", 0.95, 1)

	r = c.shuffleLabels().audit(t, Options{})
	expect(t, r, "average_precision", 0.46, 0.54) // half of the traces are monitored
	expect(t, r, "generalized_precision", 0, 0.04)
	expect(t, r, "generalized_recall", 0, 0.07)
	expect(t, r, "accuracy", 0, value(r, "baseline_accuracy"))
	expect(t, c.fewShot(t, 5), "accuracy_5_shot", 0.035, 0.065)
	if !strings.Contains(r.Advice, "does not prove the sites safe") {
		t.Errorf("advice: %s", r.Advice)
	}
}

func TestAuditOfAPrefixIsAPrefixOfTheAudit(t *testing.T) {
	curve := func(c *cloud) []float64 {
		return figure(t, c.logged(time.Second).audit(t, Options{Window: 25}), "instant_accuracy").Series[0].Y
	}
	want := curve(world(1, 10, 50, 10, 0.8))
	changed := world(1, 10, 50, 10, 0.8)
	visit.Shuffle(changed.rng, changed.vectors[500:])
	if got := curve(changed); !slices.Equal(got[:20], want[:20]) || slices.Equal(got[20:], want[20:]) {
		t.Errorf("got %v, want it to part from %v after 20 points", got, want)
	}
}

func TestResultDependsOnlyOnTheDataAndTheSeed(t *testing.T) {
	c := world(1, 10, 30, 10, 0.8)
	want := c.audit(t, Options{Seed: 3}).Metrics
	if sameText(c.audit(t, Options{Seed: 4}).Metrics, want) {
		t.Error("the seed changes nothing")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	slices.Reverse(c.data.Traces)
	slices.Reverse(c.vectors)
	for i, tr := range c.data.Traces {
		if tr.Site != "" {
			c.data.Traces[i].Site = fmt.Sprint('z' - tr.Site[4])
		}
	}
	if got := c.audit(t, Options{Seed: 3}).Metrics; !sameText(got, want) {
		t.Errorf("with other names, order and threads:\n%v\nwant\n%v", got, want)
	}
}

func TestCollectionTimesOrderTheStream(t *testing.T) {
	c := world(1, 5, 30, 5, 0.8).logged(time.Second)
	want := c.audit(t, Options{}).Metrics
	slices.Reverse(c.data.Traces)
	slices.Reverse(c.vectors)
	if sameText(c.audit(t, Options{}).Metrics, want) {
		t.Error("a log did not keep its own order")
	}
	if c.data.Logged = false; !sameText(c.audit(t, Options{}).Metrics, want) {
		t.Error("files were not taken by collection time")
	}
}

func TestCopiesAreScoredOnceAndRepeatsReported(t *testing.T) {
	c := world(1, 4, 20, 0, 0.5)
	add := func(tr trace.Trace) {
		c.data.Traces, c.vectors = append(c.data.Traces, tr), append(c.vectors, c.vectors[0])
	}
	for _, tr := range c.data.Traces[:10] {
		tr.Name = "a copy"
		add(tr)
	}
	slower, elsewhere := c.data.Traces[11], c.data.Traces[12]
	slower.Times, elsewhere.Site = make([]time.Duration, len(slower.Directions)), site(1)
	add(slower)
	add(elsewhere)
	for options, traces := range map[*Options]float64{{}: 82, {SkipRepeats: true}: 80} {
		r := c.audit(t, *options)
		expect(t, r, "traces", traces, traces)
		expect(t, r, "repeated_sequences", 12, 12)
	}
	expect(t, c.audit(t, Options{}), "exact_copies", 10, 10)
	expect(t, c.fewShot(t), "traces", 82, 82)
}

func TestIntervalsResampleSites(t *testing.T) {
	c := world(1, 10, 200, 0, 0.1)
	for i, tr := range c.data.Traces { // half of the sites are noise
		if tr.Site >= site(5) {
			c.vectors[i] = c.around(nil, 1)
		}
	}
	if m, _ := c.audit(t, Options{}).Metric("generalized_recall"); m.High-m.Low < 0.4 || m.N != 2000 {
		t.Errorf("recall is %+v; 2,000 independent traces would give a width of 0.04, but there are 10 sites", m.Estimate)
	}
}

func TestDegenerateDatasets(t *testing.T) {
	closed := world(1, 5, 30, 0, 0.2).audit(t, Options{BaseRate: 0.01})
	expectUndefined(t, closed, "average_precision", "false_positive_rate", "r_precision")
	expect(t, closed, "baseline_accuracy", 0.2, 0.2)
	if strings.Contains(fmt.Sprint(closed.Metrics, closed.Figures), `"unmonitored"`) {
		t.Errorf("a closed world has the baseline of an open one: %v", closed.Metrics)
	}
	expect(t, closed, "accuracy", 0.9, 145./150)

	single := world(1, 1, 1, 0, 0).audit(t, Options{})
	expect(t, single, "accuracy", 0, 0)
	expectUndefined(t, single, "generalized_precision")

	huge := world(1, 4, 30, 4, 0.1)
	want := value(huge.audit(t, Options{}), "accuracy")
	for _, v := range huge.vectors {
		for i := range v {
			v[i] *= 0x1p120
		}
	}
	expect(t, huge.audit(t, Options{}), "accuracy", want, want)
}

func TestAuditRefusals(t *testing.T) {
	for want, change := range map[string]func(*cloud, *Options){
		"no trace has a site's label": func(c *cloud, _ *Options) { *c = *world(1, 0, 5, 2, 0) },
		"3 vectors for 20 traces":     func(c *cloud, _ *Options) { c.vectors = c.vectors[:3] },
		"not a finite number":         func(c *cloud, _ *Options) { c.vectors[4][1] = float32(math.Inf(1)) },
		"the same way":                func(c *cloud, _ *Options) { c.vectors = slices.Repeat(c.vectors[:1], 20) },
		"no attack":                   func(_ *cloud, o *Options) { o.Attack = "psychic" },
		"keeps no means":              func(_ *cloud, o *Options) { o.Attack, o.HalfLife = "kfp", 5 },
		"one length":                  func(c *cloud, _ *Options) { c.vectors[4] = c.vectors[4][:2] },
		"on the monitored list":       func(_ *cloud, o *Options) { o.Monitored.List = []string{"absent"} },
		"in one way":                  func(_ *cloud, o *Options) { o.Monitored = Monitored{Top: 1, Sampled: 1} },
		"no collection times":         func(_ *cloud, o *Options) { o.Monitored.Top, o.CountFor.Time = 1, time.Hour },
		"took all 20 traces":          func(_ *cloud, o *Options) { o.Monitored.Top, o.CountFor.Traces = 1, 20 },
		"such as 0.05":                func(_ *cloud, o *Options) { o.BaseRate = 20 },
		"a distance from 0":           func(_ *cloud, o *Options) { o.Threshold = math.NaN() },
	} {
		c, options := world(1, 2, 5, 2, 0), Options{}
		change(c, &options)
		if _, err := Audit(t.Context(), &c.data, c.options(options)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestAuditStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	c := world(1, 2, 5, 2, 0)
	if _, err := Audit(ctx, &c.data, c.options(Options{})); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestNoFalseAlarmsDoNotProveAPerfectPrecision(t *testing.T) {
	r := world(1, 5, 40, 5, 0.01).audit(t, Options{Threshold: 0.01, BaseRate: 0.001})
	expect(t, r, "false_positive_rate", 0, 0)
	if m, _ := r.Metric("r_precision"); m.Value != 1 || m.Low > 0.1 {
		t.Errorf("got %+v from 200 unmonitored traces, where one visit in 1,000 is monitored", m.Estimate)
	}
}

func TestLowestErrorIsABoundOrIsNotShown(t *testing.T) {
	c := world(1, 10, 100, 5, 0.1)
	for i := 0; i < len(c.vectors); i += 15 { // no classifier can tell the first two sites apart
		c.vectors[i] = c.around(c.centers[site(1)], c.spread)
	}
	expect(t, c.audit(t, Options{}), "lowest_error", 0.02, 1./15)
	expect(t, c.fewShot(t, 20), "lowest_error", 0.03, 0.1)
	expect(t, c.shuffleLabels().fewShot(t, 20), "lowest_error", 0.75, 0.9)

	// With few traces and much noise, a mean does far better than the nearest neighbor.
	expectUndefined(t, world(1, 10, 100, 5, 1).audit(t, Options{}), "lowest_error")
}

func TestRareSitesOfOtherPeopleArePooled(t *testing.T) {
	c := world(1, 2, 25, 0, 0.2)
	for i := range 40 {
		c.add(traceOf(fmt.Sprint("rare", i%4)))
	}
	if got := column(t, c.audit(t, Options{}), "sites", "site"); len(got) != 6 {
		t.Errorf("the user's own sites are %v, want all 6", got)
	}
	audit, fewShot := c.private().audit(t, Options{}), c.fewShot(t, 1)
	for _, got := range [][]any{column(t, audit, "sites", "traces"), column(t, fewShot, "sites", "traces")} {
		if !sameText(got, []int{25, 25, 40}) {
			t.Errorf("rows have %v traces", got)
		}
	}
	if strings.Contains(fmt.Sprint(audit, fewShot), "rare0") || slices.Max(figure(t, audit, "false_negative_rates").Series[0].Y) > 2 {
		t.Error("a rare site shows")
	}
	if _, ok := audit.Metric("lowest_error"); ok {
		t.Error("vectors of other people's circuits were kept")
	}
}

func TestAFewCircuitsOfOtherPeopleGiveNoRates(t *testing.T) {
	c := world(1, 2, 3, 0, 0).private()
	r := c.audit(t, Options{})
	expect(t, r, "traces", 6, 6)
	expectUndefined(t, r, "accuracy", "generalized_recall", "best_generalized_f1")
	if len(r.Tables)+len(r.Figures) > 0 {
		t.Errorf("tables %v and figures %v", r.Tables, r.Figures)
	}
	expectUndefined(t, c.fewShot(t, 1), "accuracy_1_shot")
}

func TestPseudonymsMatchListsAndOptInVisits(t *testing.T) {
	c := world(1, 3, 40, 0, 0.2)
	for i, tr := range c.data.Traces[:60] {
		c.data.Traces[i].Site, c.data.Traces[i].Private = strings.ToUpper(tr.Site), true
	}
	r := c.audit(t, Options{Monitored: Monitored{List: []string{site(1)}}, Pseudonym: strings.ToUpper})
	if got := fmt.Sprint(column(t, r, "sites", "site"), column(t, r, "sites", "traces")); got != "[SITE1] [40]" {
		t.Errorf("got %s", got)
	}
}

func TestFindingOpensWithTheRisk(t *testing.T) {
	for spread, want := range map[float64]string{0.3: "High risk", 2: "Moderate risk", 100: "No risk shown"} {
		c := world(1, 20, 60, 10, spread)
		for _, finding := range []string{c.audit(t, Options{}).Finding, c.fewShot(t, 5).Finding} {
			if !strings.HasPrefix(finding, want) {
				t.Errorf("with a spread of %v: %s", spread, finding)
			}
		}
	}
}

func TestNoRateRestsOnAFewCircuitsOfOtherPeople(t *testing.T) {
	for _, visits := range []int{19, 20} {
		c := world(1, 30, visits, 0, 0.2).private()
		r := c.audit(t, Options{Monitored: Monitored{List: []string{site(0)}}, BaseRate: 0.01})
		if expect(t, r, "accuracy", 0.9, 1); visits == 20 {
			expect(t, r, "generalized_recall", 0.5, 1)
			continue
		}
		expectUndefined(t, r, "generalized_recall", "baseline_recall", "generalized_precision", "generalized_f1", "best_generalized_f1",
			"average_precision", "false_positive_rate", "r_precision")
		if len(r.Figures) != 1 || r.Figures[0].Name != "instant_accuracy" {
			t.Errorf("figures: %v", r.Figures)
		}
		recalls := rates(t, c.audit(t, Options{SetSizes: []int{1, 2}}), "set_sizes", "generalized_recall")
		if !math.IsNaN(recalls[0]) || math.IsNaN(recalls[1]) {
			t.Errorf("sets of 19 and 38 visits have the recalls %v", recalls)
		}
	}
	expectUndefined(t, world(1, 2, 19, 1, 0.2).private().audit(t, Options{}), "false_positive_rate", "average_precision")
}
