package narrate

import (
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/internal/bound"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// addFiltered says what was left out. Its metrics are those of [metric.Filtered].
func addFiltered(r *result.Result, f visit.Filtered) {
	r.Metrics = append(r.Metrics,
		metric.TrainingTraces.Exactly(f.Trained), metric.ExactCopies.Exactly(f.Copies), metric.RepeatedSequences.Exactly(f.Repeats))
	if f.Trained > 0 {
		r.Warnf("left out %s that the model was trained on, which would flatter the attacker", prose.Count(f.Trained, "trace"))
	}
	if f.NearlyAllTrained() {
		r.Inconclusive = "the model was trained on nearly all of these traces"
	}
	if f.Copies > 0 {
		r.Warnf("left out %s with the site, cells and times of an earlier one; exact copies are scored once", prose.Count(f.Copies, "trace"))
	}
	if f.Scheduled > 0 {
		hint.Warn(r, hint.GiveOriginals{}, "kept %s equal to an earlier one: these look like visits under a defense with a fixed schedule, "+
			"and not like copies", prose.Count(f.Scheduled, "trace"))
	}
	switch others := f.Repeats - f.Copies; {
	case others == 0:
	case f.SkipRepeats:
		r.Warnf("left out %s with the direction sequence of an earlier one", prose.Count(others, "more trace"))
	default:
		hint.Warn(r, hint.RepeatedSequences{}, "%s of %s traces repeat an earlier one's direction sequence, which can flatter the attacker",
			prose.Number(f.Repeats), prose.Number(f.Seen))
	}
}

// addBound reports the lowest error, unless the attack's own accuracy refutes it. Its metrics are those of [metric.Bound]. b may be nil.
func addBound(r *result.Result, b *bound.Bound, accuracy float64) {
	if b == nil {
		return
	}
	lowest := b.LowestError
	if 1-accuracy < lowest.Value {
		lowest = result.Undefined()
		r.Warnf("there are too few traces to estimate the lowest error: the attack itself does better than the estimate")
	}
	r.Metrics = append(r.Metrics, metric.NeighborError.Of(b.NeighborError), metric.LowestError.Of(lowest))
}
