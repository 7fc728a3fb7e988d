package simulation

import (
	"errors"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/splitmix"
)

// A pool is a log at one session length, to draw sessions from.
type pool struct {
	audit.Coverage
	latest   *hostlog.Period
	sessions *hostlog.Sessions
	users    []timeline
	requests []int               // by host
	marks    []splitmix.Hash     // by host, see splitmix.OfRequest
	suitable map[[2]int][][]pick // the latest choices, by their offset and training
	attempts int                 // the sessions whose next period has any
}

// A timeline lists a user's sessions in time order.
type timeline struct {
	periods []int64
	wanted  []bool
	loaded  []*hostlog.Session // nil unless wanted
}

// A pick names two of a user's sessions: the last to train on, and the one to recognize.
type pick struct{ user, train, test int }

func (p *pool) note(period *hostlog.Period) {
	if p.latest != nil && p.latest.Index+1 == period.Index {
		p.attempts += len(p.latest.Sessions)
	}
	p.Add(period)
	p.latest = period
	for _, s := range period.Sessions {
		p.users = scratch.Extend(p.users, int(s.User)+1)
		t := &p.users[s.User]
		t.periods, t.wanted = append(t.periods, period.Index), append(t.wanted, false)
		for _, v := range s.Visits {
			p.requests, p.marks = scratch.Extend(p.requests, int(v.Host)+1), scratch.Extend(p.marks, int(v.Host)+1)
			p.requests[v.Host] += int(v.Count)
			p.marks[v.Host] += splitmix.OfRequest(s.User, s.Start+int64(v.First))
		}
	}
}

// choices returns, for each user who has any, the picks that suit a setting.
func (p *pool) choices(s setting) [][]pick {
	key := [2]int{s.offset, s.training}
	choices, ok := p.suitable[key]
	if ok {
		return choices
	}
	for user, t := range p.users {
		var picks []pick
		for train := s.training - 1; train < len(t.periods); train++ {
			if test, ok := slices.BinarySearch(t.periods, t.periods[train]+int64(s.offset)); ok {
				picks = append(picks, pick{user, train, test})
			}
		}
		if len(picks) > 0 {
			choices = append(choices, picks)
		}
	}
	p.suitable = map[[2]int][][]pick{key: choices}
	return choices
}

func (p *pool) want(draws [][]pick, s setting) {
	for _, pick := range slices.Concat(draws...) {
		wanted := p.users[pick.user].wanted
		wanted[pick.test] = true
		for back := range s.training {
			wanted[pick.train-back] = true
		}
	}
}

// load goes through the log again, and keeps the sessions that are wanted.
func (p *pool) load() error {
	changed := hint.Wrap(errors.New("the log changed while it was being read"), hint.FinishedSpan{})
	for period, err := range p.sessions.Periods {
		if err != nil {
			return err
		}
		for _, s := range period.Sessions {
			if int(s.User) >= len(p.users) {
				return changed
			}
			t := &p.users[s.User]
			if i := len(t.loaded); i == len(t.periods) || t.periods[i] != period.Index {
				return changed
			}
			var kept *hostlog.Session
			if t.wanted[len(t.loaded)] {
				kept = new(s)
			}
			t.loaded = append(t.loaded, kept)
		}
	}
	if slices.ContainsFunc(p.users, func(t timeline) bool { return len(t.loaded) != len(t.periods) }) {
		return changed
	}
	return nil
}
