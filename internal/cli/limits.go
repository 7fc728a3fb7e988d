package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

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
			return errors.New("write it as NAME=VALUE, such as accuracy=0.5 for 50%")
		}
		*l = append(*l, limit{name, highest})
	}
	return nil
}

// checkNames returns an error for a limit that no run of cmd could be held to.
func (l *limits) checkNames(cmd *cobra.Command) error {
	metrics := metricsOf(cmd)
	for _, limit := range *l {
		kind, ok := metrics[limit.metric]
		switch near := similar(limit.metric, metrics.names()); {
		case !ok && len(near) > 0:
			return usagef("--fail-above: there is no metric %q%s", limit.metric, didYouMean(near))
		case !ok:
			return usagef("--fail-above: there is no metric %q; choose from %s", limit.metric, strings.Join(metrics.names(), ", "))
		case kind.needs != "" && !cmd.Flags().Changed(kind.needs):
			return usagef("--fail-above: %s is measured only with --%s; add that", limit.metric, kind.needs)
		case kind.share && limit.highest > 1:
			return usagef("--fail-above: %s is never above 1, so the limit would never hold anything back; write 10%% as 0.1", limit.metric)
		}
	}
	return nil
}

// check holds r to the limits. A limit that cannot be checked is an error too: a gate must not open by mistake.
func (l *limits) check(r *result.Result) error {
	var crossed []error
	var undefined error
	for _, limit := range *l {
		switch m, _ := r.Metric(limit.metric); {
		case !m.Defined():
			undefined = fmt.Errorf("cannot check the limit on %s: this data does not define it; see the report and its warnings", limit.metric)
		case m.Value > limit.highest:
			crossed = append(crossed, fmt.Errorf("%s is %.6g, above the limit of %g", m.Name, m.Value, limit.highest))
		}
	}
	if len(crossed) > 0 {
		return &exitError{statusAboveLimit, errors.Join(crossed...)}
	}
	if len(*l) > 0 && r.Inconclusive != "" {
		return fmt.Errorf("cannot check --fail-above: %s", r.Inconclusive)
	}
	return undefined
}
