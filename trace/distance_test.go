package trace

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
)

// tableDistance is the textbook algorithm.
func tableDistance(a, b []int8) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

func randomDirections(rng *rand.Rand, n int, outgoing float64) []int8 {
	directions := make([]int8, n)
	for i := range directions {
		if directions[i] = Incoming; rng.Float64() < outgoing {
			directions[i] = Outgoing
		}
	}
	return directions
}

func TestEditDistanceEqualsTheTable(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		for _, n := range []int{0, 1, 63, 64, 65, 128, 129, rng.IntN(400)} {
			a, b := randomDirections(rng, n, rng.Float64()), randomDirections(rng, rng.IntN(300), rng.Float64())
			if want := tableDistance(a, b); EditDistance(a, b) != want || EditDistance(b, a) != want {
				t.Fatalf("got %d and %d, want %d for %v and %v", EditDistance(a, b), EditDistance(b, a), want, a, b)
			}
		}
	})
}

func ExampleEditDistance() {
	exit := []int8{Outgoing, Incoming, Incoming, Outgoing, Incoming}
	entry := []int8{Outgoing, Outgoing, Incoming, Incoming, Incoming}
	fmt.Println(EditDistance(exit, entry))
	// Output: 2
}

func BenchmarkEditDistance(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 0))
	x, y := randomDirections(rng, 5000, 0.1), randomDirections(rng, 5000, 0.1)
	for name, distance := range map[string]func(a, b []int8) int{"bits": EditDistance, "table": tableDistance} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				distance(x, y)
			}
		})
	}
}
