package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/report"
	"github.com/telltale-privacy/telltale/result"
)

func render(t rapid.TB, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestJSONContract(t *testing.T) {
	r := sample(2)
	r.Tables[0].Rows = [][]any{{"a.example", 3, result.Undefined()}}
	point := result.Series{X: []float64{0}, Y: []float64{2}}
	r.Figures = []result.Figure{{Name: "bars", X: result.Axis{Names: []string{"one"}}, Series: []result.Series{point}}}
	r.Settings, r.Warnings = []result.Setting{{Name: "cut", Value: time.Minute}}, nil
	want := `{"command":"traces audit","version":"v1","settings":{"cut":"1m0s"},"warnings":[],` +
		`"tables":{"sites":[{"site":"a.example","traces":3,"missed":{"value":null}}],` +
		`"figure_bars":[{"series":"","x":"one","y":2,"low":null,"high":null}]},` +
		`"metrics":{"accuracy":{"value":0.91,"low":0.9,"high":0.92,"n":3300},"average_precision":{"value":null},` +
		`"baseline_accuracy":{"value":0.1,"low":0.05,"high":0.15,"n":3300},"traces":{"value":3300}}}`
	for want, r := range map[string]*result.Result{
		want: r,
		`{"command":"","version":"v1","settings":{},"warnings":[],"tables":{},"metrics":{}}`: {},
	} {
		var got bytes.Buffer
		err := json.Compact(&got, []byte(render(t, func(w io.Writer) error { return report.JSON(w, r, "v1") })))
		if err != nil || got.String() != want {
			t.Errorf("got  %s (%v)\nwant %s", &got, err, want)
		}
	}
}

func TestNamesNeverSteerATerminal(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		name := rapid.StringOf(rapid.RuneFrom([]rune("a 日\x00\a\b\r\x1b\x7f\u009b\u202e\u2066"))).Draw(t, "name")
		r := &result.Result{
			Finding: name, Advice: name, Metrics: []result.Metric{{Label: name}},
			Tables: []result.Table{{Title: name, Columns: []result.Column{{Label: name}}, Rows: [][]any{{name}}}},
		}
		text := render(t, func(w io.Writer) error { return report.Terminal(w, r, report.Screen{Width: 40}) })
		document := render(t, func(w io.Writer) error { return report.JSON(w, r, name) })
		if strings.ContainsAny(text+document, "\x00\a\b\r\x1b\x7f\u009b\u202e\u2066") {
			t.Fatalf("a control character got through: %q", text+document)
		}
		var parsed struct{ Version string }
		if err := json.Unmarshal([]byte(document), &parsed); err != nil || parsed.Version != name {
			t.Fatalf("JSON changed the name to %q (%v)", parsed.Version, err)
		}
	})
}

func TestTerminalFitsANarrowScreen(t *testing.T) {
	r := sample(100)
	r.Finding, r.Advice = "Sites show. An observer names the right one for 91 of 100 visits.", ""
	r.Tables[0].Rows[0][0] = "日本"
	text := render(t, func(w io.Writer) error { return report.Terminal(w, r, report.Screen{Width: 50}) })
	for _, want := range []string{
		"Sites show.\nAn observer names the right one for 91 of 100\nvisits.\n",
		"\n  Visits named       91.0%  90.0% to 92.0%  3,300\n    correctly\n    By guessing      10.0%   5.0% to 15.0%  3,300\n",
		"\n                          Visits\n  Site            Traces  missed\n  日本                 0     n/a\n",
		"\n  site1.example    1,001    0.1%  (<0.1% to 0.6%)\n",
		"and 88 more rows",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	text = render(t, func(w io.Writer) error { return report.Terminal(w, r, report.Screen{Color: true}) })
	if want := "\x1b[1mSites show.\x1b[0m\nAn observer"; !strings.HasPrefix(text, want) {
		t.Errorf("got %q, want it to begin with %q", text, want)
	}
}

func TestAWideTableFitsAndLosesNoValue(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		table := result.Table{Columns: []result.Column{{Label: "Defense"}}, Rows: [][]any{{"a name of several words that may wrap"}}}
		for c := range rapid.IntRange(0, 14).Draw(t, "columns") {
			table.Columns = append(table.Columns, result.Column{Label: "Share of all visits", Unit: result.Rate})
			table.Rows[0] = append(table.Rows[0], result.Proportion(10+c, 100))
		}
		screen := report.Screen{Width: rapid.IntRange(40, 120).Draw(t, "width")}
		text := render(t, func(w io.Writer) error {
			return report.Terminal(w, &result.Result{Tables: []result.Table{table}}, screen)
		})
		for line := range strings.SplitSeq(text, "\n") {
			if len(line) > screen.Width {
				t.Fatalf("too wide:\n%s", text)
			}
		}
		for c := range len(table.Columns) - 1 {
			if !strings.Contains(text, fmt.Sprintf(" %d.0%%", 10+c)) {
				t.Fatalf("column %d is missing:\n%s", c, text)
			}
		}
	})
}

func TestANarrowTerminalKeepsTheMainIntervalAndNoEmptyColumn(t *testing.T) {
	table := result.Table{
		Main:    "accuracy",
		Columns: []result.Column{{Name: "defense"}, {Name: "data", Unit: result.Rate}, {Name: "accuracy", Unit: result.Rate}, {Name: "rival"}},
		Rows:    [][]any{{"front", result.Estimate{Value: 0.2, Low: 0.1, High: 0.3}, result.Estimate{Value: 0.5, Low: 0.4, High: 0.6}, ""}},
	}
	got := render(t, func(w io.Writer) error {
		return report.Terminal(w, &result.Result{Tables: []result.Table{table}}, report.Screen{Width: 50})
	})
	if want := "  defense   data  accuracy\n  front    20.0%     50.0%  (40.0% to 60.0%)\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestPeopleSeeTheDoubtThatJSONGives(t *testing.T) {
	const reason = "another attack is stronger"
	doubted := []result.Metric{{Label: "Accuracy", Headline: true, Doubt: reason}}
	for _, r := range []*result.Result{{Inconclusive: reason}, {Metrics: doubted}, {Inconclusive: reason, Finding: "Alas, " + reason}} {
		text := render(t, func(w io.Writer) error { return report.Terminal(w, r, report.Screen{}) })
		page := render(t, func(w io.Writer) error { return report.HTML(w, r, "v1") })
		if strings.Count(text, reason) != 1 || strings.Count(page, reason) != 1 {
			t.Errorf("want the reason once on the page and once in the terminal, which has:\n%s", text)
		}
	}
}

func TestLaTeXKeepsTextAsText(t *testing.T) {
	table := result.Table{Columns: []result.Column{{Label: "Site"}, {Label: "Rate", Unit: result.Rate}}, Rows: [][]any{
		{`[\input{a_b}] & 5% "off" --x`, result.Estimate{Value: 0.5, Low: 0.0001, High: 0.75}},
		{"^^5c", -1e-12},
	}}
	want := `\begin{tabular}{lr@{\ }l}
\toprule
Site & \multicolumn{2}{c}{Rate} \\
\midrule
{[}\textbackslash{}input\{a\_b\}] \& 5\% ` + "``off''" + ` -{}-{}x & 50.0\% & {\scriptsize [\textless{}0.1, 75.0]} \\
\textasciicircum{}\textasciicircum{}5c & 0.0\% & \\
\bottomrule
\end{tabular}
`
	if got := render(t, func(w io.Writer) error { return report.LaTeX(w, table) }); !strings.HasSuffix(got, want) {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestCSVKeepsTextAsText(t *testing.T) {
	table := result.Table{Columns: []result.Column{{Name: "site"}, {Name: "rate"}}, Rows: [][]any{
		{"=1+1", result.Estimate{Value: 0.5, Low: 0.25, High: 0.75, N: 1200}},
		{" @a", -2.5},
		{"a;-b,c", result.Undefined()},
		{"\t+1", 3},
	}}
	want := "site,rate,rate_low,rate_high,rate_n\n'=1+1,0.5,0.25,0.75,1200\n' @a,-2.5,,,\n\"a;'-b,c\",,,,\n\\t+1,3,,,\n"
	if got := render(t, func(w io.Writer) error { return report.CSV(w, table) }); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestPageOfAHugeTableStaysSmall(t *testing.T) {
	page := render(t, func(w io.Writer) error { return report.HTML(w, sample(50_000), "v1") })
	if len(page) > 1<<20 || !strings.Contains(page, "the first 2,000 of 50,000 rows") {
		t.Errorf("the page has %d bytes, or does not say what it leaves out", len(page))
	}
}

func BenchmarkReport(b *testing.B) {
	r := sample(10_000)
	for _, form := range []struct {
		name  string
		write func() error
	}{
		{"terminal", func() error { return report.Terminal(io.Discard, r, report.Screen{Width: 80}) }},
		{"json", func() error { return report.JSON(io.Discard, r, "v1") }},
		{"html", func() error { return report.HTML(io.Discard, r, "v1") }},
		{"csv", func() error { return report.CSV(io.Discard, r.Tables[0]) }},
		{"latex", func() error { return report.LaTeX(io.Discard, r.Tables[0]) }},
		{"svg", func() error { return report.SVG(io.Discard, r.Figures[0]) }},
		{"pdf", func() error { return report.PDF(io.Discard, r.Figures[0]) }},
	} {
		b.Run(form.name, func(b *testing.B) {
			for b.Loop() {
				if err := form.write(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
