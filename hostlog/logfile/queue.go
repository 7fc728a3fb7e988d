package logfile

import (
	"context"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/scanning"
)

// A queue gathers requests and has another goroutine visit them, so that counting overlaps with reading.
// Long runs keep a counter's memory in one core's cache.
type queue struct {
	ctx         context.Context
	extras      *extras
	gathered    scanning.Batch
	full, empty chan scanning.Batch
	done        chan struct{} // closed once there are no more visits
	err         error         // of the last visit
}

const queueRun, queueSpares = 1 << 17, 2

func startQueue(ctx context.Context, x *extras, visit func(scanning.Batch) error) *queue {
	q := &queue{
		ctx: ctx, extras: x, done: make(chan struct{}),
		full: make(chan scanning.Batch, queueSpares+1), empty: make(chan scanning.Batch, queueSpares+1),
	}
	for range queueSpares {
		q.empty <- scanning.Batch{}
	}
	go func() {
		defer close(q.done)
		for run := range q.full {
			if q.err = visit(run); q.err != nil {
				return
			}
			q.empty <- scanning.Batch{Requests: run.Requests[:0], Extras: run.Extras[:0]}
		}
	}()
	return q
}

func (q *queue) add(requests []hostlog.Request, extras []uint32) error {
	q.gathered.Requests, q.gathered.Extras = append(q.gathered.Requests, requests...), append(q.gathered.Extras, extras...)
	if len(q.gathered.Requests) < queueRun {
		return nil
	}
	q.send()
	select {
	case q.gathered = <-q.empty:
		return q.ctx.Err()
	case <-q.done:
		return q.err
	}
}

func (q *queue) send() {
	if q.gathered.Values = q.extras.values; len(q.gathered.Requests) > 0 {
		q.full <- q.gathered
	}
	q.gathered = scanning.Batch{}
}

// finish waits for the visits, after one more for the last requests if the reading was complete. It returns their error.
func (q *queue) finish(complete bool) error {
	if complete {
		q.send()
	}
	close(q.full)
	<-q.done
	return q.err
}
