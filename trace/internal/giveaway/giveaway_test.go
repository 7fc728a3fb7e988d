package giveaway

import (
	"slices"
	"strings"
	"testing"
)

func TestCuttingAsAdvisedEndsTheWarning(t *testing.T) {
	var spread []float64
	for i := range 120 {
		spread = append(spread, float64(i)/2) // up to 59.5
	}
	for longest, want := range map[float64]string{90: "40 are above 60 seconds", 59.9: ""} {
		got := Duration.Find(spread, slices.Concat(spread, slices.Repeat([]float64{longest}, 40)), false).text
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("with traces of %v seconds: got %q, want %q", longest, got, want)
		}
	}
}
