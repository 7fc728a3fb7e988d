package hostlog

import (
	"context"
	"errors"
	"iter"
	"slices"
)

// A Recording is a log that was read once, and can be gone through any number of times without being held in memory.
type Recording struct {
	Users, Hosts []string // as in a Log
	Len          int      // the number of requests
	// Columns names the further columns that were asked for, and Extras holds each distinct row of their values.
	Columns []string
	Extras  [][]string
	// Batches yields all requests, always in the same order. Several goroutines may range at once.
	Batches func(ctx context.Context) iter.Seq2[Batch, error]
	// Close frees the space that the requests take.
	Close func()
}

// A Batch is a run of requests. The caller may change it, but not keep it once the next one is yielded.
type Batch struct {
	Requests []Request
	Extras   []uint32 // for each request, a row of Recording.Extras; nil if no column was asked for
}

// Record reads a source once, with the values of the named columns. Only files have further columns.
func Record(ctx context.Context, source Source, columns ...string) (*Recording, error) {
	if files, ok := source.(interface {
		Record(ctx context.Context, columns ...string) (*Recording, error)
	}); ok {
		return files.Record(ctx, columns...)
	}
	log, err := source.Log(ctx)
	if err != nil {
		return nil, err
	} else if len(columns) > 0 {
		return nil, errors.New("this log holds only times, users and hosts, and no further column")
	}
	return &Recording{Users: log.Users, Hosts: log.Hosts, Len: len(log.Requests), Batches: log.batches, Close: func() {}}, nil
}

func (l *Log) batches(ctx context.Context) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		var batch Batch
		for run := range slices.Chunk(l.Requests, 1<<16) {
			batch.Requests = append(batch.Requests[:0], run...)
			if err := ctx.Err(); !yield(batch, err) || err != nil {
				return
			}
		}
	}
}

// Sessions cuts the recording into sessions.
func (r *Recording) Sessions(ctx context.Context, cut Cut) (*Sessions, error) {
	if err := cut.Validate(); err != nil {
		return nil, err
	}
	counter := NewCounter(cut)
	for batch, err := range r.Batches(ctx) {
		if err != nil {
			return nil, err
		}
		counter.Add(batch.Requests)
	}
	return counter.Sessions(r.Users, r.Hosts), nil
}
