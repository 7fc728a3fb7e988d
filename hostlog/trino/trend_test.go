package trino

import (
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/result"
)

func TestTrendPlotsTheRateThatTheAuditLeadsWith(t *testing.T) {
	audited := func(size int, found float64) *crowd {
		return &crowd{size: size, result: &result.Result{Metrics: []result.Metric{
			metric.ForcedLinkRate.Of(result.Exact(found)), metric.LinkRate.Of(result.Exact(found / 2)),
		}}}
	}
	var r result.Result
	addTrend(&r, []*crowd{{size: 2}, audited(4, 0.8), audited(8, 0.6)}, 100)
	if line := r.Figures[0].Series[0]; !slices.Equal(line.Y, []float64{0.8, 0.6}) || len(r.Tables[0].Rows) != 2 || len(r.Warnings) != 1 {
		t.Errorf("got %+v", r)
	}
}
