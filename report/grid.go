package report

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/telltale-privacy/telltale/internal/prose"
)

// A span is a cell of a grid.
type span struct {
	text  string
	style style
	right bool
}

// grid writes rows in aligned columns, and leaves out columns that are empty.
func (t *terminal) grid(rows [][]span) {
	widths := columnWidths(rows)
	for _, row := range rows {
		var line strings.Builder
		for c, cell := range row {
			padding := strings.Repeat(" ", widths[c]-columns(cell.text))
			switch {
			case widths[c] == 0:
			case cell.right:
				line.WriteString("  " + padding + t.paint(cell.text, cell.style))
			default:
				line.WriteString("  " + t.paint(cell.text, cell.style) + padding)
			}
		}
		t.text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}

func columnWidths(rows [][]span) []int {
	if len(rows) == 0 {
		return nil
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for c, cell := range row {
			widths[c] = max(widths[c], columns(cell.text))
		}
	}
	return widths
}

func gridWidth(rows [][]span) int {
	total := 0
	for _, w := range columnWidths(rows) {
		if w > 0 {
			total += w + 2
		}
	}
	return total
}

// columns returns how many columns of a terminal text takes.
func columns(text string) int {
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}

// foldLabels carries over what does not fit the first column to indented rows of its own.
func foldLabels(rows [][]span, width int) [][]span {
	var folded [][]span
	for _, row := range rows {
		if columns(row[0].text) <= width {
			folded = append(folded, row)
			continue
		}
		lines := prose.Wrap(row[0].text, func(line string) bool { return columns(line) <= width-2 })
		row[0].text = lines[0]
		folded = append(folded, row)
		for _, line := range lines[1:] {
			folded = append(folded, []span{{text: "  " + line, style: row[0].style}})
		}
	}
	return folded
}

// foldHeads spreads the first row over as many as it takes for each head to be about as wide as its column.
func foldHeads(rows [][]span) [][]span {
	const narrowest = 9
	var heads [][]span // from the bottom up
	for c, width := range columnWidths(rows[1:]) {
		head := rows[0][c]
		lines := prose.Wrap(head.text, func(line string) bool { return columns(line) <= max(width, narrowest) })
		for i := range lines {
			if i == len(heads) {
				heads = append(heads, make([]span, len(rows[0])))
			}
			heads[i][c] = span{lines[len(lines)-1-i], head.style, head.right}
		}
	}
	slices.Reverse(heads)
	return append(heads, rows[1:]...)
}
