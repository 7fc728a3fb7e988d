package linkage

import (
	"fmt"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/prose"
)

// A Factor is something that a simulation can vary, while the rest stays at the default setting.
type Factor string

// The factors, with the paper's figure for each.
const (
	Duration Factor = "duration" // of a session; 3a, and 4
	Users    Factor = "users"    // in a draw; 3b
	Offset   Factor = "offset"   // between training and test; 3c
	Training Factor = "training" // sessions for each user; 3d
	Proxies  Factor = "proxies"  // that requests are split over; 5a
	KeepTop  Factor = "keep-top" // share of hosts that stays in the log; 5b and 5c
	SkipTop  Factor = "skip-top" // share of hosts that is removed; 5d
)

// Factors lists all factors.
func Factors() []Factor {
	return []Factor{Duration, Users, Offset, Training, Proxies, KeepTop, SkipTop}
}

// byTransform is the factor of the paper's table 3, which an Attacker asks for.
const byTransform Factor = "transform"

// A curve is a row of experiments that differ in one factor.
type curve struct {
	factor Factor
	label  string
	points []point
}

type point struct {
	x float64
	setting
}

// along returns the curve that sets a factor to each of some values, starting from one setting.
func along(factor Factor, label string, from setting, values []float64, set func(*setting, float64)) curve {
	c := curve{factor: factor, label: label}
	for _, x := range slices.Compact(slices.Sorted(slices.Values(values))) {
		p := point{x, from}
		set(&p.setting, x)
		c.points = append(c.points, p)
	}
	return c
}

// curves lists the curves of all factors that are varied.
func (run *simulator) curves() []curve {
	var curves []curve
	if run.Transform == AllTransforms {
		curves = append(curves, along(byTransform, "", run.base, []float64{0, 1, 2, 3, 4, 5, 6, 7},
			func(s *setting, i float64) { s.attacker = papers()[int(i)] }))
	}
	for _, factor := range Factors() {
		if slices.Contains(run.Vary, factor) {
			curves = append(curves, run.curvesOf(factor)...)
		}
	}
	return curves
}

func (run *simulator) curvesOf(factor Factor) []curve {
	shares := []float64{0.01, 0.05, 0.1, 0.2, 0.4, 0.5}
	switch factor {
	case Duration:
		minutes := []float64{5, 10, 30, 60, 180, 360, 720, 1440, 2880, run.base.length.Minutes()}
		return []curve{along(factor, "Adjacent sessions", run.base, minutes,
			func(s *setting, x float64) { s.length = time.Duration(x * float64(time.Minute)).Round(time.Second) })}
	case Users:
		// The paper stops at 28. Beyond that, go as far as the log does.
		crowds := slices.DeleteFunc([]float64{2, 5, 10, 15, 20, paperUsers, 50, 100, 200, float64(run.base.users)},
			func(n float64) bool { return n > float64(max(paperUsers, run.eligible)) })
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
func (run *simulator) atLengths(factor Factor, values []float64, set func(*setting, float64), others ...time.Duration) []curve {
	var curves []curve
	for _, s := range run.lengths(others...) {
		curves = append(curves, along(factor, prose.Duration(s.length)+" sessions", s, values, set))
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
func (run *simulator) offsetCurves() []curve {
	var curves []curve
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
		curves = append(curves, along(Offset, prose.Duration(s.length)+" sessions", s, hours,
			func(s *setting, x float64) { s.offset = int(x/s.length.Hours() + 0.5) }))
	}
	return curves
}

func (run *simulator) trainingCurves() []curve {
	settings, late := run.lengths(time.Hour), run.base
	late.length, late.offset = time.Hour, 48
	var curves []curve
	for _, s := range append(settings, late) {
		label := fmt.Sprintf("%s sessions, %s later", prose.Duration(s.length), prose.Duration(time.Duration(s.offset)*s.length))
		curves = append(curves, along(Training, label, s, []float64{1, 2, 3, 4, 6, 8}, func(s *setting, x float64) { s.training = int(x) }))
	}
	return curves
}

func (run *simulator) proxyCurves() []curve {
	var curves []curve
	add := func(label string, from setting, split view) {
		label = fmt.Sprintf("%s sessions, %s", prose.Duration(from.length), label)
		curves = append(curves, along(Proxies, label, from, []float64{1, 2, 5, 10, 20, 50}, func(s *setting, x float64) {
			if x > 1 {
				s.view = split
				s.proxies = int(x)
			}
		}))
	}
	add("by time", run.base, view{splitBy: remedy.ByTime})
	add("by host", run.base, view{splitBy: remedy.ByHost})
	add("by host, each user differently", run.base, view{splitBy: remedy.ByHost, ownChoice: true})
	for _, s := range run.lengths(time.Hour) {
		add("at random", s, view{splitBy: remedy.AtRandom})
	}
	return curves
}
