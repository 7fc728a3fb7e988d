package report

import (
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

const (
	pageRows    = 2000 // of each table; more would make the page slow
	printedRows = 100  // as in page.css
	shortTable  = 25   // rows that need no scrolling or searching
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
		"text":     prose.Printable,
		"sentence": sentence,
		"warning":  fullSentence,
		"label":    metricLabel,
		"number":   number,
		"interval": interval,
		"size":     sampleSize,
		"setting":  settingText,
		"words":    wholeWords,
		"cell":     cellText,
		"tie":      func(interval string) string { return strings.Replace(interval, " ", "\u00a0", 1) }, // two lines at most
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
		"Doubt":      doubt(r),
		"Metrics":    metricsPageTable(r),
		"Style":      template.CSS(pageStyle), // part of the program
		"Script":     template.JS(pageScript), // part of the program
		"ScriptHash": base64.StdEncoding.EncodeToString(digest[:]),
	})
}

// typed matches what a sentence asks the reader to type: a quoted command, or flags with the plain values that follow them.
var typed = sync.OnceValue(func() *regexp.Regexp {
	const flag = `--[a-z][a-z-]{1,20}\b(?: (?:\d+(?:[.,:-]\d+)*[a-z]{0,2}|best|all|none|direction)\b)?`
	return regexp.MustCompile(prose.Command + `|\B` + flag + `(?: ` + flag + `)*`)
})

// sentence escapes text, and sets its commands and flags as code.
func sentence(text string) template.HTML {
	text = prose.Printable(text)
	var b strings.Builder
	done := 0
	for _, match := range typed().FindAllStringIndex(text, -1) {
		code := text[match[0]:match[1]]
		if code[0] != '-' {
			code = code[1 : len(code)-1] // without its quotes
		}
		fmt.Fprintf(&b, "%s<code>%s</code>", template.HTMLEscapeString(text[done:match[0]]), wholeWords(code))
		done = match[1]
	}
	return template.HTML(b.String() + template.HTMLEscapeString(text[done:]))
}

// wholeWords escapes a command, and lets its lines break between words sooner than after the dashes of a flag.
func wholeWords(command string) template.HTML {
	return template.HTML("<span>" + strings.ReplaceAll(template.HTMLEscapeString(command), " ", "</span> <span>") + "</span>")
}

// cellText escapes a table's cell, and lets a long name break between its parts: "proxy=50" above "0" would be misread.
func cellText(text string) template.HTML {
	return template.HTML(strings.ReplaceAll(template.HTMLEscapeString(text), ":", ":<wbr>"))
}

// fullSentence gives a warning, which is worded to follow "warning:", a period and a capital.
// A first word that may be a file's or a metric's name stays as it is.
func fullSentence(warning string) string {
	first, _, _ := strings.Cut(warning, " ")
	if first != "" && !strings.ContainsFunc(strings.TrimSuffix(first, ","), func(r rune) bool { return r < 'a' || r > 'z' }) {
		warning = strings.ToUpper(warning[:1]) + warning[1:]
	}
	return strings.TrimSuffix(warning, ".") + "."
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
	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice {
		return prose.Printable(fmt.Sprint(value))
	}
	var items []string
	for _, item := range list.Seq2() {
		items = append(items, settingText(item.Interface()))
	}
	return strings.Join(items, ", ")
}

// A pageTable is a table with what the page must know to lay it out.
type pageTable struct {
	textTable
	Names           []string // of the metrics, in their own table
	Long            bool
	Roomy           bool // its intervals fit beside their values
	Note, PrintNote string
}

func newPageTable(t result.Table) pageTable {
	p := pageTable{textTable: formatTable(t, pageRows), Long: len(t.Rows) > shortTable}
	ranged := slices.DeleteFunc(slices.Clone(p.Columns), func(c textColumn) bool { return !c.Ranged })
	p.Roomy = len(p.Columns)+len(ranged) <= 7
	note := func(rows int) string {
		if len(t.Rows) <= rows {
			return ""
		}
		return fmt.Sprintf("These are the first %s of %s rows. The JSON report and the CSV files have them all.",
			prose.Number(rows), prose.Number(len(t.Rows)))
	}
	p.Note, p.PrintNote = note(pageRows), note(printedRows)
	return p
}

func metricsPageTable(r *result.Result) pageTable {
	p := pageTable{textTable: formatMetrics(r), Roomy: true}
	for _, m := range orderedMetrics(r) {
		p.Names = append(p.Names, prose.Printable(m.Name))
	}
	return p
}

// Class returns the classes of a column's cells in page.css.
func (c textColumn) Class() string {
	switch {
	case c.Ranged:
		return "number ranged"
	case c.Numeric:
		return "number"
	case c.Wordy:
		return "wordy"
	}
	return "name"
}
