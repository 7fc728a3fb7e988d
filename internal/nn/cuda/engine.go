//go:build cuda && linux

package cuda

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/telltale-privacy/telltale/internal/nn"
)

const (
	// laneCount is how many pieces are embedded at a time, so that the host packs some
	// while others travel and the GPU works on the rest.
	laneCount  = 4
	paramBytes = 4 // float32
)

type engine struct {
	coding         nn.Coding
	room, mostRoom int
	lanes          [laneCount]lane

	memory                               buffer[address]
	params, velocity, variance, gradient address
	// arranged holds each convolution's weights for the tensor cores, where its parameters lie in params.
	arranged address
	shares   address

	batch []piece // of the last Forward
}

func (d *device) Load(coding nn.Coding, state nn.State) (nn.Engine, error) {
	e := &engine{coding: coding, mostRoom: d.mostRoom}
	for i := range e.lanes {
		e.lanes[i] = lane{engine: e, stream: stream{caller: caller{driver: d.driver}, kernels: d.kernels}}
		if err := e.lanes[i].do(e.lanes[i].open); err != nil {
			return nil, errors.Join(err, e.Close())
		}
	}
	err := e.main(func(l *lane) {
		size := nn.ParamCount * paramBytes
		e.memory.reserve(&l.caller, 5*size+sharesBytes)
		for i, a := range []*address{&e.params, &e.velocity, &e.variance, &e.gradient, &e.arranged, &e.shares} {
			*a = e.memory.start.plus(i * size)
		}
		l.zero(e.memory.start, e.memory.size)
		for dst, values := range e.stateParts(&state) {
			if *values != nil {
				l.upload(dst, bytesOf(*values))
			}
		}
		l.arrange()
	})
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// main runs work on the first lane, which does all but embedding.
func (e *engine) main(work func(*lane)) error {
	l := &e.lanes[0]
	return l.do(func() { work(l) })
}

// claimRoom settles the memory for batches at the first of them. Each engine takes a share of what
// the earlier ones left, so that several models fit side by side.
func (l *lane) claimRoom() {
	if l.room == 0 {
		l.room = min(l.freeMemory()/4, l.mostRoom)
	}
}

func (e *engine) stateParts(state *nn.State) map[address]*[]float32 {
	return map[address]*[]float32{e.params: &state.Params, e.velocity: &state.Velocity, e.variance: &state.Variance}
}

func (e *engine) Embed(inputs [][]int8, vectors []float32) error {
	// The other lanes must not start before the last update has ended.
	if err := e.main(func(l *lane) { l.claimRoom(); l.wait() }); err != nil {
		return err
	}
	pieces := split(inputs, e.room/laneCount)
	var next atomic.Int64
	var group sync.WaitGroup
	var errs [laneCount]error
	for i := range min(laneCount, len(pieces)) {
		l := &e.lanes[i]
		group.Go(func() {
			errs[i] = l.do(func() {
				for n := int(next.Add(1)); n <= len(pieces) && l.err == nil; n = int(next.Add(1)) {
					l.forward(pieces[n-1])
					l.fetchVectors(vectors)
				}
			})
		})
	}
	group.Wait()
	return cmp.Or(errs[:]...)
}

func (e *engine) Forward(inputs [][]int8, seed uint64, vectors []float32) error {
	return e.main(func(l *lane) {
		l.claimRoom()
		e.batch = split(inputs, e.room/2) // gradients take the other half
		for i := range e.batch {
			e.batch[i].training, e.batch[i].seed = true, seed
			l.forward(e.batch[i])
			l.fetchVectors(vectors)
		}
	})
}

func (e *engine) Backward(vectorGradients []float32) error {
	return e.main(func(l *lane) {
		l.zero(e.gradient, nn.ParamCount*paramBytes)
		for _, p := range e.batch {
			// A batch that did not fit in one piece goes forward a second time.
			if !l.training || l.first != p.first {
				l.forward(p)
				l.wait()
			}
			l.backward(vectorGradients)
		}
	})
}

func (e *engine) Update(step nn.Step) error {
	fixVelocity, fixDeviation := step.Corrections()
	return e.main(func(l *lane) {
		l.launch("update", blocks(parts(nn.ParamCount, threads), 1),
			e.params, e.velocity, e.variance, e.gradient, nn.ParamCount, step.Optimizer == nn.AdamW,
			step.Rate, step.Momentum, step.WeightDecay, fixVelocity, fixDeviation,
			float32(nn.VarianceDecay), float32(1-nn.VarianceDecay), float32(nn.Epsilon))
		l.arrange()
	})
}

func (e *engine) Gradient() ([]float32, error) {
	gradient := make([]float32, nn.ParamCount)
	return gradient, e.main(func(l *lane) { l.download(bytesOf(gradient), e.gradient) })
}

func (e *engine) State() (state nn.State, err error) {
	err = e.main(func(l *lane) {
		for src, values := range e.stateParts(&state) {
			*values = make([]float32, nn.ParamCount)
			l.download(bytesOf(*values), src)
		}
	})
	return state, err
}

func (e *engine) Close() error {
	err := e.main(func(l *lane) { e.memory.free(&l.caller) })
	for i := range e.lanes {
		if l := &e.lanes[i]; l.handle != 0 {
			err = cmp.Or(err, l.do(l.release))
		}
	}
	return err
}
