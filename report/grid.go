package report

import (
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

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
	if len(rows) == 0 {
		return
	}
	var configs []table.ColumnConfig
	for c, width := range columnWidths(rows) {
		configs = append(configs, table.ColumnConfig{Number: c + 1, Hidden: width == 0})
		if slices.ContainsFunc(rows, func(row []span) bool { return row[c].right }) {
			configs[c].Align = text.AlignRight
		}
	}
	w := table.NewWriter()
	w.SetStyle(table.Style{Box: table.BoxStyle{PaddingLeft: indent}})
	w.SetColumnConfigs(configs)
	w.SuppressTrailingSpaces()
	for _, row := range rows {
		var cells table.Row
		for _, cell := range row {
			cells = append(cells, t.paint(cell.text, cell.style))
		}
		w.AppendRow(cells)
	}
	t.text.WriteString(w.Render() + "\n")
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

// columns returns how many columns of a terminal a line takes.
func columns(line string) int { return text.StringWidth(line) }

const indent = "  "

// foldText wraps the widest column of text, as far as it takes to fit the width and as stays readable.
// What is carried over gets indented rows of its own. A width of 0 is no limit.
func foldText(rows [][]span, width int) [][]span {
	const narrowest = 20
	excess := gridWidth(rows) - width
	if width == 0 || excess <= 0 {
		return rows
	}
	widths, column := columnWidths(rows), -1
	for c, cell := range rows[len(rows)-1] {
		if !cell.right && (column < 0 || widths[c] > widths[column]) {
			column = c
		}
	}
	if column < 0 {
		return rows
	}
	var folded [][]span
	for _, row := range rows {
		folded = append(folded, foldRow(row, column, max(widths[column]-excess, narrowest))...)
	}
	return folded
}

func foldRow(row []span, column, width int) [][]span {
	rows, cell := [][]span{slices.Clone(row)}, row[column]
	if columns(cell.text) <= width {
		return rows
	}
	margin := cell.text[:len(cell.text)-len(strings.TrimLeft(cell.text, " "))]
	for i, line := range prose.Wrap(cell.text, func(line string) bool { return columns(margin+indent+line) <= width }) {
		if i > 0 {
			rows, line = append(rows, make([]span, len(row))), indent+line
		}
		rows[i][column] = span{text: margin + line, style: cell.style}
	}
	return rows
}

// splitColumns deals the columns out to blocks that fit the width. Each repeats the first column, which names the rows.
func splitColumns(rows [][]span, width int) (blocks [][][]span) {
	pick := func(from, to int) (block [][]span) {
		for _, row := range rows {
			if row = append([]span{row[0]}, row[from:to]...); gridWidth([][]span{row}) > 0 { // folded heads leave empty rows
				block = append(block, row)
			}
		}
		return block
	}
	n := len(rows[0])
	for from := 1; from < n || blocks == nil; {
		to := min(from+1, n)
		for to < n && gridWidth(pick(from, to+1)) <= width {
			to++
		}
		blocks, from = append(blocks, pick(from, to)), to
	}
	return blocks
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
