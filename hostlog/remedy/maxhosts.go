package remedy

import (
	"cmp"
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/internal/prose"
)

var maxHosts = &Step{
	Name:      "max-hosts",
	Usage:     "keep only `N` hosts of each session, drawn at random",
	Drops:     true,
	Strengths: func(int) []float64 { return []float64{100, 50, 30, 20, 14, 10, 7, 5, 4, 3, 2, 1} },
	Describe: func(n float64) string {
		return "Each session keeps at most " + prose.Count(int(n), "host") + ", drawn at random and the busier more often, " +
			"which favors busy hosts and light users"
	},
	Apply: keepSomeHosts,
	field: func(r *Remedy) any { return &r.MaxHosts },
}

// keepSomeHosts draws hosts without replacement (Efraimidis and Spirakis, 2006), each weighted by its requests to the
// power of 3/4. A lower power keeps fewer requests at the same risk, and a higher one fewer different hosts.
func keepSomeHosts(log *grouped.Log, s Setting) {
	requests, keys := make([]uint32, len(log.Hosts)), make([]float64, len(log.Hosts))
	var hosts []uint32
	for _, session := range log.Sessions {
		hosts = hosts[:0]
		for _, r := range session.Rows {
			if requests[r.Host] == 0 {
				hosts = append(hosts, r.Host)
			}
			requests[r.Host] += r.Count
		}
		for _, host := range hosts {
			random := log.Random(s.seed, host).Mix(uint64(session.User)).Mix(uint64(session.Period))
			keys[host], requests[host] = -math.Log(random.Float64())/math.Pow(float64(requests[host]), 0.75), 0
		}
		slices.SortFunc(hosts, func(a, b uint32) int { return cmp.Compare(keys[a], keys[b]) })
		last := keys[hosts[min(int(s.Strength), len(hosts))-1]]
		for i, r := range session.Rows {
			if keys[r.Host] > last {
				session.Rows[i].Count = 0
			}
		}
	}
	log.Tidy()
}
