package report

import (
	"math"
	"sync"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	"github.com/telltale-privacy/telltale/internal/prose"
)

// A drawing is a figure reduced to paths and labels, so that SVG and PDF show the same thing.
// Its unit is a pixel, and y grows downward.
type drawing struct {
	height float64
	paths  []path
	labels []label
}

// At this width, the type is legible on a phone, in half a page and in one column of a paper.
const (
	figureWidth = 420.0
	fontSize    = 13.0
	lineHeight  = 16.0
)

type point struct{ x, y float64 }

// A path is an open line if it has a width, and otherwise a filled polygon.
type path struct {
	points []point
	ink    ink
	width  float64
	dashes []float64 // the lengths that are drawn and left out in turn, or nil
	pale   bool
}

const paleOpacity = 0.18

// A label is one line of text, whose letters have their point at half their height.
type label struct {
	at     point
	text   string
	align  alignment
	ink    ink
	turned bool // it is turned about its point to read upward
}

// An alignment is the share of a label that lies to the left of its point.
type alignment float64

const (
	alignLeft   alignment = 0
	alignCenter alignment = 0.5
	alignRight  alignment = 1
)

// baseline returns the y on which the label's letters stand.
func (l label) baseline() float64 { return l.at.y + 0.35*fontSize }

// An ink is a color as 0xRRGGBB, for white paper. The page's style sheet swaps each for a dark theme.
type ink uint32

const (
	textInk  ink = 0x1c2127
	mutedInk ink = 0x59636e
	gridInk  ink = 0xdde1e6
)

// seriesInks come from the palette of Okabe and Ito for color-blind readers. Its purple comes last, since to a deuteranope
// a thin line of it looks like one of its green. Lines and points also differ in shape.
var seriesInks = []ink{0x0072b2, 0xd55e00, 0x009e73, 0x56b4e9, 0xe69f00, textInk, 0xcc79a7}

func (d *drawing) line(color ink, points ...point) {
	d.paths = append(d.paths, path{points: points, ink: color, width: 1})
}

func (d *drawing) fill(color ink, points ...point) {
	d.paths = append(d.paths, path{points: points, ink: color})
}

func (d *drawing) box(color ink, a, b point) {
	d.fill(color, a, point{b.x, a.y}, b, point{a.x, b.y})
}

// text writes lines from the given point downward.
func (d *drawing) text(at point, align alignment, color ink, lines ...string) {
	for i, line := range lines {
		d.labels = append(d.labels, label{at: point{at.x, at.y + float64(i)*lineHeight}, text: line, align: align, ink: color})
	}
}

// marker draws the symbol of the nth series: a disk, a square, a triangle, a diamond and so on.
func (d *drawing) marker(n int, color ink, at point, radius float64) {
	shapes := []struct {
		corners     int
		turn, scale float64
	}{{12, 0, 1}, {4, 45, 1.25}, {3, -90, 1.4}, {4, 0, 1.3}, {3, 90, 1.4}, {5, -90, 1.15}}
	shape := shapes[n%len(shapes)]
	corners := make([]point, shape.corners)
	for i := range corners {
		sin, cos := math.Sincos((shape.turn/360 + float64(i)/float64(shape.corners)) * 2 * math.Pi)
		corners[i] = point{at.x + radius*shape.scale*cos, at.y + radius*shape.scale*sin}
	}
	d.fill(color, corners...)
}

// ring draws a circle that leaves a marker at the same point in sight.
func (d *drawing) ring(color ink, at point) {
	const radius, corners = 7.5, 24
	outline := make([]point, corners+1)
	for i := range outline {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / corners)
		outline[i] = point{at.x + radius*cos, at.y + radius*sin}
	}
	d.paths = append(d.paths, path{points: outline, ink: color, width: 1.3})
}

// typeface is embedded in PDFs. It has the widths of Arial and Helvetica, which an SVG may be shown in.
var typeface = sync.OnceValue(func() *sfnt.Font {
	face, err := sfnt.Parse(liberationsansregular.TTF)
	if err != nil {
		panic(err) // the font is part of the program
	}
	return face
})

// glyph returns the width of a character, and whether the typeface has it.
func glyph(r rune) (width float64, ok bool) {
	index, err := typeface().GlyphIndex(nil, r)
	if err != nil || index == 0 {
		return fontSize, false
	}
	advance, err := typeface().GlyphAdvance(nil, index, fixed.I(fontSize), font.HintingNone)
	return float64(advance) / 64, err == nil
}

func textWidth(text string) float64 {
	total := 0.0
	for _, r := range text {
		width, _ := glyph(r)
		total += width
	}
	return total
}

func widest(lines []string) float64 {
	most := 0.0
	for _, line := range lines {
		most = max(most, textWidth(line))
	}
	return most
}

// fit makes text printable and breaks it into at most the given number of lines, cutting off what is too long.
func fit(text string, width float64, most int) []string {
	const longest = 300 // characters that any label has room for
	lines := prose.Wrap(shorten(prose.Printable(text), longest), func(line string) bool { return textWidth(line) <= width })
	if len(lines) > most {
		lines[most-1] += " " + lines[most]
		lines = lines[:most]
	}
	for i := range lines {
		for n := len([]rune(lines[i])); n > 1 && textWidth(lines[i]) > width; n-- {
			lines[i] = shorten(lines[i], n-1)
		}
	}
	return lines
}
