package remedy

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/lot"
)

// A queue lists the hosts that one user asked for in one period, in the order in which Remedy.MaxHosts keeps them.
type queue []queued

type queued struct{ host, requests uint32 }

type userPeriod struct {
	user   uint32
	period int64
}

// A draw is all that the order of queues depends on, besides the log.
type draw struct {
	length time.Duration
	zone   *time.Location
	seed   uint64
}

// queuesFor returns the queues of the whole log. It keeps the latest ones, since a search asks for them many times.
func (t *hostTable) queuesFor(cut hostlog.Cut, seed uint64) map[userPeriod]queue {
	t.drawing.Lock()
	defer t.drawing.Unlock()
	if d := (draw{cut.Length, cut.Zone, seed}); t.queues == nil || d != t.drawn {
		t.queues, t.drawn = t.drawQueues(d), d
	}
	return t.queues
}

// drawQueues draws hosts without replacement (Efraimidis and Spirakis, 2006), each weighted by its requests to the
// power of 3/4. A lower power keeps fewer requests at the same risk, and a higher one fewer different hosts.
func (t *hostTable) drawQueues(d draw) map[userPeriod]queue {
	counter := hostlog.NewCounter(hostlog.Cut{Length: d.length, Zone: d.zone})
	var batch []hostlog.Request
	for requests := range slices.Chunk(t.log.Requests, 1<<12) {
		batch = append(batch[:0], requests...)
		for i, r := range batch {
			batch[i].Host = t.numbers[r.Host]
		}
		counter.Add(batch)
	}
	queues, marks, turns := map[userPeriod]queue{}, t.marks(), make([]float64, len(t.names))
	whole := t.lotOfAll(d.seed, forQueues)
	for period := range counter.Sessions(t.log.Users, t.names).Periods { // those in memory never fail
		for _, s := range period.Sessions {
			own, q := whole.For(uint64(s.User)).For(uint64(period.Index)), make(queue, len(s.Visits))
			for i, v := range s.Visits {
				q[i] = queued{v.Host, v.Count}
				turns[v.Host] = -math.Log(own.For(uint64(marks[v.Host])).Share()) / math.Pow(float64(v.Count), 0.75)
			}
			slices.SortFunc(q, func(a, b queued) int {
				return cmp.Or(cmp.Compare(turns[a.host], turns[b.host]), cmp.Compare(a.host, b.host))
			})
			queues[userPeriod{s.User, period.Index}] = q
		}
	}
	return queues
}

// ration appends to kept the first n hosts of q that have requests remaining.
func (q queue) ration(kept queue, n int, remaining []int) queue {
	for _, next := range q {
		if remaining[next.host] > 0 {
			if kept, n = append(kept, next), n-1; n == 0 {
				break
			}
		}
	}
	return kept
}

// A rationer says which requests Remedy.MaxHosts keeps.
type rationer struct {
	queues    map[userPeriod]queue
	most      int
	remaining []int
	rations   map[userPeriod][]uint32 // the hosts, sorted
}

func (r *rationer) keeps(host uint32, of userPeriod) bool {
	hosts, ok := r.rations[of]
	if !ok {
		for _, kept := range r.queues[of].ration(nil, r.most, r.remaining) {
			hosts = append(hosts, kept.host)
		}
		slices.Sort(hosts)
		r.rations[of] = hosts
	}
	_, ok = slices.BinarySearch(hosts, host)
	return ok
}

// The purposes of lots, which must not follow from each other.
const (
	forSamples = iota
	forSplits
	forQueues
)

// lotOfAll returns a lot that depends on every request of the log.
func (t *hostTable) lotOfAll(seed, purpose uint64) lot.Lot {
	return sum(t.marks()).For(seed).For(purpose)
}
