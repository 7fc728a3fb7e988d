package tracefile

import (
	"context"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/inventory"
	"github.com/telltale-privacy/telltale/trace/internal/narrate/inspection"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// Inspect says what is in a dataset, and what looks wrong with it. It reads as Read does, but keeps no
// cells, so the dataset may be larger than memory. Doubtful labels are warnings.
func Inspect(ctx context.Context, paths []string, o Options) (*result.Result, error) {
	o.LabelsOptional = true
	set, err := collect(ctx, paths, o, func(t trace.Trace) record.Summary { return record.Summarize(o.cut(t)) })
	if err != nil {
		return nil, err
	}
	r := warnings(set)
	inspection.Report(r, inventory.Take(set.Records), set.Formats, set.Describe())
	return r, nil
}
