// Package extractor turns traces into vectors, so that visits to one site lie close together by
// cosine distance. It uses the network of Triplet Fingerprinting (Sirinam et al., CCS 2019).
//
// Start with [Builtin], [ReadFile] or [Train] to get a [Model], open it with [Model.Open], and
// call [Extractor.Embed].
package extractor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/vec"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/view"
)

// Options say how to run a model. The zero value picks the strongest view and the fastest device.
type Options struct {
	// View defaults to Both if the model has both views and the traces have times. It must be set if only some have.
	View   View
	Device Device
}

// An Extractor is a model loaded on a device. It is not safe for concurrent use.
type Extractor struct {
	model    *Model
	view     View
	device   device
	networks []view.Network // one for each part of view
	engines  []nn.Engine    // one for each network
}

// Open loads the model for embedding the given traces, which settle the defaults of the options.
// Nil stands for a long stream of traces that have times.
func (m *Model) Open(options Options, traces []trace.Trace) (*Extractor, error) {
	settled, err := options.View.settle(m.View(), traces)
	if err != nil {
		return nil, err
	}
	embeddings := len(traces) * len(settled.parts())
	if traces == nil {
		embeddings = math.MaxInt
	}
	device, err := options.Device.open(embeddings)
	if err != nil {
		return nil, err
	}
	e := &Extractor{model: m, view: settled, device: device}
	for _, part := range settled.parts() {
		e.networks = append(e.networks, view.Network{View: m.sees(part), Params: m.networks[part], Device: device})
		engine, err := device.Load(m.sees(part).Coding(), nn.State{Params: m.networks[part]})
		if err != nil {
			return nil, errors.Join(err, e.Close())
		}
		e.engines = append(e.engines, engine)
	}
	return e, nil
}

// Model returns the model that the extractor runs.
func (e *Extractor) Model() *Model { return e.model }

// Networks returns the networks in use, for Telltale's own attacks to fine-tune copies of.
func (e *Extractor) Networks() []view.Network { return e.networks }

// View returns the view in use, which is never the zero value.
func (e *Extractor) View() View { return e.view }

// Options returns the options with their defaults settled, to run other models in the same way.
func (e *Extractor) Options() Options { return Options{View: e.view, Device: e.device.kind} }

// Device names the hardware that does the arithmetic, such as "cpu (avx2)".
func (e *Extractor) Device() string { return e.device.Name() }

// Size returns the length of a vector: 64 for each view in use.
func (e *Extractor) Size() int { return len(e.engines) * nn.VectorSize }

// Close frees what the extractor holds on its device.
func (e *Extractor) Close() error {
	var err error
	for _, engine := range e.engines {
		err = cmp.Or(err, engine.Close())
	}
	e.engines = nil
	return err
}

// Embed returns a vector for each trace, which depends on that trace alone. With one view it is
// the network's output. With both it is the two outputs end to end, each scaled to length 1.
// Progress may be nil.
func (e *Extractor) Embed(ctx context.Context, traces []trace.Trace, progress func(done, total int)) ([][]float32, error) {
	if e.view != Direction && !allTimed(traces) {
		return nil, errNoTimes
	}
	size := e.Size()
	flat := make([]float32, len(traces)*size)
	done := 0
	for chunk := range slices.Chunk(traces, e.device.chunk) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := e.embedChunk(ctx, chunk, flat[done*size:][:len(chunk)*size]); err != nil {
			return nil, fmt.Errorf("embedding on %s: %w", e.Device(), err)
		}
		if done += len(chunk); progress != nil {
			progress(done, len(traces))
		}
	}
	return slices.AppendSeq(make([][]float32, 0, len(traces)), slices.Chunk(flat, size)), nil
}

func (e *Extractor) embedChunk(ctx context.Context, traces []trace.Trace, vectors []float32) error {
	if e.view != Both {
		return e.engines[0].Embed(e.networks[0].Inputs(traces), vectors)
	}
	directions := make([]float32, len(vectors)/2)
	timings := make([]float32, len(vectors)/2)
	// The device works on directions while the processor counts cells into slots.
	var group errgroup.Group
	group.Go(func() error { return e.engines[0].Embed(e.networks[0].Inputs(traces), directions) })
	slots := e.networks[1].Inputs(traces)
	if err := group.Wait(); err != nil {
		return err
	}
	if err := e.engines[1].Embed(slots, timings); err != nil {
		return err
	}
	const size = nn.VectorSize
	return parallel.Chunks(ctx, len(traces), 256, func(from, to int) {
		for i := from; i < to; i++ {
			vec.Normalize(vectors[2*i*size:], directions[i*size:][:size])
			vec.Normalize(vectors[(2*i+1)*size:], timings[i*size:][:size])
		}
	})
}
