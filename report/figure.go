package report

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"strings"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// SVG draws a figure, without its title and caption, which a paper sets itself.
func SVG(w io.Writer, f result.Figure) error {
	_, err := io.WriteString(w, svg(f, ` xmlns="http://www.w3.org/2000/svg"`))
	return err
}

// svg returns the markup of a figure, in which all text is escaped.
func svg(f result.Figure, namespace string) string {
	d := draw(f)
	var b strings.Builder
	fmt.Fprintf(&b, `<svg%s role="img" width="%g" height="%g" viewBox="0 0 %[2]g %[3]g" font-size="%g" `+
		`font-family="Arial, Helvetica, 'Liberation Sans', sans-serif" stroke-linejoin="round">`+"\n",
		namespace, figureWidth, d.height, fontSize)
	fmt.Fprintf(&b, "<title>%s</title>\n", html.EscapeString(prose.Printable(f.Title)))
	for _, p := range d.paths {
		b.WriteString(`<path d="M`)
		for _, at := range p.points {
			fmt.Fprintf(&b, " %.1f,%.1f", at.x, at.y)
		}
		fmt.Fprintf(&b, "\" %s/>\n", p.attributes())
	}
	anchors := map[alignment]string{alignLeft: "start", alignCenter: "middle", alignRight: "end"}
	for _, l := range d.labels {
		fmt.Fprintf(&b, `<text x="%.1f" y="%.1f" text-anchor="%s" fill="#%06x"`, l.at.x, l.baseline(), anchors[l.align], l.ink)
		if l.turned {
			fmt.Fprintf(&b, ` transform="rotate(-90 %.1f %.1f)"`, l.at.x, l.at.y)
		}
		fmt.Fprintf(&b, ">%s</text>\n", html.EscapeString(l.text))
	}
	b.WriteString("</svg>\n")
	return b.String()
}

func (p path) attributes() string {
	line := fmt.Sprintf(`fill="none" stroke="#%06x" stroke-width="%g"`, p.ink, p.width)
	switch {
	case p.dashes != nil:
		return fmt.Sprintf(`%s stroke-dasharray="%s"`, line, strings.Trim(fmt.Sprint(p.dashes), "[]"))
	case p.width > 0:
		return line
	case p.pale:
		return fmt.Sprintf(`fill="#%06x" fill-opacity="%g"`, p.ink, paleOpacity)
	}
	return fmt.Sprintf(`fill="#%06x"`, p.ink)
}

// PDF draws the same picture as [SVG], on a page of its size, with the font embedded as publishers ask.
// The font covers Latin, Greek and Cyrillic; any other character is shown as a question mark.
func PDF(w io.Writer, f result.Figure) error {
	d := draw(f)
	page := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: figureWidth, Ht: d.height}})
	// A fixed date and order make the same figure the same file.
	page.SetCreationDate(time.Unix(0, 0).UTC())
	page.SetModificationDate(time.Unix(0, 0).UTC())
	page.SetCatalogSort(true)
	page.AddUTF8FontFromBytes("LiberationSans", "", bytes.Clone(liberationsansregular.TTF)) // fpdf writes to it
	page.AddPage()
	page.SetFont("LiberationSans", "", fontSize)
	page.SetLineJoinStyle("round")
	for _, p := range d.paths {
		p.paint(page)
	}
	for _, l := range d.labels {
		l.paint(page)
	}
	return page.Output(w)
}

func (l label) paint(page *fpdf.Fpdf) {
	text := strings.Map(func(r rune) rune {
		if _, ok := glyph(r); !ok {
			return '?'
		}
		return r
	}, l.text)
	page.SetTextColor(l.ink.rgb())
	if l.turned {
		page.TransformBegin()
		defer page.TransformEnd()
		page.TransformRotate(90, l.at.x, l.at.y)
	}
	page.Text(l.at.x-float64(l.align)*textWidth(text), l.baseline(), text)
}

func (p path) paint(page *fpdf.Fpdf) {
	if p.pale {
		page.SetAlpha(paleOpacity, "Normal")
		defer page.SetAlpha(1, "Normal")
	}
	if p.dashes != nil {
		page.SetDashPattern(p.dashes, 0)
		defer page.SetDashPattern(nil, 0)
	}
	operation := "F"
	page.SetFillColor(p.ink.rgb())
	if p.width > 0 {
		operation = "D"
		page.SetDrawColor(p.ink.rgb())
		page.SetLineWidth(p.width)
	}
	page.MoveTo(p.points[0].x, p.points[0].y)
	for _, at := range p.points[1:] {
		page.LineTo(at.x, at.y)
	}
	page.DrawPath(operation)
}

func (i ink) rgb() (r, g, b int) { return int(i >> 16), int(i >> 8 & 0xff), int(i & 0xff) }
