package linkage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/result"
)

// The paper's default setting.
const (
	paperUsers   = 28
	paperRepeats = 25
	paperDraws   = 10
)

// A Simulation says which experiments Simulate runs. The zero value runs the paper's default setting alone.
type Simulation struct {
	Attacker
	Cut  hostlog.Cut // its length is the default setting's
	Vary []Factor
	// Users is how many users each draw has. Zero means 28, or with a warning all that a smaller log has.
	Users int
	// Each of Repeats picks the users anew, and draws sessions of theirs Draws times. Zero means 25 and 10.
	Repeats, Draws int
	Seed           uint64
	// Progress, if set, is told how many settings are done.
	Progress func(done, total int)
}

// Validate reports whether s can be run.
func (s Simulation) Validate() error {
	for _, f := range s.Vary {
		if !slices.Contains(Factors(), f) {
			return fmt.Errorf("cannot vary %q; choose among duration, users, offset, training, proxies, keep-top and skip-top", f)
		}
	}
	switch {
	case s.Users < 0 || s.Users == 1:
		return errors.New("a draw needs at least two users")
	case s.Repeats < 0 || s.Draws < 0 || s.Repeats > 1000 || s.Draws > 1000:
		return errors.New("repeats and draws must each be from 1 to 1000")
	}
	return cmp.Or(s.Attacker.Validate(), s.Cut.Validate())
}

// Simulate runs the balanced experiments of the paper's sections 5.2 and 6. Each draw takes a number of users, and
// for each a session to train on and a later one to recognize. It cuts the source once for each session length that
// it needs, and keeps only the sessions that it draws.
//
// A setting that the log is too small for gets no value, and a warning. If that is so for the default setting,
// the error wraps [ErrNoGroundTruth].
func Simulate(ctx context.Context, source hostlog.Source, s Simulation) (*result.Result, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	s.Cut, s.Repeats, s.Draws = s.Cut.WithDefaults(), cmp.Or(s.Repeats, paperRepeats), cmp.Or(s.Draws, paperDraws)
	run := &simulator{Simulation: s, source: source, outcomes: map[setting]outcome{}}
	first, err := run.survey(ctx, s.Cut.Length)
	if err != nil {
		return nil, err
	}
	if err := run.chooseDefault(first); err != nil {
		return nil, err
	}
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
	return run.report(), nil
}

// A setting is one experiment.
type setting struct {
	attacker Attacker
	length   time.Duration
	users    int
	offset   int // the periods from the last training session to the one to recognize
	training int // sessions
	view
}

// An outcome is what an experiment gave.
type outcome struct {
	accuracy result.Estimate // not defined if too few users were eligible
	eligible int
	kept     float64 // the share of the log's requests that the observer sees
}

type simulator struct {
	Simulation
	source       hostlog.Source
	base         setting // the default
	eligible     int     // users, for the default
	outcomes     map[setting]outcome
	total        int // settings
	distinctions []distinction
	notes        result.Result // for its warnings
}

func (run *simulator) chooseDefault(p *pool) error {
	if err := p.checkSize(run.Cut); err != nil {
		return err
	}
	run.base = setting{attacker: run.lead(), length: run.Cut.Length, users: run.Users, offset: 1, training: 1}
	choices := p.choices(run.base)
	if run.eligible = len(choices); run.eligible >= 2 {
		if err := checkReturns(run.Cut, len(slices.Concat(choices...)), p.attempts); err != nil {
			return err
		}
	}
	if warning := coverageDoubt(run.eligible, len(p.users)); warning != "" {
		run.notes.Warnf("%s", warning)
	}
	period := periodName(run.Cut)
	switch {
	case run.eligible < 2:
		return refusef("it takes two users who return the next %s under the same name, and it has %d; "+
			"that does not make it safe, so use a log in which users keep their names", period, run.eligible)
	case run.Users > run.eligible:
		return refusef("only %d users return the next %s, too few for draws of %d; ask for fewer", run.eligible, period, run.Users)
	case run.Users == 0:
		if run.base.users = min(paperUsers, run.eligible); run.base.users < paperUsers {
			run.notes.Warnf("the log is too small for the paper's %d users: only %d return the next %s, so each draw has those, "+
				"and a smaller crowd is easier to tell apart", paperUsers, run.eligible, period)
		}
	}
	return nil
}

// settings lists each experiment once, the default first.
func (run *simulator) settings() []setting {
	all := []setting{run.base}
	for _, c := range run.curves() {
		for _, p := range c.points {
			if !slices.Contains(all, p.setting) {
				all = append(all, p.setting)
			}
		}
	}
	return all
}

// survey cuts the log at a session length, and notes who has which sessions.
func (run *simulator) survey(ctx context.Context, length time.Duration) (*pool, error) {
	cut := run.Cut
	cut.Length = length
	sessions, err := run.source.Sessions(ctx, cut)
	if err != nil {
		return nil, err
	}
	p, links := &pool{sessions: sessions}, newLinkability(cut)
	measure := slices.Contains(run.Vary, Duration)
	for period, err := range sessions.Periods {
		if err == nil && measure {
			err = links.add(ctx, period)
		}
		if err != nil {
			return nil, err
		}
		p.note(period)
	}
	if measure {
		run.distinctions = append(run.distinctions, links.distinctions(links.signatures(), run.Seed)[whole])
		links.warn(&run.notes)
	}
	return p, nil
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
		if run.outcomes[s] = o; run.Progress != nil {
			run.Progress(len(run.outcomes), run.total)
		}
	}
	return nil
}
