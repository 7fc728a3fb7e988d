package command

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
type limits struct {
	all     []limit
	metrics []Measured // what they can be set on
}

type limit struct {
	metric  string
	highest float64
}

func (l *limits) Type() string { return "limits" }

func (l *limits) String() string {
	pairs := make([]string, len(l.all))
	for i, limit := range l.all {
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
		l.all = append(l.all, limit{name, highest})
	}
	return nil
}

// checkNames returns an error for a limit that no run of cmd could be held to.
func (l *limits) checkNames(cmd *cobra.Command) error {
	metrics := MetricsOf(cmd)
	for _, limit := range l.all {
		kind, ok := metrics[limit.metric]
		switch near := similar(limit.metric, metrics.names()); {
		case !ok && len(near) > 0:
			return Usagef("--fail-above: there is no metric %q%s", limit.metric, didYouMean(near))
		case !ok:
			return Usagef("--fail-above: there is no metric %q; choose from %s", limit.metric, strings.Join(metrics.names(), ", "))
		case kind.Needs != "" && !cmd.Flags().Changed(kind.Needs):
			return Usagef("--fail-above: %s is measured only with --%s; add that", limit.metric, kind.Needs)
		case kind.Share && limit.highest > 1:
			return Usagef("--fail-above: %s is never above 1, so the limit would never hold anything back; write 10%% as 0.1", limit.metric)
		}
	}
	return nil
}

// check holds r to the limits. A gate opens only on evidence.
func (l *limits) check(r *result.Result) error {
	var crossed, unsettled []error
	for _, limit := range l.all {
		switch err := r.Under(limit.metric, limit.highest); {
		case errors.Is(err, result.ErrAbove):
			crossed = append(crossed, err)
		case err != nil:
			unsettled = append(unsettled, fmt.Errorf("cannot check the limit on %s: %w", limit.metric, err))
		}
	}
	if len(crossed) > 0 {
		return &exitError{StatusAboveLimit, errors.Join(crossed...)}
	}
	return errors.Join(unsettled...)
}
