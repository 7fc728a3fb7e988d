package fingerprint

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
)

// An attack is one of the ways in which the attacker tried the scored sites.
type attack struct {
	tuned        bool
	view         extractor.View // empty for the attack on cell counts
	leadIn       leadIn
	closed, open *result.Result
}

const fiveShots = "accuracy_5_shot"

// strongest returns the attack that is best by a score, which may be undefined.
func strongest(attacks []attack, score func(attack) float64) attack {
	best := attack{closed: new(result.Result), open: new(result.Result)}
	for i, a := range attacks {
		if i == 0 || score(a) > score(best) || math.IsNaN(score(best)) {
			best = a
		}
	}
	return best
}

func inClosedWorld(a attack) float64 { return value(a.closed, fiveShots) }

func inOpenWorld(a attack) float64 { return value(a.open, "generalized_f1") }

// attack tries the model as it is and fine-tuned. The traces line up with the dataset's.
func (t *trial) attack(ctx context.Context, name string, traces []trace.Trace) (attacks []attack, err error) {
	if t.scored == nil {
		return nil, nil
	}
	scored := pick(traces, t.scored)
	for _, lead := range leadIns(pick(t.data.Traces, t.scored), scored) {
		tried, err := t.score(ctx, t.extractor, scored, attack{leadIn: lead}, "Attacking "+name)
		if err != nil {
			return nil, err
		}
		attacks = append(attacks, tried...)
	}
	lead := strongest(attacks, inClosedWorld).leadIn
	if t.View == "" {
		counted, err := t.judge(ctx, attack{}, countVectors(scored))
		if err != nil {
			return nil, err
		}
		attacks = append(attacks, counted)
	}
	if t.NoTuning {
		return attacks, nil
	}
	options := t.extractor.Options()
	model, _, err := extractor.Train(ctx, lead.skip(pick(traces, t.tuning)), extractor.Training{
		Options: options, Passes: t.Passes, Seed: t.Seed, From: t.Model, Progress: t.progress("Fine-tuning for " + name),
	})
	if err != nil {
		return nil, err
	}
	e, err := model.Open(options, scored)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	tried, err := t.score(ctx, e, scored, attack{tuned: true, leadIn: lead}, "Attacking "+name+" again")
	return append(attacks, tried...), err
}

// score completes an attack with each view that the attacker may use.
func (t *trial) score(ctx context.Context, e *extractor.Extractor, traces []trace.Trace, a attack, step string) ([]attack, error) {
	joined, err := e.Embed(ctx, a.leadIn.skip(traces), t.progress(step))
	if err != nil {
		return nil, err
	}
	views := []extractor.View{e.View()}
	if t.View == "" && e.View() == extractor.Both {
		views = append(views, extractor.Direction, extractor.Timing)
	}
	attacks := make([]attack, len(views))
	for i, view := range views {
		vectors := joined
		if i > 0 {
			vectors = make([][]float32, len(joined))
			for row, v := range joined {
				vectors[row] = v[(i-1)*len(v)/2 : i*len(v)/2]
			}
		}
		a.view = view
		if attacks[i], err = t.judge(ctx, a, vectors); err != nil {
			return nil, err
		}
	}
	return attacks, nil
}

// judge completes an attack with its results, given its vectors for the scored traces.
func (t *trial) judge(ctx context.Context, a attack, vectors [][]float32) (_ attack, err error) {
	// The originals give the labels and the order, so that every attack meets the same splits.
	data := &trace.Dataset{Traces: pick(t.data.Traces, t.scored), Logged: t.data.Logged}
	if a.closed, err = FewShot(ctx, data, FewShotOptions{Model: Given(vectors), Shots: []int{usualShots}, Seed: t.Seed}); err != nil {
		return a, err
	}
	a.open, err = Audit(ctx, data, Options{Models: []Model{Given(vectors)}, Seed: t.Seed})
	return a, err
}

// countVectors places traces by their numbers of cells alone, which is all that a fixed rate leaves
// to see, and which a network is taught to take lightly. Each direction has a bump on a log scale.
func countVectors(traces []trace.Trace) [][]float32 {
	const (
		points = 64
		step   = 0.2 // between points, and the width of a bump; the last one stands for 300,000 cells
	)
	vectors := make([][]float32, len(traces))
	for i, t := range traces {
		outgoing := 0
		for _, direction := range t.Directions {
			outgoing += int(max(direction, 0))
		}
		for _, cells := range []int{outgoing, len(t.Directions) - outgoing} {
			center := min(math.Log1p(float64(cells))/step, points-1)
			for point := range points {
				away := float64(point) - center
				vectors[i] = append(vectors[i], float32(math.Exp(-min(away*away/2, 30))))
			}
		}
	}
	return vectors
}

// A leadIn is a start that the attacker skips in every trace. Without that, a defense could win by
// pushing the page out of the model's sight. It counts either cells or time.
type leadIn struct {
	cells int
	time  time.Duration
}

// leadIns returns none, and then the least that a defense adds to any visit, if that is enough to
// matter. The attacker can learn this much by running the defense on its own visits.
func leadIns(originals, defended []trace.Trace) []leadIn {
	cells, delay := math.MaxInt, time.Duration(math.MaxInt64)
	for i, t := range defended {
		cells = min(cells, len(t.Directions)-len(originals[i].Directions))
		delay = min(delay, t.Duration()-originals[i].Duration())
	}
	leads := []leadIn{{}}
	if cells >= 250 {
		leads = append(leads, leadIn{cells: cells})
	}
	if delay >= 2*time.Second {
		leads = append(leads, leadIn{time: (delay - time.Microsecond).Truncate(time.Millisecond)})
	}
	return leads
}

// skip returns the traces without the lead-in. One that is no longer than it stays whole.
func (l leadIn) skip(traces []trace.Trace) []trace.Trace {
	traces = slices.Clone(traces)
	for i, t := range traces {
		first := l.cells
		if l.time > 0 {
			first = slices.IndexFunc(t.Times, func(at time.Duration) bool { return at >= l.time })
		}
		if first <= 0 || first >= len(t.Directions) {
			continue
		}
		traces[i] = trace.Trace{Site: t.Site, Directions: t.Directions[first:]}
		if t.Times != nil {
			times := slices.Clone(t.Times[first:])
			start := slices.Min(times)
			for k := range times {
				times[k] -= start
			}
			traces[i].Times = times
		}
	}
	return traces
}

// String describes the attack, as in "fine-tuned, timing".
func (a attack) String() string {
	if a.view == "" {
		return "cell counts alone"
	}
	text := map[bool]string{false: "as given", true: "fine-tuned"}[a.tuned] + ", " + string(a.view) + " view"
	if a.view == extractor.Both {
		text += "s"
	}
	switch {
	case a.leadIn.cells > 0:
		return fmt.Sprintf("%s, after %s", text, prose.Count(a.leadIn.cells, "cell"))
	case a.leadIn.time > 0:
		return fmt.Sprintf("%s, after %v", text, a.leadIn.time.Round(100*time.Millisecond))
	}
	return text
}
