package narrate

import (
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/result"
)

func TestTrendPlotsTheRateThatTheAuditLeadsWith(t *testing.T) {
	sample := func(users int, found float64) audit.Sample {
		return audit.Sample{Users: users, Score: &audit.Score{Rates: audit.Rates{Found: result.Exact(found), Linked: result.Exact(found / 2)}}}
	}
	var r result.Result
	addTrend(&r, &audit.Trend{Population: 100, Samples: []audit.Sample{{Users: 2}, sample(4, 0.8), sample(8, 0.6)}})
	if line := r.Figures[0].Series[0]; !slices.Equal(line.Y, []float64{0.8, 0.6}) || len(r.Tables[0].Rows) != 2 || len(r.Warnings) != 1 {
		t.Errorf("got %+v", r)
	}
}
