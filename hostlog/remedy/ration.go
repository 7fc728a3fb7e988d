package remedy

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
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
	for period, err := range counter.Sessions(t.log.Users, t.names).Periods {
		if err != nil {
			panic(err) // those in memory never fail
		}
		for _, s := range period.Sessions {
			own, q := whole.Mix(uint64(s.User)).Mix(uint64(period.Index)), make(queue, len(s.Visits))
			for i, v := range s.Visits {
				q[i] = queued{v.Host, v.Count}
				turns[v.Host] = -math.Log(own.Mix(uint64(marks[v.Host])).Float64()) / math.Pow(float64(v.Count), 0.75)
			}
			slices.SortFunc(q, func(a, b queued) int {
				return cmp.Or(cmp.Compare(turns[a.host], turns[b.host]), cmp.Compare(a.host, b.host))
			})
			queues[userPeriod{s.User, period.Index}] = q
		}
	}
	return queues
}

// first yields the first n hosts of q that have requests remaining.
func (q queue) first(n int, remaining []int) iter.Seq[queued] {
	return func(yield func(queued) bool) {
		left := n
		for _, next := range q {
			if remaining[next.host] > 0 {
				if left--; !yield(next) || left == 0 {
					return
				}
			}
		}
	}
}

// A rationer says which requests Remedy.MaxHosts keeps.
type rationer struct {
	queues    map[userPeriod]queue
	most      int
	remaining []int
	latest    []ration // by user, who in most logs stays in a period for long
	all       map[userPeriod][]uint32
}

// A ration is the hosts that a user keeps in a period, sorted.
type ration struct {
	period int64
	hosts  []uint32
}

func (t *hostTable) rationer(most int, remaining []int, cut hostlog.Cut, seed uint64) *rationer {
	return &rationer{t.queuesFor(cut, seed), most, remaining, make([]ration, len(t.log.Users)), map[userPeriod][]uint32{}}
}

func (r *rationer) keeps(host uint32, of userPeriod) bool {
	own := &r.latest[of.user]
	if own.hosts == nil || own.period != of.period {
		if r.all[of] == nil {
			var hosts []uint32
			for kept := range r.queues[of].first(r.most, r.remaining) {
				hosts = append(hosts, kept.host)
			}
			slices.Sort(hosts)
			r.all[of] = hosts
		}
		*own = ration{of.period, r.all[of]}
	}
	_, found := slices.BinarySearch(own.hosts, host)
	return found
}
