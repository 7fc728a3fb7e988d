package report_test

import (
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/report"
	"github.com/telltale-privacy/telltale/result"
)

// A picture is an SVG, read back.
type picture struct {
	Width  float64 `xml:"width,attr"`
	Height float64 `xml:"height,attr"`
	Paths  []struct {
		D     string `xml:"d,attr"`
		Width string `xml:"stroke-width,attr"`
	} `xml:"path"`
	Labels []string `xml:"text"`
}

func drawSVG(t rapid.TB, f result.Figure) picture {
	t.Helper()
	var p picture
	if err := xml.Unmarshal([]byte(render(t, func(w io.Writer) error { return report.SVG(w, f) })), &p); err != nil {
		t.Fatal(err)
	}
	return p
}

func points(t rapid.TB, d string) (xs, ys []float64) {
	t.Helper()
	for _, pair := range strings.Fields(d)[1:] {
		var x, y float64
		if _, err := fmt.Sscanf(pair, "%g,%g", &x, &y); err != nil {
			t.Fatal(err)
		}
		xs, ys = append(xs, x), append(ys, y)
	}
	return xs, ys
}

// lines returns the Y coordinates of each data line.
func (p picture) lines(t *testing.T) [][]float64 {
	t.Helper()
	var lines [][]float64
	for _, path := range p.Paths {
		if _, ys := points(t, path.D); path.Width == "2" {
			lines = append(lines, ys)
		}
	}
	return lines
}

func anyFigure(t *rapid.T) result.Figure {
	number := rapid.OneOf(rapid.Float64(), rapid.Float64Range(0, 1), rapid.SampledFrom([]float64{0, 1, 2, math.NaN(), math.Inf(1)}))
	axis := rapid.Custom(func(t *rapid.T) result.Axis {
		a := result.Axis{Label: rapid.String().Draw(t, "label"), Log: rapid.Bool().Draw(t, "log")}
		a.Unit = result.Unit(rapid.IntRange(0, 2).Draw(t, "unit"))
		if rapid.Bool().Draw(t, "named") {
			a.Names = rapid.SliceOf(rapid.String()).Draw(t, "names")
		}
		return a
	})
	series := rapid.Custom(func(t *rapid.T) result.Series {
		n := rapid.SampledFrom([]int{0, 1, 2, 5, 40}).Draw(t, "n")
		values := rapid.SliceOfN(number, n, n)
		return result.Series{
			Label: rapid.String().Draw(t, "label"), Mark: result.Mark(rapid.IntRange(0, 4).Draw(t, "mark")),
			X: values.Draw(t, "x"), Y: values.Draw(t, "y"), Low: values.Draw(t, "low"), High: values.Draw(t, "high"),
		}
	})
	return result.Figure{Title: awkward, X: axis.Draw(t, "x"), Y: axis.Draw(t, "y"), Series: rapid.SliceOfN(series, 0, 4).Draw(t, "series")}
}

func TestAnyFigureStaysOnItsPage(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		p := drawSVG(t, anyFigure(t))
		for _, path := range p.Paths {
			xs, ys := points(t, path.D)
			if !(slices.Min(xs) >= 0 && slices.Max(xs) <= p.Width && slices.Min(ys) >= 0 && slices.Max(ys) <= p.Height) {
				t.Fatalf("%s leaves %v by %v", path.D, p.Width, p.Height)
			}
		}
	})
}

func TestPointsLieWhereTheirAxisSays(t *testing.T) {
	for _, c := range []struct {
		axis  result.Axis
		y     []float64 // evenly spaced on that axis
		ticks string
	}{
		{result.Axis{Unit: result.Rate}, []float64{0.7, 0.8, 0.9}, "0% 20% 40% 60% 80% 100%"},
		{result.Axis{Unit: result.Count}, []float64{0, 1, 2}, "0 1 2"},
		{result.Axis{}, []float64{-0.3, 0, 0.3}, "-0.3 -0.2 -0.1 0 0.1 0.2 0.3"},
		{result.Axis{Log: true}, []float64{1, 2000, 4e6}, "1 2,000 4M"},
	} {
		p := drawSVG(t, result.Figure{Y: c.axis, Series: []result.Series{{X: []float64{0, 1, 2}, Y: c.y}}})
		if y := p.lines(t)[0]; y[0] <= y[1] || math.Abs(y[0]-2*y[1]+y[2]) > 0.2 {
			t.Errorf("%v are drawn at %v", c.y, y)
		}
		if got := strings.Join(p.Labels, " "); !strings.HasPrefix(got, c.ticks+" ") {
			t.Errorf("ticks are %s, want %s first", got, c.ticks)
		}
	}
}

func TestStrandsShareALegendEntry(t *testing.T) {
	var f result.Figure
	for i := range 20 {
		f.Series = append(f.Series, curve(fmt.Sprint("Set ", i+1), 30, 1))
		f.Series[i].Mark = result.Strand
	}
	if labels := drawSVG(t, f).Labels; labels[0] != "Set 1 to Set 20" || strings.HasPrefix(labels[1], "Set") {
		t.Errorf("the labels are %q", labels)
	}
}

func TestUndefinedPointsLeaveAGap(t *testing.T) {
	s := curve("", 5, 1)
	s.Y[2] = math.NaN()
	if lines := drawSVG(t, result.Figure{Series: []result.Series{s}}).lines(t); len(lines) != 2 {
		t.Errorf("got %d lines, want one on each side of the gap", len(lines))
	}
}

func TestManyPointsKeepTheirPeak(t *testing.T) {
	s := curve("", 100_000, 0.1)
	s.Y[54_321] = 1
	line := drawSVG(t, result.Figure{Series: []result.Series{s}}).lines(t)[0]
	if rise := slices.Max(line) - slices.Min(line); len(line) > 2000 || rise < 180 {
		t.Errorf("the line has %d points and rises by %v", len(line), rise)
	}
}

func TestPDFEmbedsItsFontAndRepeats(t *testing.T) {
	for _, f := range sampleFigures() {
		write := func(w io.Writer) error { return report.PDF(w, f) }
		if pdf := render(t, write); !strings.HasPrefix(pdf, "%PDF-") || !strings.Contains(pdf, "/FontFile2") || pdf != render(t, write) {
			t.Errorf("%s is no PDF, lacks its font, or changes from run to run", f.Name)
		}
	}
}
