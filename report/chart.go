package report

import (
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/result"
)

const (
	plotHeight = 190.0
	edge       = 2.0 // keeps ink off the border of the drawing
	labelGap   = 6.0
)

// A chart lays out a figure from top to bottom: the legend, the plot, and the labels of the level axis.
type chart struct {
	drawing
	figure result.Figure
	x, y   scale
	// sideways runs X down the left side, where long names have room.
	sideways                 bool
	left, right, top, bottom float64 // of the plot
}

func draw(f result.Figure) *drawing {
	c := &chart{figure: f, drawing: drawing{height: edge}}
	if !c.setScales() {
		c.text(point{figureWidth / 2, 2 * lineHeight}, alignCenter, mutedInk, "There is nothing to plot.")
		c.height = 4 * lineHeight
		return &c.drawing
	}
	c.sideways = c.namesNeedRoom()
	c.legend()
	c.axes()
	c.series()
	return &c.drawing
}

// setScales reports whether there is any point to show.
func (c *chart) setScales() bool {
	c.x, c.y = scale{log: c.figure.X.Log}, scale{log: c.figure.Y.Log}
	var xs, ys []float64
	for _, s := range c.figure.Series {
		for _, run := range c.runs(s) {
			for _, p := range run {
				xs, ys = append(xs, p.x), append(ys, p.Value)
				if p.HasInterval() {
					ys = append(ys, p.Low, p.High)
				}
			}
		}
		if s.Mark == result.Bars {
			ys = append(ys, 0)
		}
	}
	if len(xs) == 0 {
		return false
	}
	c.x, c.y = newScale(c.figure.X, xs), newScale(c.figure.Y, ys)
	if c.figure.X.Unit != result.Rate && len(c.figure.X.Names) == 0 && c.count(result.Bars) == 0 {
		c.x.endAt(slices.Max(xs))
	}
	if centers := c.barCenters(); len(centers) > 0 && !c.x.log && len(c.figure.X.Names) == 0 {
		half := c.slot(centers) / 2 * (c.x.high - c.x.low)
		c.x.low, c.x.high = min(c.x.low, centers[0]-half), max(c.x.high, centers[len(centers)-1]+half)
	}
	return true
}

func (c *chart) namesNeedRoom() bool {
	const mostRows = 40
	names := c.figure.X.Names
	if len(names) > mostRows || c.count(result.Line) > 0 {
		return false
	}
	room := (figureWidth-50)/float64(len(names)) - labelGap
	return slices.ContainsFunc(names, func(name string) bool { return textWidth(name) > room })
}

// place returns the point of the plot at the given shares of the X and Y axes.
func (c *chart) place(x, y float64) point {
	if c.sideways {
		return point{c.left + y*(c.right-c.left), c.top + x*(c.bottom-c.top)}
	}
	return point{c.left + x*(c.right-c.left), c.bottom - y*(c.bottom-c.top)}
}

func (c *chart) legend() {
	const swatch = 22.0
	if series := c.figure.Series; len(series) == 1 && series[0].Mark != result.Reference {
		return
	}
	x := math.Inf(1)
	for i, s := range c.figure.Series {
		name := fit(c.legendLabel(i), figureWidth-swatch-2*labelGap, 1)
		if len(name) == 0 || len(c.runs(s)) == 0 {
			continue
		}
		width := swatch + labelGap + widest(name)
		if x+width > figureWidth {
			x, c.height = edge, c.height+lineHeight+edge
		}
		y := c.height - lineHeight/2
		c.pen(i).swatch(point{x, y}, point{x + swatch, y})
		c.text(point{x + swatch + labelGap, y}, alignLeft, textInk, name...)
		x += width + lineHeight
	}
	c.height += labelGap
}

// legendLabel returns what the legend calls a series. The first strand stands for them all.
func (c *chart) legendLabel(series int) string {
	s := c.figure.Series[series]
	if s.Mark != result.Strand {
		return s.Label
	}
	if c.pen(series).rank > 0 {
		return ""
	}
	for _, last := range slices.Backward(c.figure.Series[series+1:]) {
		if last.Mark == result.Strand {
			return s.Label + " to " + last.Label
		}
	}
	return s.Label
}

func (c *chart) axes() {
	upright, level, side, foot := c.figure.Y, c.figure.X, c.y, c.x
	height := plotHeight
	if c.sideways {
		upright, level, side, foot = level, upright, foot, side
		height = float64(len(side.ticks)) * max(2*lineHeight+4, 14*float64(c.count(result.Bars)))
	}
	margin := edge
	if c.sideways { // its names are long, and read on from a title above them
		c.paragraph(upright.Label, edge, alignLeft)
	}
	c.top = c.height + lineHeight*0.75
	c.bottom = c.top + height
	if !c.sideways {
		margin = c.sideTitle(upright.Label)
	}

	sideLabels := make([][]string, len(side.ticks))
	for i, t := range side.ticks {
		sideLabels[i] = fit(t.label, 0.45*figureWidth, 2)
	}
	c.left = margin + max(widest(slices.Concat(sideLabels...)), lineHeight) + labelGap
	c.right = figureWidth - lineHeight
	c.sideTicks(side, sideLabels)
	c.footTicks(foot, len(level.Names) > 0)
	c.paragraph(level.Label, (c.left+c.right)/2, alignCenter)
	c.height += edge
}

// sideTitle writes a title upward along the plot, and returns the margin that it takes.
func (c *chart) sideTitle(text string) float64 {
	x := edge
	for _, line := range fit(text, plotHeight+lineHeight, 3) {
		middle := point{x + lineHeight/2, (c.top + c.bottom) / 2}
		c.labels = append(c.labels, label{at: middle, text: line, align: alignCenter, ink: textInk, turned: true})
		x += lineHeight
	}
	return x + labelGap/2
}

// paragraph adds the title of an axis at the foot of the drawing.
func (c *chart) paragraph(text string, x float64, align alignment) {
	lines := fit(text, figureWidth-2*edge, 2)
	x = min(x, figureWidth-edge-widest(lines)*(1-float64(align)))
	c.text(point{x, c.height + lineHeight/2}, align, textInk, lines...)
	c.height += float64(len(lines)) * lineHeight
}

func (c *chart) sideTicks(s scale, labels [][]string) {
	last := math.Inf(1)
	for i, t := range s.ticks {
		y := c.place(s.at(t.value), s.at(t.value)).y
		if math.Abs(y-last) < lineHeight {
			continue
		}
		last = y
		if !c.sideways {
			c.line(gridInk, point{c.left, y}, point{c.right, y})
		}
		first := y - float64(len(labels[i])-1)*lineHeight/2
		c.text(point{c.left - labelGap, first}, alignRight, mutedInk, labels[i]...)
	}
}

// footTicks leaves out each label that would touch the one before it.
func (c *chart) footTicks(s scale, named bool) {
	room := figureWidth / 3
	if named {
		room = max((c.right-c.left)/float64(len(s.ticks))-labelGap, 5*fontSize)
	}
	free, rows := math.Inf(-1), 1
	for _, t := range s.ticks {
		lines := fit(t.label, room, 3)
		x, half := c.place(s.at(t.value), s.at(t.value)).x, widest(lines)/2
		center := min(max(x, half+edge), figureWidth-half-edge)
		if center-half < free {
			continue
		}
		free, rows = center+half+labelGap, max(rows, len(lines))
		if c.sideways {
			c.line(gridInk, point{x, c.top}, point{x, c.bottom})
		}
		c.line(mutedInk, point{x, c.bottom}, point{x, c.bottom + 4})
		c.text(point{center, c.bottom + labelGap + lineHeight/2}, alignCenter, mutedInk, lines...)
	}
	c.line(mutedInk, point{c.left, c.bottom}, point{c.right, c.bottom})
	c.height = c.bottom + labelGap + float64(rows)*lineHeight + edge
}
