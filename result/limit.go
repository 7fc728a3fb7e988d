package result

import (
	"cmp"
	"errors"
	"fmt"
)

// ErrAbove says that an estimate is above its limit.
var ErrAbove = errors.New("above the limit")

// Under returns nil only on evidence that a metric is within a limit: r is conclusive, and the upper end of the
// metric's interval does not pass the limit. The error is [ErrAbove] if the estimate itself does.
// Any other error says why the evidence does not settle it.
func (r *Result) Under(metric string, limit float64) error {
	switch m, _ := r.Metric(metric); {
	case m.Value > limit:
		return fmt.Errorf("%s is %.6g, %w of %g", m.Name, m.Value, ErrAbove, limit)
	case r.Inconclusive != "" || m.Doubt != "":
		return errors.New(cmp.Or(r.Inconclusive, m.Doubt))
	case !m.Defined():
		return errors.New("this data does not define it; see the report and its warnings")
	case m.N > 0 && !m.HasInterval():
		return fmt.Errorf("it is %.6g, but rests on too little data for an interval", m.Value)
	case m.High > limit:
		return fmt.Errorf("it is %.6g, but its interval reaches %.3g; more data would narrow it", m.Value, m.High)
	}
	return nil
}
