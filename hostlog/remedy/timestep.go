package remedy

import (
	"fmt"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/prose"
)

var timeStep = &Step{
	Name:  "time-step",
	Usage: "round times down to this `LENGTH` (default 1h)",
	Unit:  Length,
	Describe: func(seconds float64) string {
		return "Times are rounded down to " + prose.Duration(time.Duration(seconds)*time.Second)
	},
	Apply: func(log *grouped.Log, s Setting) { log.Round(time.Duration(s.Strength) * time.Second) },
	field: func(r *Remedy) any { return &r.TimeStep },
	check: func(r Remedy, cut hostlog.Cut) error {
		if r.TimeStep < 0 || r.TimeStep%time.Second != 0 || r.TimeStep > 0 && cut.Length%r.TimeStep != 0 {
			return hint.Wrap(fmt.Errorf("the time step must be whole seconds that divide the session length, and %s does not divide %s",
				prose.Duration(r.TimeStep), prose.Duration(cut.Length)), hint.OtherTimeStep{})
		}
		return nil
	},
}
