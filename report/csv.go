package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// CSV writes a table with its numbers in full. A column of estimates becomes four: NAME, NAME_low,
// NAME_high and NAME_n. What is undefined is empty. Text that a spreadsheet would run as a formula
// gets an apostrophe in front. For a figure, pass [result.Figure.NamedTable].
func CSV(w io.Writer, t result.Table) error {
	records := make([][]string, 1+len(t.Rows))
	for c, column := range t.Columns {
		estimates := slices.ContainsFunc(t.Rows, func(row []any) bool {
			_, ok := row[c].(result.Estimate)
			return ok
		})
		name := prose.Cell(column.Name)
		records[0] = append(records[0], name)
		if estimates {
			records[0] = append(records[0], name+"_low", name+"_high", name+"_n")
		}
		for i, row := range t.Rows {
			e, ok := numeric(row[c])
			fields := []string{csvNumber(e.Value)}
			if !ok {
				fields[0] = prose.Cell(fmt.Sprint(row[c]))
			}
			if estimates {
				fields = append(fields, csvNumber(e.Low), csvNumber(e.High), strings.ReplaceAll(sampleSize(e), ",", ""))
			}
			records[i+1] = append(records[i+1], fields...)
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

func csvNumber(x float64) string {
	if !finite(x) {
		return ""
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}
