package learned

import (
	"math"
	"math/bits"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/nearest"
	"github.com/telltale-privacy/telltale/internal/splitmix"
	"github.com/telltale-privacy/telltale/internal/vec"
)

const (
	secondsPerDay = 24 * 60 * 60
	slots         = 24 // of a period, see hostlog.Visit
	countBins     = 8
)

// The sizes of a session.
const (
	hostsSize = iota
	requestsSize
	sharedSize // its hosts that other sessions ask for too
	activeSize
	spanSize
	busiestSize // the requests for its busiest host
	raritySize  // the mean rarity of its hosts
	sizes

	outlineFeatures = 2*sizes + 10
)

// An outline is the size and timing of a session, whatever its hosts. It is all that is left where hosts are masked.
type outline struct {
	first, last   uint32 // its requests, in seconds from its start
	opens, closes int32  // the same on the clock
	active        uint32 // the slots that have any
	requests      int
	sizes         [sizes]float32
	// Unit vectors of the hosts and of the requests in each slot.
	rhythm, volume [slots]float32
	// counts holds the logarithm of how many hosts have 1 request, 2, 3 or 4, 5 to 8, and so on.
	counts [countBins]float32
	// squares holds the squared lengths of the fixed channels, over all hosts.
	squares [fixedChannels]float32
}

// describe sets the outline of a session, given the rarity of each visit and the number of its shared hosts.
func (o *outline) describe(s *linker.Session, rarities []float32, shared int) {
	*o = outline{first: math.MaxUint32}
	var hosts, requests [slots]int
	var counts [countBins]int
	var rarity, rareSquares, countSquares float64
	busiest := uint32(1)
	for i, v := range s.Visits {
		o.first, o.last, o.active, o.requests = min(o.first, v.First), max(o.last, v.Last), o.active|v.Slots, o.requests+int(v.Count)
		busiest, rarity = max(busiest, v.Count), rarity+float64(rarities[i])
		counts[min(bits.Len32(v.Count-1), countBins-1)]++
		rare, count := fixedWeights(v.Count, rarities[i])
		rareSquares, countSquares = rareSquares+float64(rare*rare), countSquares+float64(count*count)
		each := int(v.Count / uint32(max(bits.OnesCount32(v.Slots), 1)))
		for rest := v.Slots; rest != 0; rest &= rest - 1 {
			hosts[bits.TrailingZeros32(rest)]++
			requests[bits.TrailingZeros32(rest)] += each
		}
	}
	o.first, o.squares = min(o.first, o.last), [...]float32{float32(rareSquares), float32(countSquares)}
	o.opens, o.closes = int32(uint64(s.Start+int64(o.first))%secondsPerDay), int32(uint64(s.Start+int64(o.last))%secondsPerDay)
	for slot := range slots {
		o.rhythm[slot], o.volume[slot] = ln(1+hosts[slot]), sqrt(float32(requests[slot]))
	}
	vec.Normalize(o.rhythm[:], o.rhythm[:])
	vec.Normalize(o.volume[:], o.volume[:])
	for bin, n := range counts {
		o.counts[bin] = ln(1 + n)
	}
	o.sizes = [sizes]float32{
		hostsSize:    atMost(ln(1+len(s.Visits)), 8)/2 - 1.8,
		requestsSize: atMost(ln(1+o.requests), 11)/3 - 1.6,
		sharedSize:   atMost(ln(1+shared), 8)/2 - 1.5,
		activeSize:   ln(1+bits.OnesCount32(o.active)) - 1.2,
		spanSize:     logSeconds(o.last-o.first)/2 - 0.7,
		busiestSize:  atMost(ln(busiest), 10)/3 - 0.8,
		raritySize:   atMost(float32(rarity)/float32(max(len(s.Visits), 1)), 10)/3 - 1.3,
	}
}

func isDaily(cut hostlog.Cut) bool { return cut.Length%(24*time.Hour) == 0 }

// compare sets the features of an outline and a later one, lag periods on. The time of day counts only where periods
// are whole days, and otherwise how closely b picks up where o left off. Dates never count: a simulation mixes them.
func (o *outline) compare(features *[outlineFeatures]float32, b *outline, daily bool, lag int64) {
	for i, size := range &o.sizes {
		features[2*i], features[2*i+1] = (size+b.sizes[i])/2, 2*sqrt(abs(size-b.sizes[i]))-1
	}
	var apart float32
	for i, n := range &o.counts {
		apart += abs(n - b.counts[i])
	}
	rest := (*[outlineFeatures - 2*sizes]float32)(features[2*sizes:])
	*rest = [len(rest)]float32{sqrt(apart) - 1.5, ln(lag) / 2}
	if !daily {
		idle := slots*int(lag) - bits.Len32(o.active) + min(bits.TrailingZeros32(b.active), slots)
		rest[2], rest[3] = 1, ln(1+idle)/2-1.2
		return
	}
	var rhythm, volume float32
	for both := o.active & b.active; both != 0; both &= both - 1 {
		slot := bits.TrailingZeros32(both)
		rhythm, volume = rhythm+o.rhythm[slot]*b.rhythm[slot], volume+o.volume[slot]*b.volume[slot]
	}
	rest[4], rest[5], rest[6] = 2*rhythm-0.5, 2*volume-0.5, -ln(atLeast(1.001-volume, 0.001))/3
	rest[7], rest[8] = clockDistance(o.opens, b.opens), clockDistance(o.closes, b.closes)
	rest[9] = ln(1+bits.OnesCount32(o.active^b.active)) - 1.2
}

// clockDistance grows with how far apart two times of day are.
func clockDistance(a, b int32) float32 {
	apart := max(a-b, b-a)
	return ln(1+float32(min(apart, secondsPerDay-apart))/300)/2 - 1.4
}

// outlineWords is how many words of the index stand for outlines. The slots come first, and hashes share the rest.
func outlineWords(sessions int) int { return slots + 4096 + 8*sessions }

// appendTerms appends what the index finds similar outlines by, as words from first on. They weigh far less than a session's
// hosts, so they decide only among sessions that those do not tell apart.
func (o *outline) appendTerms(terms []nearest.Term, first uint32, words int) []nearest.Term {
	const slotsWeight, keyWeight = 0.2 * vectorLength, 0.07 * vectorLength
	for rest := o.active; rest != 0; rest &= rest - 1 {
		slot := bits.TrailingZeros32(rest)
		if weight := int(slotsWeight * o.volume[slot]); weight > 0 {
			terms = append(terms, nearest.Term{Word: first + uint32(slot), Weight: float32(weight)})
		}
	}
	steps := func(size int, perUnit float32) uint64 { return uint64(perUnit*(o.sizes[size]+2) + 0.5) }
	hours := uint64(bits.TrailingZeros32(o.active)<<8 | bits.Len32(o.active))
	for kind, key := range [...][3]uint64{
		{steps(requestsSize, 3), steps(hostsSize, 2)},
		{steps(requestsSize, 12), steps(hostsSize, 8), steps(busiestSize, 6)},
		{steps(requestsSize, 3), hours},
		{steps(requestsSize, 6), uint64(o.active)},
		{uint64(o.requests), steps(hostsSize, 100)},
	} {
		hash := splitmix.Hash(kind).Mix(key[0]<<40 ^ key[1]<<12 ^ key[2])
		terms = append(terms, nearest.Term{Word: first + slots + uint32(hash.IntN(words-slots)), Weight: keyWeight})
	}
	return terms
}
