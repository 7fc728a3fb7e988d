package bound

import (
	"context"
	"math"
	"testing"

	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

func TestLowestError(t *testing.T) {
	for _, c := range []struct{ neighbor, want float64 }{{0, 0}, {0.2, 0.1056}, {1, 0.99}} {
		if got := lowestError(c.neighbor, 100); math.Abs(got-c.want) > 0.00005 {
			t.Errorf("lowestError(%v, 100) = %v, want %v", c.neighbor, got, c.want)
		}
	}
}

type memorizer struct{}

func (memorizer) Represent(context.Context, []attack.Sample) error { return nil }

func (memorizer) Train(_ context.Context, set attack.TrainingSet) (attack.Classifier, error) {
	m := memory{sites: map[float32]int{}}
	for i, s := range set.Samples {
		m.sites[s.Features[0]] = set.Sites[i]
	}
	return m, nil
}

// A memory embeds the visits that it was trained on by their site, and all others alike.
type memory struct {
	attack.Classifier
	sites map[float32]int
}

func (m memory) Embed(_ context.Context, samples []attack.Sample) (vectors [][]float32, _ error) {
	for _, s := range samples {
		v := make([]float32, 5)
		if site, known := m.sites[s.Features[0]]; known {
			v[1+site] = 1
		} else {
			v[0] = 1
		}
		vectors = append(vectors, v)
	}
	return vectors, nil
}

func TestALearnedSpaceIsMeasuredOnOtherVisits(t *testing.T) {
	r := NewReservoir(1)
	for i := range 400 {
		r.Add(attack.Sample{Features: []float32{float32(i)}}, visit.Truth{Site: i % 4}, "")
	}
	kind := attack.Kind{New: func(attack.Config) (attack.Attack, error) { return memorizer{}, nil }}
	b, err := r.Estimate(t.Context(), visit.Attacker{Kind: kind})
	if err != nil || b.NeighborError.Value < 0.74 || b.NeighborError.N != 200 {
		t.Errorf("got %+v, %v; want the error of guessing, on half of the visits", b, err)
	}
}
