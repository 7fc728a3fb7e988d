package remedy

import (
	"fmt"

	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
)

var keepTop = &Step{
	Name:  "keep-top",
	Usage: "keep only the most popular `SHARE` of hosts, such as 0.01",
	Unit:  Share,
	Drops: true,
	Describe: func(share float64) string {
		return fmt.Sprintf("Only the requests for the most popular %.6g%% of hosts are kept", 100*share)
	},
	Apply: func(log *grouped.Log, s Setting) { dropByRank(log, s.Strength, 0) },
	field: func(r *Remedy) any { return &r.KeepTop },
}

var skipTop = &Step{
	Name:  "skip-top",
	Usage: "drop the most popular `SHARE` of hosts",
	Unit:  Share,
	Drops: true,
	Describe: func(share float64) string {
		return fmt.Sprintf("The requests for the most popular %.6g%% of hosts are dropped", 100*share)
	},
	Apply: func(log *grouped.Log, s Setting) { dropByRank(log, 0, s.Strength) },
	field: func(r *Remedy) any { return &r.SkipTop },
}

func dropByRank(log *grouped.Log, keepTop, skipTop float64) {
	dropped := grouped.DroppedByRank(log.Popularity, keepTop, skipTop)
	dropHosts(log, func(host uint32) bool { return dropped[host] })
}
