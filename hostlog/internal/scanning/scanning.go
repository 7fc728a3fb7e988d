// Package scanning goes through the requests of a log without holding them.
package scanning

import (
	"context"
	"errors"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
)

// Names lists what the numbers in a scan's requests stand for.
type Names struct {
	Users, Hosts []string // the users in any order
}

// A Batch is a run of requests. It is valid until the visit returns, and must not be changed.
type Batch struct {
	Requests []hostlog.Request
	// Extras holds, for each request, its row of Values. It is nil if no further column was asked for.
	Extras []uint32
	// Values holds each distinct row of the further columns so far. It only grows, and may be kept.
	Values [][]string
}

// Scan passes all requests of a source to visit, one batch at a time, without holding them. It stops at the first
// error of visit, and returns it. Hosts have the numbers that Sessions gives them. Only files have further columns.
//
// Another scan of the same files gives the same batches, even if lines were appended since. It fails if the files
// have changed in another way, or are standard input or a pipe.
func Scan(ctx context.Context, source hostlog.Source, columns []string, visit func(Batch) error) (Names, error) {
	if files, ok := source.(interface {
		Scan(ctx context.Context, columns []string, visit func(Batch) error) (Names, error)
	}); ok {
		return files.Scan(ctx, columns, visit)
	}
	log, err := source.Log(ctx)
	if err != nil {
		return Names{}, err
	} else if len(columns) > 0 {
		return Names{}, errors.New("this log holds only times, users and hosts, and no further column")
	}
	for run := range slices.Chunk(log.Requests, 1<<16) {
		if err := ctx.Err(); err != nil {
			return Names{}, err
		} else if err := visit(Batch{Requests: run}); err != nil {
			return Names{}, err
		}
	}
	return Names{slices.Clone(log.Users), log.Hosts}, nil
}
