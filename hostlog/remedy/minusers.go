package remedy

import (
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/internal/prose"
)

var minUsers = &Step{
	Name:  "min-users",
	Usage: "drop hosts that fewer than `K` users visit",
	Drops: true,
	Describe: func(k float64) string {
		return "Hosts that have fewer than " + prose.Count(int(k), "user") + " in the whole log are dropped"
	},
	Apply: func(log *grouped.Log, s Setting) {
		users := log.UsersBy(len(log.Hosts), func(r grouped.Row) uint32 { return r.Host })
		dropHosts(log, func(host uint32) bool { return users[host] < int(s.Strength) })
	},
	field: func(r *Remedy) any { return &r.MinUsers },
}
