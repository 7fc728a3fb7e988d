package attack

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/neural"
	"github.com/telltale-privacy/telltale/trace/tracefile"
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
		scores, embeddings, err := network.Predict(t.Context(), tracesOf(set.Samples))
		if err != nil || len(embeddings[0]) != nn.VectorSize {
			t.Fatal(embeddings, err)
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

var networkAttacks = map[string]func(Config) network{
	"df":     func(c Config) network { return deepFingerprinting(c, directionInput) },
	"tiktok": func(c Config) network { return deepFingerprinting(c, directedTimes) },
	"rf":     robustFingerprinting,
}

func trainNetwork(t *testing.T, n network, set TrainingSet) (*networkClassifier, []Sample) {
	t.Helper()
	set.Samples = slices.Clone(set.Samples)
	if err := n.Represent(t.Context(), set.Samples); err != nil {
		t.Fatal(err)
	}
	c, err := n.Train(t.Context(), set)
	if err != nil {
		t.Fatal(err)
	}
	return c.(*networkClassifier), set.Samples
}

// tinyNetwork trains as DF does, at a small part of the cost.
func tinyNetwork(c Config) network {
	n := deepFingerprinting(c, func(t trace.Trace) []float32 { return directionInput(t)[:min(t.Len(), 64)] })
	n.Input.Length, n.Batch = 64, 16
	n.Body = append(n.Body[:3:3], nn.Layer{Kind: nn.Linear, Out: 32, Norm: true, Activation: nn.ReLU})
	return n
}

func TestNetworksHaveThePublishedShapes(t *testing.T) {
	for name, want := range map[string][]int{
		"df": {5000, 1250, 313, 79, 20, 1},
		"rf": {1797, 1794, 598, 595, 592, 296, 592, 197, 65, 1},
	} {
		var lengths []int
		for _, l := range neural.Design(networkAttacks[name](Config{})).Network(95).Layers {
			lengths = append(lengths, l.Output.Length)
		}
		if got := slices.Compact(lengths); !slices.Equal(got, want) {
			t.Errorf("%s has the lengths %v", name, got)
		}
	}
}

func TestNetworkInputs(t *testing.T) {
	const ms = time.Millisecond
	visit := trace.Trace{Directions: []int8{1, -1, -1, 1}, Times: []time.Duration{0, 44 * ms, 45 * ms, 500 * time.Second}}
	if got := directedTimes(visit); !slices.Equal(got, []float32{0, -0.044, -0.045, 500}) {
		t.Errorf("Tik-Tok reads %v", got)
	}
	want := make([]float32, 2*rfSlots)
	want[0], want[1], want[3], want[2*rfSlots-2] = 1, 1, 1, 1
	if got := aggregationMatrix(visit); !slices.Equal(got, want) {
		t.Errorf("RF reads %v", got)
	}
}

func TestNetworksTrainOnAnythingAndRepeat(t *testing.T) {
	set := networkCrawl(2, 2, 1)
	set.Samples[1].Trace = trace.Trace{}
	for name, build := range networkAttacks {
		run := func(threads int, set TrainingSet) ([]Guess, [][]float32) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
			c, samples := trainNetwork(t, build(Config{Epochs: 2}), set)
			guesses, err := c.Guess(t.Context(), samples)
			vectors, embedErr := c.Embed(t.Context(), samples)
			if err != nil || embedErr != nil || !(guesses[0].Distance <= 1) || len(vectors[0]) != 512 {
				t.Fatalf("%s: %v, %v, %v", name, guesses, err, embedErr)
			}
			return guesses, vectors
		}
		run(1, TrainingSet{Samples: set.Samples[:1], Sites: []int{7}})
		guesses, vectors := run(1, set)
		if again, vectorsAgain := run(3, set); !reflect.DeepEqual(again, guesses) || !reflect.DeepEqual(vectorsAgain, vectors) {
			t.Errorf("%s: one thread and three give different results", name)
		}
	}
}

func TestNetworkLearnsUntilValidationStalls(t *testing.T) {
	set, draws, done, total := networkCrawl(4, 20, 0), 0, 0, 0
	set.Progress = func(d, t int) { done, total = d, t }
	set.Redraw = func(context.Context, int) ([]trace.Trace, error) {
		draws++
		return tracesOf(set.Samples), nil
	}
	c, samples := trainNetwork(t, tinyNetwork(Config{}), set)
	guesses, err := c.Guess(t.Context(), samples)
	right := 0
	for i, guess := range guesses {
		if guess.Site == set.Sites[i] {
			right++
		}
	}
	const leastEpochs, mostEpochs = 30, 500 // as in package neural
	const batches = 5                       // of the 72 visits that are not held out
	if err != nil || right < 70 || done != total || done < leastEpochs*batches || done >= mostEpochs*batches || draws != done/batches-1 {
		t.Errorf("%d of 80 right after %d of %d steps and %d draws; %v", right, done, total, draws, err)
	}
}

func TestNetworkStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	set, n := networkCrawl(2, 2, 0), tinyNetwork(Config{Epochs: 1 << 30})
	set.Progress = func(int, int) { cancel() }
	if _, err := n.Train(ctx, set); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkNetwork trains on the monitored traces of wang14-test, cut at 60 seconds, as many as a fold of five has.
func BenchmarkNetwork(b *testing.B) {
	dir := os.Getenv("TELLTALE_DATA")
	if dir == "" {
		b.Skip("set TELLTALE_DATA to the folder with wang14-test.tar.zst")
	}
	data, err := tracefile.Read(b.Context(), []string{filepath.Join(dir, "wang14-test.tar.zst")}, tracefile.Options{})
	if err != nil {
		b.Fatal(err)
	}
	for _, name := range []string{"df", "rf"} {
		b.Run(name, func(b *testing.B) {
			n, set, sites := networkAttacks[name](Config{Epochs: 5}), TrainingSet{}, map[string]int{}
			for i, t := range data.Traces {
				if t.Site != "" && i%5 != 0 {
					sites[t.Site] = cmp.Or(sites[t.Site], len(sites)+1)
					set.Samples, set.Sites = append(set.Samples, Sample{Features: n.Encode(t.Cut(time.Minute))}), append(set.Sites, sites[t.Site])
				}
			}
			for b.Loop() {
				if _, err := n.Train(b.Context(), set); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*n.Epochs*len(set.Samples))/b.Elapsed().Seconds(), "passes/s")
		})
	}
}
