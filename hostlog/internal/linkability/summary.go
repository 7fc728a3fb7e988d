package linkability

import (
	"time"

	"github.com/telltale-privacy/telltale/result"
)

// A Distinction sums up the linkability of all users at one session length.
type Distinction struct {
	Length       time.Duration
	Hosts, Users int             // distinctive hosts, and the users who have one
	Regulars     int             // those of them who have more than one session
	Highest      result.Estimate // the mean of each user's highest L
	Pruned       bool            // whether that is a lower bound
}

// A Summary is the linkability of a log.
type Summary struct {
	Distinction               // at the log's own session length
	ByLength    []Distinction // at that, and at those others that follow from it
}

// Summary sums up the periods so far.
func (t *Tracker) Summary(seed uint64) Summary {
	signatures, all := t.Signatures(), make([]Distinction, scales)
	means := result.Bootstrap(seed, len(signatures), func(weights []int) []float64 {
		sums := make([]float64, scales)
		for i, w := range weights {
			for scale := range scales {
				sums[scale] += float64(w) * signatures[i].highest[scale]
			}
		}
		for scale := range sums {
			sums[scale] /= float64(len(weights))
		}
		return sums
	})
	for scale := range all {
		d := &all[scale]
		d.Length, d.Highest, d.Pruned = t.length(scale), means[scale], t.pruned
		for _, s := range signatures {
			if s.distinctive[scale] > 0 {
				d.Hosts, d.Users = d.Hosts+s.distinctive[scale], d.Users+1
				if s.sessions[scale] > 1 {
					d.Regulars++
				}
			}
		}
	}
	if t.cut.Gap > 0 { // the sessions are then no periods, and have no parts
		return Summary{all[whole], all[whole : whole+1]}
	}
	return Summary{all[whole], all}
}
