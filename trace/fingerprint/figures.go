package fingerprint

import (
	"fmt"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// addFigure leaves out the series that have no points, and the figure if it has nothing but references.
func addFigure(r *result.Result, f result.Figure) {
	f.Series = slices.DeleteFunc(f.Series, func(s result.Series) bool { return len(s.X) == 0 })
	if slices.ContainsFunc(f.Series, func(s result.Series) bool { return s.Mark != result.Reference }) {
		r.Figures = append(r.Figures, f)
	}
}

// addPoint appends an estimate to a series that has intervals, unless it is undefined.
func addPoint(s *result.Series, x float64, y result.Estimate) {
	if !y.Defined() {
		return
	}
	if !y.HasInterval() {
		y.Low, y.High = y.Value, y.Value
	}
	s.X, s.Y = append(s.X, x), append(s.Y, y.Value)
	s.Low, s.High = append(s.Low, y.Low), append(s.High, y.High)
}

func overTime(label string, mark result.Mark, windows []window, rate func(window) float64) result.Series {
	s := result.Series{Label: label, Mark: mark}
	for _, w := range windows {
		if y := rate(w); !math.IsNaN(y) {
			s.X, s.Y = append(s.X, float64(w.end)), append(s.Y, y)
		}
	}
	return s
}

// chance is the paper's reference: a uniform guess among the sites seen so far.
func (w window) chance() float64 {
	if w.sitesKnown == 0 {
		return math.NaN()
	}
	return 1 / float64(w.sitesKnown)
}

// streamAxis labels the figures that run along the stream.
const streamAxis = "Traces scored"

func instantFigure(name, title string, width int, series []result.Series) result.Figure {
	return result.Figure{
		Name: name, Title: title,
		Caption: fmt.Sprintf("Each point covers the last %s traces. Each guess was scored before its trace was learned.", prose.Number(width)),
		X:       result.Axis{Label: streamAxis, Unit: result.Count},
		Y:       result.Axis{Label: "Share of guesses that are right", Unit: result.Rate},
		Series:  series,
	}
}

func precisionRecallFigure(name, title string, series []result.Series) result.Figure {
	return result.Figure{
		Name: name, Title: title,
		Caption: "Telling monitored from unmonitored visits, whichever site is named, as the threshold is loosened. " +
			"The top right is the attacker's best.",
		X:      result.Axis{Label: "Recall", Unit: result.Rate},
		Y:      result.Axis{Label: "Precision", Unit: result.Rate},
		Series: series,
	}
}

// addTimeline adds the paper's figures 5 and 13.
func addTimeline(r *result.Result, y *tally, wantedWidth int) {
	accuracy := func(windows []window) []result.Series {
		series := []result.Series{
			overTime("Attacker", result.Line, windows, window.accuracy),
			overTime("Random guess among the sites seen", result.Reference, windows, window.chance),
		}
		if y.total.unmonitored() > 0 {
			series = append(series, overTime(`Always "unmonitored"`, result.Reference, windows, window.baseline))
		}
		return series
	}
	windows, width := y.timeline.windows(wantedWidth)
	r.Set("window", width)
	addFigure(r, instantFigure("instant_accuracy", "Instant accuracy", width, accuracy(windows)))
	if y.total.traces() >= 10*earlyTraces {
		const strides = 4
		early := slide(y.timeline.early, strides)
		addFigure(r, instantFigure("early_accuracy", "Instant accuracy on the first traces", strides*firstStride, accuracy(early)))
	}
	unlessFew := func(rate, traces func(outcomes) float64) func(window) float64 {
		return func(w window) float64 {
			if y.tooFew(traces(w.outcomes)) || y.tooFew(w.monitored()) {
				return math.NaN()
			}
			return rate(w.outcomes)
		}
	}
	addFigure(r, instantFigure("instant_precision_recall", "Generalized precision and recall over time", width, []result.Series{
		overTime("Precision: of the sites named", result.Line, windows, unlessFew(outcomes.precision, outcomes.named)),
		overTime("Recall: of the monitored visits", result.Line, windows, unlessFew(outcomes.recall, outcomes.monitored)),
	}))
}

func addPrecisionRecall(r *result.Result, y *tally) {
	share := y.total.monitored() / y.total.traces()
	addFigure(r, precisionRecallFigure("precision_recall", "Monitored or not", []result.Series{
		y.precisionRecall("Attacker"),
		{Label: "Random guess", Mark: result.Reference, X: []float64{0, 1}, Y: []float64{share, share}},
	}))
}

// plottedBaseRates run from an even world down to about the median site of real exit traffic.
var plottedBaseRates = []float64{0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5}

func addBaseRates(r *result.Result, precisions []result.Estimate) {
	s := result.Series{Label: "Attacker"}
	for i, rate := range plottedBaseRates {
		addPoint(&s, rate, precisions[i])
	}
	addFigure(r, result.Figure{
		Name: "base_rates", Title: "Precision if monitored visits were rarer",
		Caption: "The precision to expect from the same guesses at other base rates (r-precision). " +
			"The rarer the monitored visits, the more the false alarms weigh.",
		X:      result.Axis{Label: "Share of all visits that go to monitored sites", Unit: result.Rate, Log: true},
		Y:      result.Axis{Label: "Named sites that are right", Unit: result.Rate},
		Series: []result.Series{s},
	})
}

// addSiteFigures adds the paper's figures 6 and 7.
func addSiteFigures(r *result.Result, sites []siteRow) {
	if len(sites) == 0 {
		return
	}
	const bars = 10
	histogram := result.Series{Label: "Sites", Mark: result.Bars, X: make([]float64, bars), Y: make([]float64, bars)}
	for i := range bars {
		histogram.X[i] = (float64(i) + 0.5) / bars
	}
	points := result.Series{Label: "One site", Mark: result.Points}
	drawn := map[[2]int]bool{} // thousands of rare sites share a few points
	for _, s := range sites {
		missed := s.traces - s.right
		histogram.Y[min(missed*bars/s.traces, bars-1)]++
		if at := [2]int{s.traces, missed}; !drawn[at] {
			drawn[at] = true
			points.X, points.Y = append(points.X, float64(s.traces)), append(points.Y, float64(missed)/float64(s.traces))
		}
	}
	rate := result.Axis{Label: "False negative rate", Unit: result.Rate}
	r.Figures = append(r.Figures, result.Figure{
		Name: "false_negative_rates", Title: "How exposed the sites are",
		Caption: "A site's false negative rate is the share of its visits that the attacker did not name rightly. Sites on the left are exposed.",
		X:       rate, Y: result.Axis{Label: "Sites", Unit: result.Count},
		Series: []result.Series{histogram},
	})
	if slices.Min(points.X) == slices.Max(points.X) { // as in most crawls
		return
	}
	r.Figures = append(r.Figures, result.Figure{
		Name: "false_negatives_by_traces", Title: "Exposure against number of visits",
		Caption: "Whether the attacker needs many visits to learn a site. A site's first visit is always missed, unless a crawl came before it.",
		X:       result.Axis{Label: "Traces of the site", Unit: result.Count, Log: true}, Y: rate,
		Series: []result.Series{points},
	})
}
