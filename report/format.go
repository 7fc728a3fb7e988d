package report

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

const undefined = "n/a"

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// number formats x for people.
func number(x float64, unit result.Unit) string {
	switch size := math.Abs(x); {
	case !finite(x):
		return undefined
	case unit == result.Rate:
		return percent(x)
	case size >= 1e15: // its last digits mean nothing, and it may not fit an int
		return fmt.Sprintf("%.3g", x)
	case size >= 100 || x == math.Trunc(x):
		return prose.Number(int(math.Round(x)))
	default:
		return strings.TrimSuffix(fmt.Sprintf("%#.3g", x), ".")
	}
}

// percent never rounds a rate to none or all: to a reader, one user in 10,000 is not nobody.
func percent(x float64) string {
	switch {
	case x > 0 && x < 0.0005:
		return "<0.1%"
	case x <= 0 && x > -0.0005: // a difference that is all rounding error would get a sign
		return "0.0%"
	case x >= 0.9995 && x < 1:
		return ">99.9%"
	}
	return strconv.FormatFloat(100*x, 'f', 1, 64) + "%"
}

// interval formats the interval of e, or returns "" if it has none.
func interval(e result.Estimate, unit result.Unit) string {
	if !e.HasInterval() {
		return ""
	}
	return number(e.Low, unit) + " to " + number(e.High, unit)
}

// sampleSize formats the sample size of e, or returns "" for a plain count.
func sampleSize(e result.Estimate) string {
	if e.N == 0 {
		return ""
	}
	return prose.Number(e.N)
}

// numeric returns a table's cell as an estimate, if it holds any kind of number.
func numeric(cell any) (result.Estimate, bool) {
	switch v := cell.(type) {
	case result.Estimate:
		return v, true
	case float64:
		return result.Exact(v), true
	case int:
		return result.Exact(float64(v)), true
	case int64:
		return result.Exact(float64(v)), true
	}
	return result.Undefined(), false
}

// opening splits a finding after its first sentence, which reports set in bold.
func opening(finding string) (first, rest string) {
	finding = prose.Printable(finding)
	if end := sentenceEnd().FindStringIndex(finding); end != nil {
		return finding[:end[0]+1], finding[end[0]+2:]
	}
	return finding, ""
}

// doubt returns a sentence on why the headline figures are no sign of safety, unless there is no doubt or r words it already.
func doubt(r *result.Result) string {
	reason := r.Inconclusive
	for _, m := range r.Metrics {
		if m.Headline && reason == "" && m.Doubt != "" {
			reason = "for " + metricLabel(m) + ", " + m.Doubt
		}
	}
	said := strings.Join(append([]string{r.Finding, r.Advice}, r.Warnings...), "\n")
	if strings.Contains(strings.ToLower(said), strings.ToLower(reason)) {
		return ""
	}
	return "Low figures here are no sign of safety: " + reason + "."
}

var sentenceEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[.!?] [\p{Lu}\d]`) })

// shorten cuts text to at most limit characters.
func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:max(limit-1, 0)]) + "…"
	}
	return text
}
