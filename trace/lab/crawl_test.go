package lab

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/trace"
)

func TestScheduleIsEven(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		sites := GeneratedSites(rapid.IntRange(1, 8).Draw(t, "sites"))
		turns := rapid.IntRange(1, 4).Draw(t, "turns")
		pages := slices.Repeat([][]string{generatedPages}, len(sites))
		times := map[string]int{}
		for i, v := range schedule(sites, pages, turns*len(generatedPages), rapid.Uint64().Draw(t, "seed")) {
			if v.Round != i/len(sites) {
				t.Fatalf("visit %d is in round %d", i, v.Round)
			}
			times[fmt.Sprint(v.Site, v.Page)]++
		}
		for page, n := range times {
			if n != turns {
				t.Fatalf("%s has %d visits, want %d", page, n, turns)
			}
		}
	})
}

func TestFailedAttemptsLeaveNoCells(t *testing.T) {
	for failing, wantCells := range []int{1, 2, 3, 0} {
		attempt := 0
		outcome := visit{Site: Site{Name: "blog"}, Round: 7}.try(t.Context(), func() (exit, entry trace.Trace, err error) {
			if attempt++; attempt <= failing {
				err = errors.New("the circuit broke")
			}
			seen := trace.Trace{Directions: make([]int8, attempt)}
			return seen, seen, err
		})
		if len(outcome.Failures) != failing || len(outcome.Exit.Directions) != wantCells || outcome.Entry.Name != "blog-7" {
			t.Errorf("with %d failing attempts: got %+v, want %d cells", failing, outcome, wantCells)
		}
	}
}
