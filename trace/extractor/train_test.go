package extractor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
)

var onCPU = Options{Device: CPU}

// shortTraces are cheap to train on.
func shortTraces(sites, visits, unmonitored int) []trace.Trace {
	return tracegen.World{Sites: sites, Cells: 60}.Crawl(visits, unmonitored)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func mustTrain(t *testing.T, traces []trace.Trace, training Training) (*Model, Summary) {
	t.Helper()
	training.Device = CPU
	m, summary, err := Train(t.Context(), traces, training)
	if err != nil {
		t.Fatal(err)
	}
	return m, summary
}

func saved(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var data bytes.Buffer
	path := filepath.Join(t.TempDir(), "file")
	if err := errors.Join(write(&data), os.WriteFile(path, data.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func modelBytes(m *Model, precision Precision) []byte {
	var data bytes.Buffer
	must(0, m.Write(&data, precision))
	return data.Bytes()
}

func TestTrainingLowersTheLoss(t *testing.T) {
	_, summary := mustTrain(t, shortTraces(4, 3, 4), Training{Options: Options{View: Direction}, Passes: 1200})
	if first, last := slices.Min(summary.losses[:5]), slices.Min(summary.losses[len(summary.losses)-5:]); last > first*0.9 {
		t.Errorf("the loss went from %v to %v", first, last)
	}
}

func TestResumingGivesTheSameModel(t *testing.T) {
	for name, c := range map[string]struct {
		Training
		traces []trace.Trace
		stopAt int
	}{
		"in the second view":   {Training{Passes: 24}, shortTraces(2, 2, 2), 30},
		"inside a mined epoch": {Training{Recipe: Paper, Passes: 800, Options: Options{View: Direction}}, stubs(shortTraces(2, 12, 0)), 500},
	} {
		t.Run(name, func(t *testing.T) {
			whole, _ := mustTrain(t, c.traces, c.Training)

			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			broken := c.Training
			broken.Device, broken.Progress = CPU, func(done, _ int) {
				if done >= c.stopAt {
					cancel()
				}
			}
			_, _, err := Train(ctx, c.traces, broken)
			interrupted, ok := errors.AsType[*InterruptedError](err)
			if !ok || !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v, want an interruption", err)
			}
			c.Resume = must(ReadCheckpoint(saved(t, interrupted.Checkpoint.Write)))
			resumed, summary := mustTrain(t, c.traces, c.Training)
			if summary.Resumed < c.stopAt || !bytes.Equal(modelBytes(resumed, Float32), modelBytes(whole, Float32)) {
				t.Errorf("resuming after %d passes gave another model", summary.Resumed)
			}

			c.traces[0], c.traces[1] = c.traces[1], c.traces[0]
			if _, _, err := Train(t.Context(), c.traces, c.Training); !errors.Is(err, ErrOtherTraining) {
				t.Errorf("with other traces: %v", err)
			}
		})
	}
}

func stubs(traces []trace.Trace) []trace.Trace {
	for i, t := range traces {
		n := min(len(t.Times), 12)
		traces[i].Directions, traces[i].Times = t.Directions[:n], t.Times[:n]
	}
	return traces
}

func TestFineTuningStartsFromTheModel(t *testing.T) {
	traces := shortTraces(4, 2, 0)
	first, _ := mustTrain(t, traces[:4], Training{Passes: 1, Options: Options{View: Timing}})
	tuned, _ := mustTrain(t, traces[4:], Training{Passes: 1, Seed: 7, From: first})
	before, after := first.networks[Timing], tuned.networks[Timing]
	if c := cosine(before, after); tuned.View() != Timing || c < 0.99 || slices.Equal(before, after) {
		t.Errorf("view %s, cosine %v between the weights", tuned.View(), c)
	}
	if first.TrainedOn(traces[7]) || !tuned.TrainedOn(traces[7]) || !tuned.TrainedOn(traces[0]) {
		t.Error("a tuned model must know the traces of both trainings, and leave the first as it was")
	}
}

func TestTracesThatWereCutAreKnownWhole(t *testing.T) {
	traces := shortTraces(2, 3, 0)
	cut := traces[0].Duration() / 2
	m, _ := mustTrain(t, traces, Training{Passes: 1, Cut: cut, TracesPerSite: 2, Options: Options{View: Direction}})
	known := 0
	for _, whole := range traces {
		if m.TrainedOn(trace.Trace{Directions: whole.Directions}) {
			known++
		}
	}
	already, _ := mustTrain(t, cutAll(traces, cut), Training{Passes: 1, TracesPerSite: 2, Options: Options{View: Direction}})
	if same := slices.Equal(m.networks[Direction], already.networks[Direction]); known != 4 || !same {
		t.Errorf("knows %d traces without their times, want the 4 that were drawn; learned the cut ones: %v", known, same)
	}
}

func TestTrainRefuses(t *testing.T) {
	untimed := []trace.Trace{{Site: "a", Directions: []int8{1}}, {Site: "b", Directions: []int8{1}}}
	for _, c := range []struct {
		traces []trace.Trace
		Training
		want string
	}{
		{nil, Training{}, "needs two sites"},
		{shortTraces(1, 9, 0), Training{}, "needs two sites"},
		{shortTraces(9, 1, 9), Training{Recipe: Paper}, "one of them with two traces"},
		{untimed, Training{Options: Options{View: Both}}, "needs cell times"},
		{untimed, Training{Recipe: "slow"}, "unknown recipe"},
		{untimed, Training{Passes: -1}, "passes must lie"},
		{untimed, Training{Options: Options{Device: "tpu"}}, "unknown device"},
	} {
		if _, _, err := Train(t.Context(), c.traces, c.Training); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
