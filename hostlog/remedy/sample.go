package remedy

import (
	"fmt"

	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/internal/splitmix"
)

var sample = &Step{
	Name:  "sample",
	Usage: "keep only a random `SHARE` of the requests",
	Unit:  Share,
	Drops: true,
	Describe: func(share float64) string {
		return fmt.Sprintf("Each request is kept with a chance of %.6g%%", 100*share)
	},
	Apply: func(log *grouped.Log, s Setting) {
		log.Update(func(session *grouped.Session, r *grouped.Row) {
			random, kept := s.ofRow(log, session, *r), uint32(0)
			for i := range r.Count {
				if random.Mix(uint64(i)).Float64() <= s.Strength {
					kept++
				}
			}
			r.Count = kept
		})
		log.Tidy()
	},
	field: func(r *Remedy) any { return &r.Sample },
}

// ofRow returns the source of the random choices about one row of a tidy log.
func (s Setting) ofRow(log *grouped.Log, session *grouped.Session, r grouped.Row) splitmix.Hash {
	return log.Random(s.seed, r.Host).Mix(uint64(session.User)).Mix(uint64(session.Time(r))).Mix(uint64(r.Values))
}
