package pairing

import (
	"fmt"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/trace"
)

func TestFindingTheCopiesOfEachVisit(t *testing.T) {
	visits := func(text string) *trace.Dataset { // site/name/page, with as many real cells as the page's letter says
		d := &trace.Dataset{}
		for word := range strings.FieldsSeq(text) {
			parts := strings.Split(word, "/")
			d.Traces = append(d.Traces, trace.Trace{Site: parts[0], Name: parts[1], Page: parts[2], Directions: make([]int8, parts[2][0])})
		}
		return d
	}
	for defended, want := range map[string]string{
		"b/2/z a/1/x":                           "x||z|",
		"a/1-0/x a/1-1/y a/1-1_7/y b/2.1/z":     "x|yy|z|",
		"b/-/z a/-/x a/-/y":                     "x|y|z|",
		"a//x a//x a//y a//y b//z b//z":         "xx|yy|zz|",
		"a/1/x a/1-1/y a/3/x a/4/y b/2/z b/3/z": "xx|yy|zz|",
		"a//x a//y a//y a//x b//z b//z":         "cannot pair these",
		"a/1/x a/1-1/y b/2/z b/3/z":             "cannot pair 1 of its 4",
		"b//z a//x":                             "cannot pair these",
	} {
		copies, _, err := Copies(visits("a/1/x a/1-1/y b/2/z"), visits(defended))
		var got strings.Builder
		for _, ofVisit := range copies {
			for _, t := range ofVisit {
				got.WriteString(t.Page)
			}
			got.WriteString("|")
		}
		if got.String() != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %q, %v; want %q", defended, &got, err, want)
		}
	}
}
