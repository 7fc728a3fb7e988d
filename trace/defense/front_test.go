package defense

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

func TestFrontFollowsRayleighWithinItsBudget(t *testing.T) {
	f, rng := &front{minWindow: 2 * time.Second, maxWindow: 2 * time.Second}, rand.New(rand.NewPCG(1, 2))
	var all, early float64
	for range 1000 {
		dummies := f.dummies(trace.Outgoing, 199, time.Hour, rng)
		if len(dummies) < 1 || len(dummies) > 199 {
			t.Fatalf("%d dummies", len(dummies))
		}
		for _, c := range dummies {
			if all++; c.at < f.maxWindow {
				early++
			}
		}
	}
	if math.Abs(all/1000-100) > 5 || math.Abs(early/all-(1-math.Exp(-0.5))) > 0.01 {
		t.Errorf("%.1f dummies a visit, %.3f of them within the window; want 100 and 0.393", all/1000, early/all)
	}
}
