package simulation

import (
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/result"
)

// A Factor is something that a simulation can vary, while the rest stays at the default setting.
type Factor string

// The factors. Package linkage describes them.
const (
	Duration Factor = "duration"
	Users    Factor = "users"
	Offset   Factor = "offset"
	Training Factor = "training"
	Proxies  Factor = "proxies"
	KeepTop  Factor = "keep-top"
	SkipTop  Factor = "skip-top"
)

// Factors lists all factors.
func Factors() []Factor {
	return []Factor{Duration, Users, Offset, Training, Proxies, KeepTop, SkipTop}
}

// A Curve is a row of experiments that differ in one factor.
type Curve struct {
	Factor Factor
	Length time.Duration // of its sessions, unless that is the factor
	Later  time.Duration // from training to test, unless that or the length is the factor
	// For proxies: how requests are split, and whether each user assigns hosts to proxies in their own way.
	SplitBy   remedy.Strategy
	OwnChoice bool
	Points    []Point

	settings []setting // by point
}

// A Point is what one experiment gave.
type Point struct {
	X        float64         // the value of the factor
	Accuracy result.Estimate // not defined if too few users were eligible
	Users    int             // in a draw
	Eligible int
	Kept     float64 // the share of the log's requests that the observer sees
}

// along returns the curve that sets a factor to each of some values, starting from one setting.
func along(factor Factor, from setting, values []float64, set func(*setting, float64)) Curve {
	c := Curve{Factor: factor, Length: from.length, Later: time.Duration(from.offset) * from.length}
	for _, x := range slices.Compact(slices.Sorted(slices.Values(values))) {
		s := from
		set(&s, x)
		c.Points, c.settings = append(c.Points, Point{X: x}), append(c.settings, s)
	}
	return c
}

// curves lists the curves of all factors that are varied.
func (run *simulator) curves() (curves []Curve) {
	for _, factor := range Factors() {
		if slices.Contains(run.Vary, factor) {
			curves = append(curves, run.curvesOf(factor)...)
		}
	}
	return curves
}

func (run *simulator) curvesOf(factor Factor) []Curve {
	shares := []float64{0.01, 0.05, 0.1, 0.2, 0.4, 0.5}
	switch factor {
	case Duration:
		minutes := []float64{5, 10, 30, 60, 180, 360, 720, 1440, 2880, run.base.length.Minutes()}
		return []Curve{along(factor, run.base, minutes,
			func(s *setting, x float64) { s.length = time.Duration(x * float64(time.Minute)).Round(time.Second) })}
	case Users:
		// The paper stops at 28. Beyond that, go as far as the log does.
		crowds := slices.DeleteFunc([]float64{2, 5, 10, 15, 20, PaperUsers, 50, 100, 200, float64(run.base.users)},
			func(n float64) bool { return n > float64(max(PaperUsers, run.eligible)) })
		return run.atLengths(factor, crowds, func(s *setting, x float64) { s.users = int(x) }, time.Hour, 10*time.Minute)
	case Offset:
		return run.offsetCurves()
	case Training:
		return run.trainingCurves()
	case Proxies:
		return run.proxyCurves()
	case KeepTop:
		return run.atLengths(factor, append(shares, 1), func(s *setting, x float64) {
			if x < 1 {
				s.keepTop = x
			}
		}, time.Hour, 10*time.Minute)
	default:
		return run.atLengths(factor, append(shares, 0), func(s *setting, x float64) { s.skipTop = x }, time.Hour, 10*time.Minute)
	}
}

// atLengths returns a curve for the default session length, and one for each of some others.
func (run *simulator) atLengths(factor Factor, values []float64, set func(*setting, float64), others ...time.Duration) []Curve {
	var curves []Curve
	for _, s := range run.lengths(others...) {
		curves = append(curves, along(factor, s, values, set))
	}
	return curves
}

// lengths returns the default setting, and the same at other session lengths.
func (run *simulator) lengths(others ...time.Duration) []setting {
	settings := []setting{run.base}
	for _, length := range others {
		if s := run.base; length != s.length {
			s.length = length
			settings = append(settings, s)
		}
	}
	return settings
}

// offsetCurves follow short sessions over two days, closely enough to show the daily rhythm.
func (run *simulator) offsetCurves() []Curve {
	var curves []Curve
	for _, s := range run.lengths(3*time.Hour, time.Hour) {
		var hours []float64
		for _, periods := range []float64{1, 2, 3, 4, 5, 6, 7} {
			hours = append(hours, periods*s.length.Hours())
		}
		for h := 3 * time.Hour; h <= 48*time.Hour; h += 3 * time.Hour {
			if h%s.length == 0 && h > 7*s.length {
				hours = append(hours, h.Hours())
			}
		}
		curves = append(curves, along(Offset, s, hours,
			func(s *setting, x float64) { s.offset = int(x/s.length.Hours() + 0.5) }))
	}
	return curves
}

func (run *simulator) trainingCurves() []Curve {
	settings, late := run.lengths(time.Hour), run.base
	late.length, late.offset = time.Hour, 48
	var curves []Curve
	for _, s := range append(settings, late) {
		curves = append(curves, along(Training, s, []float64{1, 2, 3, 4, 6, 8}, func(s *setting, x float64) { s.training = int(x) }))
	}
	return curves
}

func (run *simulator) proxyCurves() (curves []Curve) {
	add := func(from setting, split view) {
		c := along(Proxies, from, []float64{1, 2, 5, 10, 20, 50}, func(s *setting, x float64) {
			if x > 1 {
				s.view = split
				s.proxies = int(x)
			}
		})
		c.SplitBy, c.OwnChoice = split.splitBy, split.ownChoice
		curves = append(curves, c)
	}
	add(run.base, view{splitBy: remedy.ByTime})
	add(run.base, view{splitBy: remedy.ByHost})
	add(run.base, view{splitBy: remedy.ByHost, ownChoice: true})
	for _, s := range run.lengths(time.Hour) {
		add(s, view{splitBy: remedy.AtRandom})
	}
	return curves
}
