package report

import (
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/result"
)

// fewPoints is how many points across the plot get a marker and a whisker each. Denser ones get a band.
const fewPoints = 24

// A sample is one point of a series.
type sample struct {
	x float64
	result.Estimate
}

func samples(s result.Series) []sample {
	all := make([]sample, min(len(s.X), len(s.Y)))
	for i := range all {
		all[i] = sample{s.X[i], s.At(i)}
	}
	return all
}

// runs splits a series at the points that cannot be shown, where its line has a gap.
func (c *chart) runs(s result.Series) [][]sample {
	return split(samples(s), func(p sample) bool { return c.x.shows(p.x) && c.y.shows(p.Value) })
}

// split returns the unbroken stretches of samples that are kept.
func split(all []sample, keep func(sample) bool) [][]sample {
	var runs [][]sample
	start := 0
	for i := 0; i <= len(all); i++ {
		if i == len(all) || !keep(all[i]) {
			if i > start {
				runs = append(runs, all[start:i])
			}
			start = i + 1
		}
	}
	return runs
}

// series draws bars first and references last, so that neither hides anything.
func (c *chart) series() {
	for _, mark := range []result.Mark{result.Bars, result.Strand, result.Line, result.Points, result.Rings, result.Reference} {
		for i, s := range c.figure.Series {
			if s.Mark == mark {
				c.pen(i).draw(c.runs(s))
			}
		}
	}
}

// A pen draws one series.
type pen struct {
	*chart
	mark   result.Mark
	color  ink
	symbol int
	rank   int // among the series with the same mark
}

func (c *chart) pen(series int) pen {
	p := pen{chart: c, mark: c.figure.Series[series].Mark}
	for _, s := range c.figure.Series[:series] {
		if s.Mark == p.mark {
			p.rank++
		}
		if s.Mark != result.Reference && s.Mark != result.Strand && s.Mark != result.Rings {
			p.symbol++
		}
	}
	p.color = seriesInks[p.symbol%len(seriesInks)]
	if p.mark == result.Reference || p.mark == result.Rings {
		p.color = mutedInk
	}
	if p.mark == result.Strand {
		p.color = seriesInks[0]
	}
	return p
}

// swatch draws the series' entry in the legend.
func (p pen) swatch(from, to point) {
	middle := point{(from.x + to.x) / 2, from.y}
	switch p.mark {
	case result.Bars:
		p.box(p.color, point{to.x - 14, to.y - 5}, point{to.x, to.y + 5})
	case result.Reference, result.Strand:
		p.stroke([]point{from, to})
	case result.Line:
		p.stroke([]point{from, to})
		if p.count(result.Line) > 1 {
			p.marker(p.symbol, p.color, middle, 3.5)
		}
	case result.Points:
		p.marker(p.symbol, p.color, middle, 3.5)
	case result.Rings:
		p.ring(p.color, middle)
	}
}

func (p pen) draw(runs [][]sample) {
	all := slices.Concat(runs...)
	switch {
	case p.mark == result.Bars:
		p.bars(all)
	case p.mark == result.Reference:
		p.reference(runs, all)
	case p.mark == result.Points:
		p.dots(all)
	case p.mark == result.Rings:
		for _, s := range all {
			p.ring(p.color, p.at(s.x, s.Value))
		}
	case p.mark == result.Strand:
		p.lines(runs)
	case p.sparse(all):
		p.lines(runs)
		p.dots(all)
	default:
		p.curve(runs, all)
	}
}

// sparse reports whether a line has room for a marker and a whisker at each point.
func (p pen) sparse(all []sample) bool {
	const always = 8
	if len(all) <= always {
		return true
	}
	return float64(len(all)) <= fewPoints*math.Abs(p.x.at(all[len(all)-1].x)-p.x.at(all[0].x))
}

func (p pen) lines(runs [][]sample) {
	for _, run := range runs {
		p.stroke(p.trace(run, value))
	}
}

func value(s sample) float64 { return s.Value }

func (p pen) at(x, y float64) point { return p.place(p.x.at(x), p.y.at(y)) }

func (p pen) stroke(points []point) {
	line := path{points: points, ink: p.color, width: 2}
	if p.mark == result.Strand {
		line.width = 0.6
	}
	if p.mark == result.Reference {
		patterns := [][]float64{{5, 4}, {1.5, 2.5}, {9, 3, 1.5, 3}}
		line.width, line.dashes = 1.3, patterns[p.rank%len(patterns)]
	}
	if len(points) > 1 {
		p.paths = append(p.paths, line)
	}
}

// reference draws a dashed line. A level one that spans named positions, or is one point, crosses the whole plot.
func (p pen) reference(runs [][]sample, all []sample) {
	level := len(all) > 0 && !slices.ContainsFunc(all, func(s sample) bool { return s.Value != all[0].Value })
	if level && (len(all) == 1 || len(p.figure.X.Names) > 0 && all[0].x != all[len(all)-1].x) {
		p.stroke([]point{p.at(p.x.low, all[0].Value), p.at(p.x.high, all[0].Value)})
		return
	}
	p.lines(runs)
}

// curve draws a long line over the band of its interval.
func (p pen) curve(runs [][]sample, all []sample) {
	var alone []sample
	for _, run := range runs {
		for _, part := range split(run, sample.HasInterval) {
			lower := p.trace(part, func(s sample) float64 { return s.Low })
			slices.Reverse(lower)
			band := append(p.trace(part, func(s sample) float64 { return s.High }), lower...)
			p.paths = append(p.paths, path{points: band, ink: p.color, pale: true})
		}
		p.stroke(p.trace(run, value))
		if len(run) == 1 {
			alone = append(alone, run[0])
		}
	}
	p.dots(alone)
	if p.count(result.Line) > 1 { // a few markers, staggered, tell lines apart without color
		const markers = 5
		stagger := float64(p.symbol%3+1) / 4
		for i := range markers {
			s := all[int((float64(i)+stagger)/markers*float64(len(all)))]
			p.marker(p.symbol, p.color, p.at(s.x, s.Value), 3.5)
		}
	}
}

// trace returns the points of a line. Of neighbors within a pixel's width it keeps the first, the two
// extremes and the last, which look the same as all of them.
func (p pen) trace(run []sample, y func(sample) float64) []point {
	var points []point
	for len(run) > 0 {
		column := math.Floor(p.x.at(run[0].x) * figureWidth)
		n, lowest, highest := 1, 0, 0
		for ; n < len(run) && math.Floor(p.x.at(run[n].x)*figureWidth) == column; n++ {
			if y(run[n]) < y(run[lowest]) {
				lowest = n
			}
			if y(run[n]) > y(run[highest]) {
				highest = n
			}
		}
		for _, i := range slices.Compact([]int{0, min(lowest, highest), max(lowest, highest), n - 1}) {
			points = append(points, p.at(run[i].x, y(run[i])))
		}
		run = run[n:]
	}
	return points
}

// dots draws a marker for each sample, except where one would cover another.
func (p pen) dots(all []sample) {
	radius, grain := 3.5, 1.0
	if len(all) > 10*fewPoints {
		radius, grain = 2, 4
	}
	taken := map[point]bool{}
	for _, s := range all {
		at := p.at(s.x, s.Value)
		if cell := (point{math.Floor(at.x / grain), math.Floor(at.y / grain)}); !taken[cell] {
			taken[cell] = true
			if len(all) <= 10*fewPoints {
				p.whisker(p.color, p.x.at(s.x), s)
			}
			p.marker(p.symbol, p.color, at, radius)
		}
	}
}

func (p pen) whisker(color ink, x float64, s sample) {
	if !s.HasInterval() {
		return
	}
	low, high := p.place(x, p.y.at(s.Low)), p.place(x, p.y.at(s.High))
	p.line(color, low, high)
	serif := point{2.5, 0}
	if p.sideways {
		serif = point{0, 2.5}
	}
	for _, end := range []point{low, high} {
		p.line(color, point{end.x - serif.x, end.y - serif.y}, point{end.x + serif.x, end.y + serif.y})
	}
}

// bars draws a series' bars, beside those of the other series. Bars too thin to see merge into one area.
func (p pen) bars(all []sample) {
	group := 0.76 * p.slot(p.barCenters())
	width := group / float64(p.count(result.Bars))
	if len(all) > figureWidth/2 {
		p.fill(p.color, append(p.trace(all, value), p.at(all[len(all)-1].x, 0), p.at(all[0].x, 0))...)
		return
	}
	for _, s := range all {
		x := min(max(p.x.at(s.x)-group/2+(float64(p.rank)+0.5)*width, 0), 1)
		half := max(0.46*width, 0.5/figureWidth)
		p.box(p.color, p.place(max(x-half, 0), p.y.at(0)), p.place(min(x+half, 1), p.y.at(s.Value)))
		if len(all) <= fewPoints {
			p.whisker(textInk, x, s)
		}
	}
}

// count returns how many series have the given mark.
func (c *chart) count(mark result.Mark) int {
	n := 0
	for _, s := range c.figure.Series {
		if s.Mark == mark {
			n++
		}
	}
	return n
}

// barCenters returns each X that has a bar, in order.
func (c *chart) barCenters() []float64 {
	var centers []float64
	for _, s := range c.figure.Series {
		if s.Mark == result.Bars {
			centers = append(centers, s.X...)
		}
	}
	centers = slices.DeleteFunc(centers, func(x float64) bool { return !c.x.shows(x) })
	slices.Sort(centers)
	return slices.Compact(centers)
}

// slot returns the share of the X axis that a group of bars has to itself.
func (c *chart) slot(centers []float64) float64 {
	if n := len(c.figure.X.Names); n > 0 {
		return 1 / float64(max(n, 3))
	}
	slot := 0.25
	for i := 1; i < len(centers); i++ {
		slot = min(slot, c.x.at(centers[i])-c.x.at(centers[i-1]))
	}
	return slot
}
