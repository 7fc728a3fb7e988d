package monitor

import (
	"sync/atomic"

	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

const (
	// queueBytes holds 4,000 full traces or half a million short ones: ten minutes of the paper's relay at the least.
	queueBytes   = 192 << 20
	bytesPerCell = 9 // a direction and a time
	bytesPerItem = 256
)

// A queue lies between the sockets and the scoring. It is bounded by the memory that its visits take.
type queue struct {
	visits chan *fingerprint.Visit
	free   atomic.Int64
}

func newQueue(bytes int) *queue {
	q := &queue{visits: make(chan *fingerprint.Visit, bytes/bytesPerItem)}
	q.free.Store(int64(bytes))
	return q
}

func size(v *fingerprint.Visit) int64 { return int64(bytesPerItem + bytesPerCell*cap(v.Times)) }

func (q *queue) full() bool { return q.free.Load() <= 0 }

func (q *queue) len() int { return len(q.visits) }

// offer never waits. A queue that is not full takes a visit of any size, so drops do not favor short traces.
func (q *queue) offer(v fingerprint.Visit) bool {
	if q.full() {
		return false
	}
	select {
	case q.visits <- &v:
		q.free.Add(-size(&v))
		return true
	default:
		return false
	}
}

// close must come after the last offer.
func (q *queue) close() { close(q.visits) }

// all yields the visits as they come, until the queue is closed and empty.
func (q *queue) all(yield func(fingerprint.Visit) bool) {
	for v := range q.visits {
		q.free.Add(size(v))
		if !yield(*v) {
			return
		}
	}
}
