package fingerprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense"
	"github.com/telltale-privacy/telltale/trace/extractor"
)

// A Candidate is a defense on trial. Set either Defense or Traces.
type Candidate struct {
	Name string
	// Defense is simulated on the dataset, as by [defense.Apply] with the trial's seed.
	Defense defense.Defense
	// Traces are the dataset's visits as defended elsewhere. They are paired with their originals
	// by site and name, or else by their order within each site.
	Traces []trace.Trace
	// Gaps says where visits are missing from Traces, as in a [trace.Dataset]. With gaps, order pairs them by row.
	Gaps []int
}

// DefendOptions say how to run [Defend]. Candidates and Model must be set.
type DefendOptions struct {
	// Candidates holds the defense that the metrics describe, and any others to compare it with.
	Candidates []Candidate
	Model      *extractor.Model
	// Options run the model. Without a View, the attacker may use whichever serves it best.
	extractor.Options
	// Passes is the budget for fine-tuning each view, the same with and without a defense.
	// The default is 10 for each trace to tune on, but at most 8,000.
	Passes int
	// NoTuning scores all sites with the model as it is, which is quick, and flatters a defense.
	NoTuning bool

	Seed uint64
	// Progress returns the callback for a step of the trial. It may be nil.
	Progress func(step string) func(done, total int)
}

const (
	passesPerTrace   = 10
	mostTuningPasses = 8000
)

// A trial holds what all candidates share.
type trial struct {
	DefendOptions
	data      *trace.Dataset
	extractor *extractor.Extractor
	screen    *screen
	// The rows of the dataset that the attacker tunes on, and those that it is scored on.
	tuning, scored []int
	course         *course // nil if there are too few traces to attack
	warnings       []string
}

// A verdict is how one candidate fared, or the traces without any.
type verdict struct {
	name    string
	cost    defense.Overhead
	attacks []attack
}

// Defend measures what defenses cost, and what they buy against an attacker that knows of them.
// It splits the sites in halves. With each defense and with none, the attacker fine-tunes the model
// on one half, and is scored on the other with the best of its models and views: by [FewShot] with
// 5 shots, and by [Audit]. Traces too few to attack still get their overheads.
func Defend(ctx context.Context, data *trace.Dataset, options DefendOptions) (*result.Result, error) {
	if len(options.Candidates) == 0 || options.Model == nil || options.Passes < 0 {
		return nil, errors.New("a trial needs a defense, a model, and a budget that is not negative")
	}
	if !slices.ContainsFunc(data.Traces, labeled) {
		return nil, errNoLabels
	}
	t := &trial{DefendOptions: options, data: data}
	paired, rows, err := t.pair()
	if err != nil {
		return nil, err
	}
	if err := t.open(); err != nil {
		return nil, err
	}
	defer t.extractor.Close()
	if t.split(rows); t.scored != nil {
		if t.course, err = newCourse(&trace.Dataset{Traces: pick(data.Traces, t.scored), Logged: data.Logged}, t.Seed); err != nil {
			return nil, err
		}
	}

	// The undefended traces come last, so that a defense that cannot be simulated fails at once.
	verdicts := make([]verdict, len(t.Candidates))
	for i, c := range t.Candidates {
		defended := paired[i]
		if c.Defense != nil {
			if defended, err = defense.Apply(ctx, c.Defense, data.Traces, t.Seed); err != nil {
				return nil, err
			}
		}
		verdicts[i] = verdict{name: c.Name, cost: defense.Measure(pick(data.Traces, rows), pick(defended, rows), t.Seed)}
		if verdicts[i].attacks, err = t.attack(ctx, c.Name, defended); err != nil {
			return nil, err
		}
	}
	before := verdict{name: "none", cost: defense.Overhead{Data: result.Exact(0), Time: result.Exact(0)}}
	if before.attacks, err = t.attack(ctx, "no defense", data.Traces); err != nil {
		return nil, err
	}
	return t.report(before, verdicts), nil
}

func pick(traces []trace.Trace, rows []int) []trace.Trace {
	picked := make([]trace.Trace, len(rows))
	for i, row := range rows {
		picked[i] = traces[row]
	}
	return picked
}

// open settles one view and one device for the whole trial.
func (t *trial) open() (err error) {
	all := slices.Clone(t.data.Traces)
	for _, c := range t.Candidates {
		if c.Defense != nil {
			all = append(all, t.data.Traces...)
		}
		all = append(all, c.Traces...)
	}
	t.extractor, err = t.Model.Open(t.Options, all)
	return err
}

// pair lines up each candidate's traces with the dataset's, and returns the rows that all of them have.
func (t *trial) pair() (paired [][]trace.Trace, rows []int, err error) {
	paired = make([][]trace.Trace, len(t.Candidates))
	for row := range t.data.Traces {
		rows = append(rows, row)
	}
	for i, c := range t.Candidates {
		if c.Defense != nil {
			continue
		}
		if paired[i], err = lineUp(t.data, &trace.Dataset{Traces: c.Traces, Gaps: c.Gaps}); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", c.Name, err)
		}
		rows = slices.DeleteFunc(rows, func(row int) bool { return paired[i][row].Len() == 0 })
	}
	if len(rows) == 0 {
		return nil, nil, errors.New("the defended datasets have no visit in common; compare them one at a time")
	}
	if missing := len(t.data.Traces) - len(rows); missing > 0 {
		t.warnf("left out %s with no defended counterpart", prose.Count(missing, "trace"))
	}
	return paired, rows, nil
}

// split gives the attacker half of the sites and half of the unmonitored traces to tune on.
// Sites with too few traces to be scored go there too.
func (t *trial) split(rows []int) {
	visits := make([]Visit, len(rows))
	for i, row := range rows {
		visits[i] = Visit{Trace: t.data.Traces[row], row: row}
	}
	shuffleVisits(visits, t.Seed)
	t.screen = newScreen(len(visits), Using(t.extractor))
	visits = t.screen.filter(visits)

	var sites []string
	traces := map[string]int{}
	for _, v := range visits {
		if traces[v.Site]++; traces[v.Site] == usualShots+1 && v.Site != "" {
			sites = append(sites, v.Site)
		}
	}
	switch {
	case len(sites) < 2:
		t.warnf("all attack figures are undefined: they need 2 sites with over %d traces each that are new to the model", usualShots)
		return
	case t.NoTuning:
		t.warnf("the attacker did not fine-tune its model, which flatters a defense")
	case len(sites) < 4:
		t.NoTuning = true
		t.warnf("the attacker could not fine-tune, which flatters a defense; that takes 4 sites with over %d traces each", usualShots)
	default:
		shuffle(random(t.Seed, forTuningSites), sites)
		sites = sites[len(sites)/2:]
	}
	scored := map[string]bool{}
	for _, site := range sites {
		scored[site] = true
	}
	for _, v := range visits {
		if v.Site == "" {
			scored[""] = t.NoTuning || !scored[""]
		}
		if scored[v.Site] {
			t.scored = append(t.scored, v.row)
		} else if !t.NoTuning {
			t.tuning = append(t.tuning, v.row)
		}
	}
	slices.Sort(t.scored) // an event log is audited in its own order
	t.Passes = cmp.Or(t.Passes, min(passesPerTrace*len(t.tuning), mostTuningPasses))
}

func (t *trial) warnf(format string, args ...any) {
	t.warnings = append(t.warnings, fmt.Sprintf(format, args...))
}

func (t *trial) progress(step string) func(done, total int) {
	if t.Progress == nil {
		return nil
	}
	return t.Progress(step)
}
