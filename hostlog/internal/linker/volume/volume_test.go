package volume

import (
	"math/rand/v2"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
)

// Each device polls two hosts of its own, which are masked, at a steady rate. Browsing drowns that in the totals.
func TestMaskedHostsGiveASteadyDeviceAway(t *testing.T) {
	const users = 60
	rng, next := rand.New(rand.NewPCG(1, 1)), uint32(0)
	session := func(user uint32) *linker.Session {
		next += 2
		return &linker.Session{Visits: []hostlog.Visit{
			{Host: 0, Count: 1 + rng.Uint32N(2000)},
			{Host: next - 1, Count: 20 + 5*(user%8)}, {Host: next, Count: 100 + 20*(user/8) + rng.Uint32N(3)},
		}}
	}
	var profiles []linker.Profile
	var sessions []*linker.Session
	for user := range uint32(users) {
		profiles, sessions = append(profiles, linker.Profile{session(user)}), append(sessions, session(user))
	}
	for _, k := range Kinds {
		g, err := k.New(hostlog.Cut{}, 1).Link(t.Context(), profiles, sessions)
		found := 0
		for _, l := range g.Forced {
			if l.Profile == l.Session {
				found++
			}
		}
		if err != nil || found >= users-2 != (k.Name == "masked-counts") {
			t.Errorf("%s finds %d of %d: %v", k.Name, found, users, err)
		}
	}
}
