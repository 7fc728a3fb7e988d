package fingerprint

import (
	"cmp"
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
	tuned            bool
	view             extractor.View // empty for the attack on cell counts
	leadIn           leadIn
	accuracy, chance result.Estimate // in the closed world
	open             scores
}

// unmade stands in where there are too few traces to attack.
func unmade() attack {
	return attack{accuracy: result.Undefined(), chance: result.Undefined(), open: new(tally).scores(0)}
}

// strongest returns the attack that is best by a score, which may be undefined. There must be an attack.
func strongest(attacks []attack, score func(attack) float64) attack {
	return slices.MaxFunc(attacks, func(a, b attack) int { return cmp.Compare(score(a), score(b)) })
}

func inClosedWorld(a attack) float64 { return a.accuracy.Value }

func inOpenWorld(a attack) float64 { return a.open.f1.Value }

// attack tries the model as it is and fine-tuned. The traces line up with the dataset's.
func (t *trial) attack(ctx context.Context, name string, traces []trace.Trace) (attacks []attack, err error) {
	if t.scored == nil {
		return []attack{unmade()}, nil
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
		counted, err := t.course.judge(ctx, attack{}, countVectors(scored))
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
		if attacks[i], err = t.course.judge(ctx, a, vectors); err != nil {
			return nil, err
		}
	}
	return attacks, nil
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
		for _, direction := range t.FirstDirections(t.Len()) {
			outgoing += int(max(direction, 0))
		}
		for _, cells := range []int{outgoing, t.Len() - outgoing} {
			center := min(math.Log1p(float64(cells))/step, points-1)
			for point := range points {
				away := float64(point) - center
				vectors[i] = append(vectors[i], float32(math.Exp(-min(away*away/2, 30))))
			}
		}
	}
	return vectors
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
