package learned

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/perceptron"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/vec"
)

const (
	// A page loads its hosts within a few seconds. Such a burst is one choice of the user's, not many.
	burstSeconds = 5
	// earlyVisits is how many hosts count as the opening of a session: home pages and restored tabs.
	earlyVisits = 5
	// chunkSize is how many sessions a core takes at a time.
	chunkSize = 64

	hostFeatures  = 12
	visitFeatures = hostFeatures + 18
)

// A window is the periods that the linker has in view, with what they say of each host.
//
// Its sessions are numbered by period, and within one at random: their given order would settle ties in favor of the truth.
// Nothing that is computed from a window depends on how hosts are numbered, or on the order of a session's visits.
type window struct {
	cut      hostlog.Cut
	periods  []period
	sessions []session
	numbers  map[*linker.Session]int32

	known    linker.Vocabulary
	visitors []uint32 // by word of known, the sessions that ask for it
	shared   []uint32 // by word of known, its position in hosts counted from 1, or 0 if one session alone asks for it
	hosts    []host   // those that sessions share; no other can link any

	requests   int
	usualCount float32 // the mean logarithm of a session's requests for a shared host
}

type period struct {
	index    int64
	from, to int32 // its sessions
}

type session struct {
	*linker.Session
	period int // its position in the window
	outline
	moments []moment // of its visits to shared hosts, in time order
	embedding
	neighborhood
}

// A moment places the first request for a host among those for the session's other hosts.
type moment struct {
	visit, host uint32 // positions in the session's visits and the window's hosts
	visitors    uint16 // the sessions of this period that ask for the host
	rank        uint16 // how many hosts came before it
	followed    uint16 // how many of those came just before it
	pause       uint16 // the seconds since the last of those
	burst       uint16 // how many hosts came with it
	burstRarity uint16 // the sum of their rarities
}

// A host sums up the sessions that ask for it.
type host struct {
	sessions, periods       uint32
	first, last, lately     uint32 // lately counts the sessions of period last
	early, lasting, leading uint32 // those that opened with it, came back to it, and began a burst with it
	logSizes, logBursts     float32
	logCounts               float32
	requests                int
	features                [hostFeatures]float32
}

// read replaces the window's periods.
func (w *window) read(ctx context.Context, periods []linker.Period, random *rand.Rand) error {
	w.number(periods, random)
	w.findSharedHosts()
	err := parallel.Chunks(ctx, len(w.sessions), chunkSize, func(from, to int) {
		var t timeline
		for i := from; i < to; i++ {
			t.describe(&w.sessions[i], w)
		}
	})
	if err != nil {
		return err
	}
	w.requests = 0
	for _, p := range w.periods {
		w.count(w.sessions[p.from:p.to])
	}
	logCounts, visits := 0.0, 1
	for i := range w.hosts {
		w.hosts[i].describe(w)
		logCounts, visits = logCounts+float64(w.hosts[i].logCounts), visits+int(w.hosts[i].sessions)
	}
	w.usualCount = float32(logCounts / float64(visits))
	return nil
}

func (w *window) number(periods []linker.Period, random *rand.Rand) {
	total := 0
	w.periods = w.periods[:0]
	for _, p := range periods {
		w.periods, total = append(w.periods, period{p.Index, int32(total), int32(total + len(p.Sessions))}), total+len(p.Sessions)
	}
	w.sessions, w.numbers = scratch.Resized(w.sessions, total), make(map[*linker.Session]int32, total)
	for i, p := range periods {
		for j, place := range random.Perm(len(p.Sessions)) {
			number := w.periods[i].from + int32(place)
			s := &w.sessions[number]
			s.Session, s.period, s.neighborhood, w.numbers[p.Sessions[j]] = p.Sessions[j], i, neighborhood{}, number
		}
	}
}

func (w *window) findSharedHosts() {
	w.known.Reset()
	w.visitors = w.visitors[:0]
	for i := range w.sessions {
		for _, v := range w.sessions[i].Visits {
			if word := w.known.Add(v.Host); int(word) < len(w.visitors) {
				w.visitors[word]++
			} else {
				w.visitors = append(w.visitors, 1)
			}
		}
	}
	hosts := uint32(0)
	w.shared = scratch.Resized(w.shared, len(w.visitors))
	for word, visitors := range w.visitors {
		hosts += vec.OneIf(visitors > 1)
		w.shared[word] = hosts * vec.OneIf(visitors > 1)
	}
	w.hosts = scratch.Zeroed(w.hosts, int(hosts))
}

// rarity grows as fewer of the window's sessions ask for a host.
func (w *window) rarity(visitors uint32) float32 { return ln(len(w.sessions)+1) - ln(visitors) }

// A timeline is the scratch for putting a session's visits in time order.
type timeline struct {
	keys         []uint64 // a visit's time above its position
	hosts        []uint32 // by visit, as in window.shared
	rarities     []float32
	rarityBefore []float64 // double precision keeps the order of hosts in one second from showing
}

// describe sets a session's outline and its moments. Hosts of the same second get the same values.
func (t *timeline) describe(s *session, w *window) {
	t.keys, t.hosts, t.rarities = t.keys[:0], t.hosts[:0], t.rarities[:0]
	shared := 0
	for i, v := range s.Visits {
		word, _ := w.known.Find(v.Host)
		t.keys, t.hosts = append(t.keys, uint64(v.First)<<32|uint64(i)), append(t.hosts, w.shared[word])
		t.rarities, shared = append(t.rarities, w.rarity(w.visitors[word])), shared+int(vec.OneIf(w.shared[word] > 0))
	}
	s.describe(s.Session, t.rarities, shared)
	if s.moments = slices.Grow(s.moments[:0], shared); shared == 0 {
		return
	}
	slices.Sort(t.keys)
	t.rarityBefore = append(t.rarityBefore[:0], 0)
	for i, key := range t.keys {
		t.rarityBefore = append(t.rarityBefore, t.rarityBefore[i]+float64(t.rarities[uint32(key)]))
	}
	var rank, recent, from, end int
	for _, key := range t.keys {
		visit, now := uint32(key), int64(key>>32)
		if t.hosts[visit] == 0 {
			continue
		}
		rank, recent = t.seek(rank, now), t.seek(recent, now-2*burstSeconds)
		from, end = t.seek(from, now-burstSeconds), t.seek(end, now+burstSeconds+1)
		pause := 600
		if rank > 0 {
			pause = int(now - int64(t.keys[rank-1]>>32))
		}
		s.moments = append(s.moments, moment{
			visit: visit, host: t.hosts[visit] - 1, rank: short(rank), followed: short(rank - recent), pause: short(pause),
			burst: short(end - from), burstRarity: short(int(t.rarityBefore[end] - t.rarityBefore[from])),
		})
	}
}

// seek returns the first position, from one on, whose visit began at a time or later.
func (t *timeline) seek(position int, time int64) int {
	for position < len(t.keys) && int64(t.keys[position]>>32) < time {
		position++
	}
	return position
}

func short(n int) uint16 { return uint16(min(n, 1<<16-1)) }

// count adds the sessions of one period to the hosts.
func (w *window) count(sessions []session) {
	for i := range sessions {
		s := &sessions[i]
		logSize := ln(len(s.Visits))
		w.requests += s.requests
		for _, at := range s.moments {
			v, h := &s.Visits[at.visit], &w.hosts[at.host]
			if h.sessions == 0 {
				h.first = uint32(s.period)
			}
			if h.sessions == 0 || h.last != uint32(s.period) {
				h.periods, h.last, h.lately = h.periods+1, uint32(s.period), 0
			}
			h.sessions++
			h.lately++
			h.requests += int(v.Count)
			h.early += vec.OneIf(at.rank < earlyVisits)
			h.lasting += vec.OneIf(bits.OnesCount32(v.Slots) > 1)
			h.leading += vec.OneIf(at.followed < 2)
			h.logSizes += logSize
			h.logBursts += ln(int(at.burst))
			h.logCounts += ln(1 + v.Count)
		}
	}
	for i := range sessions {
		for j, at := range sessions[i].moments {
			sessions[i].moments[j].visitors = short(int(w.hosts[at.host].lately))
		}
	}
}

// describe sets a host's features. Here and elsewhere, a feature is scaled to lie near 1 or below, and capped where a
// large log would take it beyond anything that the model was fitted on.
func (h *host) describe(w *window) {
	sessions := float32(h.sessions)
	h.features = [hostFeatures]float32{
		// How rare it is, and whether it comes up steadily or for a few days, like news.
		atMost(w.rarity(h.sessions), 10)/3 - 1.3,
		atMost(ln(h.sessions), 9)/3 - 1,
		atMost(ln(h.sessions)-ln(h.periods), 6)/2 - 0.4,
		(ln(len(w.periods))-ln(h.periods))/2 - 0.6,
		(ln(1+h.last-h.first)-ln(h.periods))/2 - 0.3,
		ln(len(w.periods))/2 - 1.2,
		// How sessions tend to use it.
		3*float32(h.early)/(sessions+1) - 0.3,
		3*float32(h.lasting)/(sessions+1) - 0.5,
		2*float32(h.leading)/(sessions+1) - 0.8,
		atMost(h.logSizes/sessions, 7)/2 - 2.2,
		atMost(h.logBursts/sessions, 6)/2 - 0.9,
		atMost(h.logCounts/sessions, 8)/2 - 0.7,
	}
}

// visitFeatures begins a pass with a row for each of a session's moments.
func (w *window) visitFeatures(work *perceptron.Pass, s *session) {
	rows, p := work.Begin(len(s.moments), visitFeatures), w.periods[s.period]
	logCrowd, size := ln(int(p.to-p.from)+1), atMost(ln(len(s.Visits)), 7)/2-2.2
	logPart := ln(s.requests) - ln(w.requests)
	for i, at := range s.moments {
		v, h, row := &s.Visits[at.visit], &w.hosts[at.host], (*[visitFeatures]float32)(rows[i*visitFeatures:])
		*(*[hostFeatures]float32)(row[:]) = h.features
		expected := logPart + ln(h.requests)
		*(*[visitFeatures - hostFeatures]float32)(row[hostFeatures:]) = [...]float32{
			// How rare the host is in this period.
			atMost(logCrowd-ln(int(at.visitors)), 9)/2 - 1.2,
			atMost(ln(int(at.visitors)), 6)/2 - 0.5,
			// How this session used it.
			atMost(ln(1+v.Count), 8)/2 - 0.7,
			ln(max(bits.OnesCount32(v.Slots), 1)) - 0.2,
			logSeconds(v.Last-v.First) - 0.5,
			// How far that exceeds what the crowd's habits would give a session of this size, and what is usual in this log.
			clamp(vec.Log(float32(v.Count))-expected, -3, 9)/3 - 1,
			clamp(expected, -8, 6)/3 + 0.5,
			atMost(w.usualCount, 4) - 1.4,
			// When it came up.
			atMost(ln(1+int(at.rank)), 7)/2 - 1.6,
			logSeconds(v.First-s.first) - 1.2,
			logSeconds(s.last-v.Last) - 1.2,
			size,
			s.sizes[sharedSize],
			// What came with it.
			atMost(ln(int(at.burst)), 6)/2 - 0.9,
			atMost(ln(1+int(at.followed)), 6)/2 - 0.5,
			logSeconds(uint32(at.pause))*1.5 - 0.6,
			atMost(ln(5+int(at.burstRarity)), 8)/2 - 1.6,
			1,
		}
	}
}

func logSeconds(seconds uint32) float32 { return ln(1+min(seconds, secondsPerDay)) / 5 }
