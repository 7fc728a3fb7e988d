package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

const (
	pageRows    = 2000 // of each table; more would make the page slow
	printedRows = 100  // as in page.css
	shortTable  = 15   // rows that need no scrolling or searching
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// HTML writes r as one page that needs no other file and makes no request. It opens with the finding,
// and ends with the settings and the given version of the program.
func HTML(w io.Writer, r *result.Result, version string) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"text":     Printable,
		"sentence": sentence,
		"label":    func(m result.Metric) string { return Printable(cmp.Or(m.Label, m.Name)) },
		"number":   number,
		"interval": interval,
		"size":     sampleSize,
		"setting":  settingText,
		"table":    newPageTable,
		"svg":      func(f result.Figure) template.HTML { return template.HTML(svg(f, "")) }, // svg escapes all text
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	digest := sha256.Sum256([]byte(pageScript))
	first, rest := opening(r.Finding)
	return page.Execute(w, map[string]any{
		"Opening":    first,
		"Lead":       rest,
		"Result":     r,
		"Version":    version,
		"Headlines":  headlines(r),
		"Metrics":    orderedMetrics(r),
		"Style":      template.CSS(pageStyle), // part of the program
		"Script":     template.JS(pageScript), // part of the program
		"ScriptHash": base64.StdEncoding.EncodeToString(digest[:]),
	})
}

// typed matches what a sentence asks the reader to type: a quoted command, or a flag with the number that follows it.
var typed = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(prose.Command + `|\B--[a-z][a-z-]{1,20}\b(?: \d+(?:[.,:-]\d+)*[a-z]{0,2}\b)?`)
})

// sentence escapes text, and sets its commands and flags as code.
func sentence(text string) template.HTML {
	text = Printable(text)
	var b strings.Builder
	done := 0
	for _, match := range typed().FindAllStringIndex(text, -1) {
		code := text[match[0]:match[1]]
		if code[0] != '-' {
			code = code[1 : len(code)-1] // without its quotes
		}
		fmt.Fprintf(&b, "%s<code>%s</code>", template.HTMLEscapeString(text[done:match[0]]), template.HTMLEscapeString(code))
		done = match[1]
	}
	return template.HTML(b.String() + template.HTMLEscapeString(text[done:]))
}

// A headline is a metric that the page leads with.
type headline struct {
	result.Metric
	Against *result.Metric
	// Gauge says that the value is a share of a whole, and gets a bar.
	Gauge bool
}

func headlines(r *result.Result) []headline {
	var all []headline
	for _, m := range r.Metrics {
		if !m.Headline {
			continue
		}
		h := headline{Metric: m, Gauge: m.Unit == result.Rate && m.Value >= 0 && m.Value <= 1}
		if baseline, ok := r.Metric(m.Baseline); ok && baseline.Defined() {
			h.Against = &baseline
		}
		all = append(all, h)
	}
	return all
}

func settingText(value any) string {
	if list, ok := value.([]string); ok {
		value = strings.Join(list, ", ")
	}
	return Printable(fmt.Sprint(value))
}

type pageTable struct {
	Header          []pageCell
	Rows            [][]pageCell
	Long            bool
	Note, PrintNote string
}

type pageCell struct {
	Text, Interval string
	Numeric        bool
	SortKey        string
}

func newPageTable(t result.Table) pageTable {
	shown := t.Rows[:min(len(t.Rows), pageRows)]
	p := pageTable{Rows: make([][]pageCell, len(shown)), Long: len(shown) > shortTable}
	note := func(rows int) string {
		return fmt.Sprintf("These are the first %s of %s rows. The options --json and --figures give them all.",
			prose.Number(rows), prose.Number(len(t.Rows)))
	}
	if len(t.Rows) > pageRows {
		p.Note = note(pageRows)
	}
	if len(t.Rows) > printedRows {
		p.PrintNote = note(printedRows)
	}
	for c, column := range t.Columns {
		right := !isText(t, c)
		p.Header = append(p.Header, pageCell{Text: Printable(cmp.Or(column.Label, column.Name)), Numeric: right})
		for i, row := range shown {
			text, spread := cellText(row[c], column.Unit)
			e, _ := numeric(row[c])
			p.Rows[i] = append(p.Rows[i], pageCell{text, spread, right, csvNumber(e.Value)})
		}
	}
	return p
}
