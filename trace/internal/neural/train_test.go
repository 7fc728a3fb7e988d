package neural

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestValidationKeepsGroupsWholeAndEveryClassInTraining(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		var classes, groups []int
		for group := range 3 + rng.IntN(60) {
			copies := 1 + rng.IntN(3)
			classes = append(classes, slices.Repeat([]int{group % 5 * min(group/3, 1)}, copies)...)
			groups = append(groups, slices.Repeat([]int{group}, copies)...)
		}
		training, heldOut := holdOutGroups(rng.Perm(len(groups)), classes, groups)
		for _, row := range heldOut {
			if slices.Contains(gather(groups, training), groups[row]) || !slices.Contains(gather(classes, training), classes[row]) {
				t.Fatalf("held out %v of the groups %v", heldOut, groups)
			}
		}
		if len(heldOut) == 0 || len(training)+len(heldOut) != len(groups) {
			t.Fatalf("%d and %d of %d rows", len(training), len(heldOut), len(groups))
		}
	}
}
