package attack

import (
	"context"
	"math/bits"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/parallel"
)

const (
	// A page loads its hosts within a few seconds. Such a burst is one choice of the user's, not many.
	burstSeconds = 5
	// earlyVisits is how many hosts count as the opening of a session: home pages and restored tabs.
	earlyVisits = 5

	usualVisits = 128 // so many fit in scratch on the stack
	visitClues  = 21  // the number of values that hostMemory.clues gives for a visit
)

// A moment places the first request for a host among those of the session's other hosts.
type moment struct {
	visit     uint32
	word      uint32 // in the hostMemory
	rank      uint32 // how many hosts came before it
	followed  uint32 // how many of those came just before it
	pause     uint32 // the seconds since the last of those
	from, end uint32 // the stretch of moments that are its burst
}

// momentsOf returns a moment for each visit, in time order. Hosts of the same second get the same values.
func momentsOf(visits []hostlog.Visit) []moment {
	keys := make([]uint64, 0, usualVisits)
	for i, v := range visits {
		keys = append(keys, uint64(v.First)<<32|uint64(i))
	}
	slices.Sort(keys)
	var rank, recent, from, end uint32
	advance := func(position *uint32, until int64) {
		for int(*position) < len(keys) && int64(keys[*position]>>32) < until {
			*position++
		}
	}
	moments := make([]moment, len(keys))
	for i, key := range keys {
		now := int64(key >> 32)
		advance(&rank, now)
		advance(&recent, now-2*burstSeconds)
		advance(&from, now-burstSeconds)
		advance(&end, now+burstSeconds+1)
		moments[i] = moment{visit: uint32(key), rank: rank, followed: rank - recent, pause: 600, from: from, end: end}
		if rank > 0 {
			moments[i].pause = uint32(now - int64(keys[rank-1]>>32))
		}
	}
	return moments
}

// A hostMemory keeps running counts of how each host is used. It holds no session and knows no user.
type hostMemory struct {
	known    vocabulary
	habits   []hostHabit // by word
	sessions int         // so far
	crowd    int         // the sessions of the latest period
	periods  uint32
}

// A hostHabit sums up the sessions that asked for a host.
type hostHabit struct {
	sessions, periods       uint32
	lastPeriod, lately      uint32  // lately counts the sessions of lastPeriod
	early, lasting, leading uint32  // those that opened with it, came back to it, and began a burst with it
	logSizes, logBursts     float32 // the sums of the logarithms of their sizes and of its bursts
}

// remember takes in a period, and returns the moments of each session.
func (m *hostMemory) remember(ctx context.Context, sessions []hostlog.Session) ([][]moment, error) {
	moments := make([][]moment, len(sessions))
	err := parallel.Chunks(ctx, len(sessions), chunkSize, func(from, to int) {
		for i := from; i < to; i++ {
			moments[i] = momentsOf(sessions[i].Visits)
		}
	})
	m.sessions, m.crowd, m.periods = m.sessions+len(sessions), len(sessions), m.periods+1
	for i := range sessions {
		for j := range moments[i] {
			m.count(&moments[i][j], sessions[i].Visits)
		}
	}
	return moments, err
}

func (m *hostMemory) count(at *moment, visits []hostlog.Visit) {
	v := visits[at.visit]
	at.word = m.known.add(v.Host)
	m.habits = extend(m.habits, int(at.word)+1)
	h := &m.habits[at.word]
	if h.lastPeriod != m.periods {
		h.periods, h.lastPeriod, h.lately = h.periods+1, m.periods, 0
	}
	h.sessions++
	h.lately++
	h.early += oneIf(at.rank < earlyVisits)
	h.lasting += oneIf(bits.OnesCount32(v.Slots) > 1)
	h.leading += oneIf(at.followed < 2)
	h.logSizes += ln(len(visits))
	h.logBursts += ln(at.end - at.from)
}

func (m *hostMemory) forget() {
	m.known.reset()
	*m = hostMemory{known: m.known, habits: m.habits[:0]}
}

// rarity grows as fewer of the sessions so far asked for a host.
func (m *hostMemory) rarity(word uint32) float32 {
	return atMost(ln(m.sessions+1)-ln(m.habits[word].sessions), 9)
}

// clues sets a column of out for each visit of a session in the latest period. Each clue is scaled to lie near 1
// or below, and capped where a large log would take it beyond anything that the model was fitted on.
func (m *hostMemory) clues(out *matrix, visits []hostlog.Visit, moments []moment, o *outline) {
	out.resize(visitClues, len(visits))
	rarityBefore := make([]float64, 1, usualVisits)
	for i := range moments {
		rarityBefore = append(rarityBefore, rarityBefore[i]+float64(m.rarity(moments[i].word)))
	}
	for i := range moments {
		at := &moments[i]
		v, h := &visits[at.visit], &m.habits[at.word]
		sessions := float32(h.sessions)
		column := [visitClues]float32{
			// How rare the host is.
			m.rarity(at.word)/3 - 1.3,
			atMost(ln(m.crowd+1)-ln(h.lately), 6.5)/2 - 1.2,
			atMost(ln(h.sessions), 8)/3 - 1,
			atMost(ln(h.lately), 5)/2 - 0.5,
			atMost(ln(h.sessions)-ln(h.periods), 5)/2 - 0.4,
			// How sessions tend to use it.
			3*float32(h.early)/(sessions+1) - 0.3,
			3*float32(h.lasting)/(sessions+1) - 0.5,
			2*float32(h.leading)/(sessions+1) - 0.8,
			atMost(h.logSizes/sessions, 7)/2 - 2.2,
			atMost(h.logBursts/sessions, 6)/2 - 0.9,
			// How this session used it.
			atMost(ln(1+v.Count), 8)/2 - 0.7,
			ln(max(bits.OnesCount32(v.Slots), 1)) - 0.2,
			logSeconds(v.Last-v.First) - 0.5,
			// When it came up.
			atMost(ln(1+at.rank), 7)/2 - 1.6,
			logSeconds(v.First-o.first) - 1.2,
			logSeconds(o.last-v.Last) - 1.2,
			atMost(ln(len(visits)), 7)/2 - 2.2,
			// What came with it.
			atMost(ln(at.end-at.from), 6)/2 - 0.9,
			atMost(ln(1+at.followed), 6)/2 - 0.5,
			logSeconds(at.pause)*1.5 - 0.6,
			atMost(ln(1+float32(rarityBefore[at.end]-rarityBefore[at.from])/5), 6)/2 - 0.8,
		}
		out.setColumn(int(at.visit), column[:])
	}
}

func logSeconds(seconds uint32) float32 { return ln(1+min(seconds, secondsPerDay)) / 5 }
