// Package simulation runs the balanced experiments of Herrmann et al. (2010), sections 5.2 and 6. Each draw takes a number
// of users, and for each a session to train on and a later one to recognize.
package simulation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/linkability"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/registry"
)

// PaperUsers is the size of a draw in the paper's default setting.
const PaperUsers = 28

const paperRepeats, paperDraws = 25, 10

// Options say which experiments Run runs. Zero counts stand for the paper's.
type Options struct {
	Lineup                registry.Lineup
	Cut                   hostlog.Cut // its length is the default setting's
	Vary                  []Factor
	Users, Repeats, Draws int
	Seed                  uint64
	Progress              func(done, total int) // of settings; may be nil
}

// An Outcome is what a simulation found.
type Outcome struct {
	Options              // with the defaults filled in, but for Users
	Default      Point   // the default setting
	ByLinker     []Point // the same for each of the lineup, if it lists several side by side
	Curves       []Curve
	Distinctions []linkability.Distinction // by session length, if that is varied
	LogUsers     int
	Doubt        audit.Doubt
}

// Run cuts the source once for each session length that it needs, and keeps only the sessions that it draws.
//
// A setting that the log is too small for gets no value. If that is so for the default setting, the error wraps
// [audit.ErrNoGroundTruth].
func Run(ctx context.Context, source hostlog.Source, s Options) (*Outcome, error) {
	s.Cut, s.Repeats, s.Draws = s.Cut.WithDefaults(), cmp.Or(s.Repeats, paperRepeats), cmp.Or(s.Draws, paperDraws)
	run := &simulator{Outcome: Outcome{Options: s}, source: source, points: map[setting]Point{}}
	first, err := run.survey(ctx, s.Cut.Length)
	if err != nil {
		return nil, err
	}
	if err := run.chooseDefault(first); err != nil {
		return nil, err
	}
	run.Curves = run.curves()
	settings := run.settings()
	run.total = len(settings)
	for len(settings) > 0 {
		length, pool := settings[0].length, first
		if length != s.Cut.Length {
			if pool, err = run.survey(ctx, length); err != nil {
				return nil, err
			}
		}
		now := slices.DeleteFunc(slices.Clone(settings), func(s setting) bool { return s.length != length })
		if err := run.play(ctx, pool, now); err != nil {
			return nil, err
		}
		settings = slices.DeleteFunc(settings, func(s setting) bool { return s.length == length })
	}
	return run.outcome(), nil
}

// A setting is one experiment.
type setting struct {
	kind     int // in the lineup
	length   time.Duration
	users    int
	offset   int // the periods from the last training session to the one to recognize
	training int // sessions
	view
}

type simulator struct {
	Outcome
	source   hostlog.Source
	base     setting // the default
	eligible int     // users, for the default
	points   map[setting]Point
	total    int // settings
}

func (run *simulator) chooseDefault(p *pool) error {
	if err := p.CheckSize(run.Cut); err != nil {
		return err
	}
	run.base = setting{kind: run.Lineup.Lead, length: run.Cut.Length, users: run.Users, offset: 1, training: 1}
	choices := p.choices(run.base)
	if run.eligible = len(choices); run.eligible >= 2 {
		if err := audit.CheckReturns(run.Cut, len(slices.Concat(choices...)), p.attempts); err != nil {
			return err
		}
	}
	period := audit.PeriodName(run.Cut)
	switch {
	case run.eligible < 2:
		return audit.Refusef("it takes two users who return the next %s under the same name, and it has %d; "+
			"that does not make it safe, so use a log in which users keep their names", period, run.eligible)
	case run.Users > run.eligible:
		return audit.Refusef("only %d users return the next %s, too few for draws of %d; ask for fewer", run.eligible, period, run.Users)
	case run.Users == 0:
		run.base.users = min(PaperUsers, run.eligible)
	}
	run.LogUsers = len(p.users)
	return nil
}

// byLinker returns the default setting for each of the lineup, if it lists several side by side.
func (run *simulator) byLinker() (settings []setting) {
	for kind := 0; kind < len(run.Lineup.Kinds) && len(run.Lineup.Kinds) > 1 && !run.Lineup.Rivals; kind++ {
		settings = append(settings, run.base)
		settings[kind].kind = kind
	}
	return settings
}

// settings lists each experiment once, the default first.
func (run *simulator) settings() []setting {
	all, wanted := []setting{run.base}, run.byLinker()
	for _, c := range run.Curves {
		wanted = append(wanted, c.settings...)
	}
	for _, s := range wanted {
		if !slices.Contains(all, s) {
			all = append(all, s)
		}
	}
	return all
}

func (run *simulator) outcome() *Outcome {
	o := run.Outcome
	o.Default = run.points[run.base]
	o.Doubt = cmp.Or(o.Doubt, audit.DoubtLuck(o.Default.Accuracy, 1/float64(o.Default.Users)))
	for _, s := range run.byLinker() {
		o.ByLinker = append(o.ByLinker, run.points[s])
	}
	for _, c := range o.Curves {
		for i, s := range c.settings {
			p := run.points[s]
			p.X = c.Points[i].X
			c.Points[i] = p
		}
	}
	slices.SortFunc(o.Distinctions, func(a, b linkability.Distinction) int { return cmp.Compare(a.Length, b.Length) })
	return &o
}

// survey cuts the log at a session length, and notes who has which sessions. At the default length, it checks their names.
func (run *simulator) survey(ctx context.Context, length time.Duration) (*pool, error) {
	cut := run.Cut
	cut.Length = length
	sessions, err := run.source.Sessions(ctx, cut)
	if err != nil {
		return nil, err
	}
	p, hosts, measure := &pool{sessions: sessions}, linkability.NewTracker(cut), slices.Contains(run.Vary, Duration)
	note := func(period *hostlog.Period) error {
		if p.note(period); measure {
			return hosts.Add(ctx, period)
		}
		return nil
	}
	if length == run.Cut.Length {
		run.Doubt, err = audit.CheckNames(ctx, sessions, run.Lineup, run.Seed, note)
	} else {
		err = eachPeriod(sessions, note)
	}
	if err == nil && measure {
		run.Distinctions = append(run.Distinctions, hosts.Summary(run.Seed).Distinction)
	}
	return p, err
}

func eachPeriod(sessions *hostlog.Sessions, do func(*hostlog.Period) error) error {
	for period, err := range sessions.Periods {
		if err == nil {
			err = do(period)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// play runs the settings of one session length. It plans each twice, which costs less than holding all their draws:
// to learn which sessions to load, and to score them.
func (run *simulator) play(ctx context.Context, p *pool, settings []setting) error {
	for _, s := range settings {
		for _, draws := range run.plan(p, s).repeats {
			p.want(draws, s)
		}
	}
	if err := p.load(); err != nil {
		return err
	}
	for _, s := range settings {
		o, err := run.plan(p, s).run(ctx)
		if err != nil {
			return err
		}
		if run.points[s] = o; run.Progress != nil {
			run.Progress(len(run.points), run.total)
		}
	}
	return nil
}
