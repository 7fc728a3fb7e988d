package recipe

import (
	"math"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/view"
)

var views = map[string]view.View{"direction": view.Direction, "timing": view.Timing(view.DefaultTimeline)}

func shortTraces(sites, visits, unmonitored int) []trace.Trace {
	return tracegen.World{Sites: sites, Cells: 60}.Crawl(visits, unmonitored)
}

func recipeOf(tb testing.TB, recipe func(Job) (Recipe, error), traces []trace.Trace, perSite int, v view.View) Recipe {
	tb.Helper()
	r, err := recipe(Job{TrainingSet: NewTrainingSet(traces, perSite, true, 0), View: v})
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

func TestFastBatchesFitAnyDataset(t *testing.T) {
	oneCell := []trace.Trace{{Site: "a", Directions: []int8{1}}, {Site: "b", Directions: []int8{-1}}}
	for _, traces := range [][]trace.Trace{
		shortTraces(40, 5, 50), shortTraces(2, 2, 0), shortTraces(3, 60, 0), shortTraces(100, 1, 0),
		shortTraces(1, 5, 1), shortTraces(0, 0, 2), shortTraces(2, 2, 300), oneCell,
	} {
		for _, v := range views {
			c := recipeOf(t, Fast, traces, 0, v)
			late := c.Steps() // where some batches are padded
			for b := range Batches(c, late, late+12) {
				checkBatch(t, b, v, c.PassesBefore(1))
			}
		}
	}
}

func checkBatch(t *testing.T, b *Batch, v view.View, passes int) {
	t.Helper()
	sizes := map[int]int{}
	for k, input := range b.Inputs {
		sizes[b.classes[k]]++
		if len(input) == 0 || len(input) > nn.InputSize || v == view.Direction && slices.Contains(input, 0) {
			t.Fatalf("the input %v", input)
		}
	}
	for _, size := range sizes {
		if size < 2 || len(sizes) < 2 || len(b.Inputs) != passes {
			t.Fatalf("classes of sizes %v", sizes)
		}
	}
}

func TestPaperRecipeCountsAsPublished(t *testing.T) {
	c := recipeOf(t, Paper, shortTraces(50, 30, 0), PaperTracesPerSite, view.Direction)
	if got := c.PassesBefore(c.Steps()); got != 1_350_000 {
		t.Errorf("%d passes for 50 sites, want 30 epochs of 3 for each of 15,000 pairs", got)
	}
}

func TestMiningDrawsFromAllNegativesWithinTheMargin(t *testing.T) {
	c := recipeOf(t, Paper, shortTraces(500, 2, 0), 0, view.Direction).(*paper)
	c.mined = make([]float32, 1000*nn.VectorSize)
	for _, i := range []int{2, 3, 0, 777} { // two in a thousand are as near to trace 2 as its own site's
		vectorAt(c.mined, i)[0] = 1
	}
	drawn := map[int]int{}
	for step := range 400 {
		drawn[c.negative(random(1, streamStep, view.Direction, step), 2, 3)]++
	}
	if len(drawn) != 2 || min(drawn[0], drawn[777]) < 150 {
		t.Errorf("mined %v", drawn)
	}
}

func TestPaperRecipeStartsAsKerasDoes(t *testing.T) {
	params := recipeOf(t, Paper, shortTraces(2, 2, 0), 0, view.Direction).FirstParams()
	for i, fans := range map[int]float64{1: 8*32 + 8*32, 2: 8*32 + 8*64, 8: 5120 + 64} {
		l := nn.Layers[i]
		if top := float64(slices.Max(l.Weights(params))); math.Abs(top/math.Sqrt(6/fans)-1) > 0.01 || slices.Max(l.Biases(params)) != 0 {
			t.Errorf("layer %d has weights up to %v, and the biases %v", i, top, l.Biases(params))
		}
	}
}

// BenchmarkFill shows how many passes one core can prepare for a GPU.
func BenchmarkFill(b *testing.B) {
	traces := tracegen.World{Sites: 50, Cells: 2000}.Crawl(10, 100)
	for name, v := range views {
		b.Run(name, func(b *testing.B) {
			c := recipeOf(b, Fast, traces, 0, v)
			for range Batches(c, 0, b.N) {
				continue
			}
			b.ReportMetric(float64(c.PassesBefore(b.N))/b.Elapsed().Seconds(), "passes/s")
		})
	}
}
