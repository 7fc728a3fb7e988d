package format

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/telltale-privacy/telltale/trace/internal/column"
)

// signedTimesFormat has a file for each visit, with one column of direction times time.
type signedTimesFormat struct{}

const linesJudged = 256

func (signedTimesFormat) name() string { return "signed-times" }

func (signedTimesFormat) recognize(_ string, head []byte) bool {
	var values []float64
	others := 0
	for line := range bytes.Lines(withLineFeeds(head)) {
		if v, ok := parseSignedTime(line); ok {
			values = append(values, v)
		} else if len(bytes.TrimSpace(line)) > 0 {
			others++
		}
		if others > maxHeadingLines || len(values) == linesJudged || len(values) == 0 && bytes.HasSuffix(line, []byte("\t1\n")) {
			break
		}
	}
	times, _ := column.AreTimes(values)
	return times && others <= len(values) && slices.ContainsFunc(values, math.Signbit)
}

func (signedTimesFormat) read(r *reading) error {
	return r.readVisit(maxTextSize, checkText, func(b *batch, data []byte) error {
		var t text
		b.values = b.values[:0]
		err := t.eachLine(b.file.Path, data, func(line []byte) bool {
			v, ok := parseSignedTime(line)
			if ok {
				b.values = append(b.values, v)
			}
			return ok
		})
		if err != nil {
			return err
		}
		if ok, err := b.acceptText(t); !ok {
			return err
		}
		_, whole := column.AreTimes(b.values)
		return b.keepColumns(b.values, b.values, nil, whole, 0)
	})
}

// parseSignedTime takes no decimal comma, which could as well part a time from a direction.
func parseSignedTime(line []byte) (float64, bool) {
	line = bytes.Trim(line, separators+"\n")
	if len(line) == 0 || bytes.ContainsAny(line, separators) {
		return 0, false
	}
	v, err := strconv.ParseFloat(string(plainNumber(line)), 64)
	return v, err == nil && math.Abs(v) < maxTicks
}
