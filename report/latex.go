package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/telltale-privacy/telltale/result"
)

// LaTeX writes a table as a tabular for the package booktabs, rounded as on the page, with each 95% interval
// in brackets. It leaves out the title and caption, which a paper sets itself.
func LaTeX(w io.Writer, t result.Table) error { return tabular(w, formatTable(t, len(t.Rows))) }

// MetricsLaTeX is [LaTeX] for the metrics of r, with their sample sizes.
func MetricsLaTeX(w io.Writer, r *result.Result) error { return tabular(w, formatMetrics(r)) }

func tabular(w io.Writer, t textTable) error {
	escape := latexEscaper()
	var layout string
	var heads []string
	for _, column := range t.Columns {
		head := escape(column.Label)
		switch {
		case column.Ranged:
			layout, head = layout+`r@{\ }l`, `\multicolumn{2}{c}{`+head+`}`
		case column.Numeric:
			layout += "r"
		default:
			layout += "l"
		}
		heads = append(heads, head)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%% Needs \\usepackage{booktabs}. Brackets hold 95%% intervals.\n\\begin{tabular}{%s}\n", layout)
	fmt.Fprintf(&b, "\\toprule\n%s \\\\\n\\midrule\n", strings.Join(heads, " & "))
	for _, row := range t.Rows {
		cells := make([]string, len(row))
		for c, cell := range row {
			if cells[c] = escape(cell.Text); cell.Baseline {
				cells[c] = `\quad ` + cells[c]
			}
			if t.Columns[c].Ranged {
				cells[c] += " &"
			}
			if cell.Interval != "" { // the value beside it has the unit
				cells[c] += ` {\scriptsize [` + escape(strings.NewReplacer(" to ", ", ", "%", "").Replace(cell.Interval)) + "]}"
			}
		}
		fmt.Fprintf(&b, "%s \\\\\n", strings.Join(cells, " & "))
	}
	_, err := io.WriteString(w, b.String()+"\\bottomrule\n\\end{tabular}\n")
	return err
}

// latexEscaper returns a function that keeps text from being read as commands, ligatures or a rule's arguments.
func latexEscaper() func(string) string {
	special := strings.NewReplacer(
		`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`,
		"^", `\textasciicircum{}`, "~", `\textasciitilde{}`, "`", `\textasciigrave{}`,
		"<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`, "--", "-{}-{}", "[", "{[}", "*", "{*}",
	)
	quoted := regexp.MustCompile(`"([^"]*)"`)
	return func(text string) string {
		return strings.ReplaceAll(quoted.ReplaceAllString(special.Replace(text), "``$1''"), `"`, "''")
	}
}
