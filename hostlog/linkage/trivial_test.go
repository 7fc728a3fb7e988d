package linkage

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/registry"
	"github.com/telltale-privacy/telltale/hostlog/internal/logtest"
)

// sameHost is a linker as small as one can be: it gives a profile the first session that begins with the same host.
type sameHost struct{}

func (sameHost) Observe(context.Context, []linker.Period) error { return nil }

func (sameHost) Link(_ context.Context, profiles []linker.Profile, sessions []*linker.Session) (g linker.Guesses, _ error) {
	for i, p := range profiles {
		if j := slices.IndexFunc(sessions, func(s *linker.Session) bool { return s.Visits[0].Host == p[len(p)-1].Visits[0].Host }); j >= 0 {
			g.Claimed = append(g.Claimed, linker.Link{Profile: i, Session: j})
		}
	}
	g.Forced = g.Claimed
	return g, nil
}

func TestALinkerTakesOneFileAndOneLine(t *testing.T) {
	kind := linker.Kind{Name: "same-host", New: func(hostlog.Cut, uint64) linker.Linker { return sameHost{} }}
	defer func(before []linker.Kind) { registry.Linkers = before }(registry.Linkers)
	registry.Linkers = append(slices.Clip(registry.Linkers), kind)

	// Each keeps their first host, but all else points to the other.
	others := func(hosts string) string { return strings.Repeat(hosts, 20) }
	log := logtest.Of("1 ann a", "1 bob b", "2 ann"+others(" c d e"), "9 bob"+others(" f g h"),
		"25 ann a", "25 bob b", "33 ann"+others(" f g h"), "26 bob"+others(" c d e"))
	if !slices.Contains(Linkers(), "same-host") {
		t.Errorf("got the linkers %q", Linkers())
	}
	// By name it plays alone, and by default as a rival.
	for name, want := range map[Linker]float64{"same-host": 1, Best: 1, Paper: 0} {
		attacker := Attacker{Linker: name}
		audited, simulated := runAudit(t, log, Options{Attacker: attacker}), simulate(t, log, Simulation{Attacker: attacker, Repeats: 2})
		if value(audited, "forced_link_rate") != want || value(simulated, "accuracy") != want {
			t.Errorf("%s: got %v and %v, want %v", name, value(audited, "forced_link_rate"), value(simulated, "accuracy"), want)
		}
	}
}
