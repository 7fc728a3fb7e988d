package narrate

import (
	"testing"

	"github.com/telltale-privacy/telltale/result"
)

func TestAFewTestsShowNoSafety(t *testing.T) {
	if few, many := riskOf(result.Proportion(0, 2), 0.5), riskOf(result.Proportion(10, 20), 0.5); few != unclearRisk || many != noRiskShown {
		t.Errorf("2 tests give %q, and 20 give %q", few, many)
	}
}
