// Package split deals a user's requests into fragments: the pseudonyms of a copy, or the proxies of a simulation.
package split

import "github.com/telltale-privacy/telltale/internal/splitmix"

// A Strategy is a way to deal requests into fragments.
type Strategy string

// The strategies.
const (
	AtRandom Strategy = "random"
	ByTime   Strategy = "time"
	ByHost   Strategy = "host"
)

// A Batch is requests of one user for one host in one stretch of time.
type Batch struct {
	Count uint32
	// Part is the fragment that the stretch of time belongs to.
	Part int
	// Host is the same for all batches that must go together under ByHost, and Own differs for each batch.
	Host, Own splitmix.Hash
}

// Deal adds the requests of b to the counts of the fragments. Any other strategy than the three deals at random.
func (s Strategy) Deal(b Batch, fragments []uint32) {
	switch s {
	case ByTime:
		fragments[b.Part] += b.Count
	case ByHost:
		fragments[b.Host.IntN(len(fragments))] += b.Count
	default:
		for i := range b.Count {
			fragments[b.Own.Mix(uint64(i)).IntN(len(fragments))]++
		}
	}
}
