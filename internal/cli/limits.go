package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/telltale-privacy/telltale/result"
)

// limits is the value of --fail-above.
type limits []limit

type limit struct {
	metric  string
	highest float64
}

func (l *limits) Type() string { return "limits" }

func (l *limits) String() string {
	pairs := make([]string, len(*l))
	for i, limit := range *l {
		pairs[i] = fmt.Sprintf("%s=%g", limit.metric, limit.highest)
	}
	return strings.Join(pairs, ",")
}

func (l *limits) Set(text string) error {
	for pair := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(pair, "=")
		highest, err := strconv.ParseFloat(value, 64)
		if name == "" || err != nil || math.IsNaN(highest) {
			return errors.New("write it as NAME=VALUE, such as accuracy=0.5")
		}
		*l = append(*l, limit{name, highest})
	}
	return nil
}

// check holds r to the limits. A limit that cannot be checked is an error too: a gate must not open by mistake.
func (l *limits) check(r *result.Result) error {
	var crossed []error
	var undefined error
	for _, limit := range *l {
		m, ok := r.Metric(limit.metric)
		switch {
		case !ok:
			return usagef("--fail-above: there is no metric %q; choose from %s", limit.metric, metricNames(r))
		case !m.Defined():
			undefined = fmt.Errorf("cannot check the limit on %s: this data does not define it; see the warnings", m.Name)
		case m.Value > limit.highest:
			crossed = append(crossed, fmt.Errorf("%s is %.6g, above the limit of %g", m.Name, m.Value, limit.highest))
		}
	}
	if len(crossed) > 0 {
		return &exitError{statusAboveLimit, errors.Join(crossed...)}
	}
	return undefined
}

func metricNames(r *result.Result) string {
	names := make([]string, len(r.Metrics))
	for i, m := range r.Metrics {
		names[i] = m.Name
	}
	return strings.Join(names, ", ")
}
