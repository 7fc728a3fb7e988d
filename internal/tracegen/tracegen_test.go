package tracegen

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

func TestCrawlRepeatsAndIsWellFormed(t *testing.T) {
	w := World{Sites: 3, Pages: 2, Seed: 7}
	traces := w.Crawl(4, 5)
	if !reflect.DeepEqual(traces, w.Crawl(4, 5)) {
		t.Error("one world gave two different crawls")
	}
	visits := map[string]int{}
	for _, tr := range traces {
		visits[tr.Site]++
		if len(tr.Times) != len(tr.Directions) || tr.Times[0] != 0 || !slices.IsSorted(tr.Times) {
			t.Errorf("trace %s has bad times", tr.Name)
		}
	}
	if want := map[string]int{Site(0): 4, Site(1): 4, Site(2): 4, "": 5}; !reflect.DeepEqual(visits, want) {
		t.Errorf("visits = %v, want %v", visits, want)
	}
}

func TestStreamFollowsPopularityAndTime(t *testing.T) {
	traces := slices.Collect(World{Sites: 1000, Cells: 25, Skew: 1.2}.Stream(2000, time.Hour))
	visits := map[string]int{}
	for _, tr := range traces {
		visits[tr.Site]++
	}
	if visits[Site(0)] < 5*visits[Site(9)] {
		t.Errorf("the first site has %d visits and the tenth %d", visits[Site(0)], visits[Site(9)])
	}
	if !slices.IsSortedFunc(traces, func(a, b trace.Trace) int { return a.Collected.Compare(b.Collected) }) {
		t.Error("the stream is not in the order of collection")
	}
}

func TestDriftReplacesEveryResource(t *testing.T) {
	before, after := World{}.resources(0, 0, 0), World{}.resources(0, 0, 1)
	for i := range before {
		if before[i] == after[i] {
			t.Errorf("resource %d is unchanged after a whole period", i)
		}
	}
}

func TestAtEntryReordersTheSameCells(t *testing.T) {
	exit := World{Sites: 1}.Crawl(1, 0)[0]
	entry := AtEntry(exit, 50*time.Millisecond)
	if slices.Equal(entry.Directions, exit.Directions) {
		t.Error("the delay changed nothing")
	}
	if !slices.Equal(slices.Sorted(slices.Values(entry.Directions)), slices.Sorted(slices.Values(exit.Directions))) {
		t.Error("the two sides have different cells")
	}
}
