// Package pack keeps traces in half of the memory, or a seventh where their cells come in bursts.
//
// A packed trace has nil Directions and Times until [trace.Trace.Unpack] is called. So packing is internal, and a
// public function returns packed traces only if it was given some, or a [Request].
package pack

import (
	"context"
	"slices"

	"github.com/telltale-privacy/telltale/internal/pack/cells"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/trace"
)

// A Request asks a public function for packed traces. Other modules can give only nil.
type Request interface{ request() }

type request struct{}

func (request) request() {}

// Wanted is the one request.
var Wanted Request = request{}

// Trace returns t packed. The result shares neither its directions nor its times.
func Trace(t trace.Trace) trace.Trace {
	if len(t.Directions) > 0 {
		cells.Fill(&t, cells.Pack(t.Directions, t.Times))
		t.Directions, t.Times = nil, nil
	}
	return t
}

// Is reports whether t is packed.
func Is(t trace.Trace) bool { return t.Directions == nil && t.Len() > 0 }

// UnpackAll unpacks the traces on all cores, and leaves its argument as it is.
func UnpackAll(traces []trace.Trace) []trace.Trace {
	if !slices.ContainsFunc(traces, Is) {
		return traces
	}
	unpacked := make([]trace.Trace, len(traces))
	_ = parallel.Chunks(context.Background(), len(traces), 64, func(from, to int) { // it fails only with its context
		for i := from; i < to; i++ {
			unpacked[i] = traces[i].Unpack()
		}
	})
	return unpacked
}
