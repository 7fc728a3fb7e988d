package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/learned"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/registry"
	"github.com/telltale-privacy/telltale/result"
)

const folds, day = 4, 24 * 60 * 60

// A realLog is one of the logs to fit on.
type realLog struct {
	*hostlog.Log
	name        string
	first, last int64 // days since 1970
}

func newRealLog(name string, log *hostlog.Log) realLog {
	l := realLog{log, name, math.MaxInt64, math.MinInt64}
	for _, r := range log.Requests {
		l.first, l.last = min(l.first, r.Time/day), max(l.last, r.Time/day)
	}
	return l
}

func (l realLog) fold(unix int64) int {
	return int((unix/day - l.first) * folds / (l.last + 1 - l.first))
}

// crossValidate scores each pair of days with a model that knew the users of neither: that of the later day's fold,
// which also leaves out the day before the fold.
func crossValidate(ctx context.Context, w io.Writer, set *learned.TrainingSet, logs []realLog) (err error) {
	models := make([]*learned.Model, folds)
	for fold := 0; fold < folds && err == nil; fold++ {
		models[fold], err = set.Fit(ctx, *steps, *seed, func(source string, unix int64) bool {
			return slices.ContainsFunc(logs, func(l realLog) bool { return l.name == source && (l.fold(unix) == fold || l.fold(unix+day) == fold) })
		})
	}
	for i := 0; i < len(logs) && err == nil; i++ {
		err = score(ctx, w, "cross-validated", logs[i], models, logs[i].fold)
	}
	return err
}

// leaveOneOut scores each log with a model that was fitted without it.
func leaveOneOut(ctx context.Context, w io.Writer, set *learned.TrainingSet, logs []realLog) error {
	for _, l := range logs {
		model, err := set.Fit(ctx, *steps, *seed, func(source string, _ int64) bool { return source == l.name })
		if err != nil {
			return err
		}
		if err := score(ctx, w, "left out", l, []*learned.Model{model}, func(int64) int { return 0 }); err != nil {
			return err
		}
	}
	return nil
}

// score prints the rates of the fitted linker alone, where pick says which model links the sessions of a time.
func score(ctx context.Context, w io.Writer, how string, l realLog, models []*learned.Model, pick func(unix int64) int) error {
	kind := linker.Kind{New: func(cut hostlog.Cut, seed uint64) linker.Linker {
		r := relay{pick: pick}
		for _, model := range models {
			r.linkers = append(r.linkers, learned.Kind(func() *learned.Model { return model }).New(cut, seed))
		}
		return r
	}}
	o, err := audit.Run(ctx, l.Sessions(hostlog.Cut{}), audit.Options{Lineup: registry.Lineup{Kinds: []linker.Kind{kind}}, Seed: *seed})
	if err != nil {
		return err
	}
	text := func(e result.Estimate) string { return fmt.Sprintf("%.3f (%.3f to %.3f)", e.Value, e.Low, e.High) }
	_, err = fmt.Fprintf(w, "%s, %s: %d returns, forced link rate %s, link F1 %s, link rate %s, precision %s\n",
		l.name, how, o.Found.N, text(o.Found), text(o.Strongest.F1), text(o.Strongest.Linked), text(o.Strongest.Precision))
	return err
}

// A relay hands each period to one of several linkers.
type relay struct {
	linkers []linker.Linker
	pick    func(unix int64) int
}

func (r relay) Observe(ctx context.Context, window []linker.Period) (err error) {
	for _, l := range r.linkers {
		err = cmp.Or(err, l.Observe(ctx, window))
	}
	return err
}

func (r relay) Link(ctx context.Context, profiles []linker.Profile, sessions []*linker.Session) (linker.Guesses, error) {
	return r.linkers[r.pick(sessions[0].Start)].Link(ctx, profiles, sessions)
}
