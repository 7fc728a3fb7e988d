package attack

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
)

// networkCrawl returns short visits to the sites 0, 2, 4 and so on, and unmonitored ones.
func networkCrawl(sites, visits, unmonitored int) (set TrainingSet) {
	numbers := map[string]int{"": Unmonitored}
	for _, t := range (tracegen.World{Sites: sites, Cells: 100}).Crawl(visits, unmonitored) {
		if _, ok := numbers[t.Site]; !ok {
			numbers[t.Site] = 2 * (len(numbers) - 1)
		}
		set.Samples, set.Sites = append(set.Samples, NewSample(t)), append(set.Sites, numbers[t.Site])
	}
	return set
}

func TestTunedLearnsFromFreshDrawsAndRepeats(t *testing.T) {
	set := networkCrawl(3, 4, 4)
	var draws []int
	set.Redraw = func(_ context.Context, draw int) ([]trace.Trace, error) {
		draws = append(draws, draw)
		return tracesOf(set.Samples), nil
	}
	run := func(threads int) [][]float32 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		network, err := trainTuned(t.Context(), Config{Untimed: true}, set, 3*len(set.Samples))
		if err != nil {
			t.Fatal(err)
		}
		scores, _, err := network.predict(t.Context(), set.Samples)
		if err != nil {
			t.Fatal(err)
		}
		return scores
	}
	scores := run(1)
	if !slices.Equal(draws, []int{1, 2}) {
		t.Errorf("three epochs drew %v", draws)
	}
	for i, row := range scores {
		if site := set.Sites[i]; len(row) != 6 || row[1] != 0 || site != Unmonitored && row[site] < slices.Max(row[:5]) {
			t.Errorf("a visit to site %d scored %v", site, row)
		}
	}
	if !reflect.DeepEqual(scores, run(3)) {
		t.Error("one thread and three give different scores")
	}
}
