package matching

import (
	"fmt"
	"testing"
)

func TestDecideLinksOneToOne(t *testing.T) {
	// Profile 1 likes session 0 best, but profile 0 has a far better claim to it. Profile 2 resembles nobody.
	m := Matching{Profiles: 3, Sessions: 3}
	for _, c := range [][3]float64{{0, 0, 1e6}, {1, 0, 1e3}, {0, 1, 1}, {1, 1, 1e2}, {2, 2, 1e-3}} {
		m.Candidates = append(m.Candidates, Candidate{Profile: int32(c[0]), Session: int32(c[1]), Odds: c[2]})
	}
	if g := m.Decide(); fmt.Sprint(g.Claimed, g.Forced) != "[{0 0} {1 1}] [{0 0} {1 1} {2 2}]" {
		t.Errorf("got %+v", g)
	}
}
