//go:build cuda && linux

package cuda

import (
	"unsafe"

	"github.com/telltale-privacy/telltale/internal/nn"
)

const (
	valueBytes  = 2 // bfloat16
	vectorBytes = nn.VectorSize * paramBytes
)

// A piece is as many inputs of a call as fit in the GPU's memory at once.
type piece struct {
	inputs   [][]int8
	first    int // where they begin among the call's inputs
	training bool
	seed     uint64
}

// split cuts inputs into pieces whose activations take about the given room.
func split(inputs [][]int8, room int) []piece {
	// What all stages take for each value of an input, and for its spare rows.
	const perValue, perInput = 275, 60_000
	var pieces []piece
	first, bytes := 0, 0
	for i, input := range inputs {
		bytes += perValue*len(input) + perInput
		if bytes >= room || i == len(inputs)-1 {
			pieces = append(pieces, piece{inputs: inputs[first : i+1], first: first})
			first, bytes = i+1, 0
		}
	}
	return pieces
}

// A lane takes one piece at a time through the network. Its pack begins with the all-zero input.
type lane struct {
	*engine
	stream
	piece
	pack nn.Pack

	staging buffer[*byte]
	arena   buffer[address]
	// These lie in the arena. The spans and the first stage come first, and arrive in one copy.
	spans     [nn.Blocks + 1]address
	values    [nn.Stages]address
	tags      [nn.Blocks]address
	vectors   address
	gradients [nn.Stages]address
}

func (l *lane) release() {
	l.staging.free(&l.caller)
	l.arena.free(&l.caller)
	l.close()
}

func (l *lane) count() int { return len(l.inputs) + 1 }

func (l *lane) size(stage nn.Stage) int { return l.pack.Rows(stage.Block()) * stage.Channels() }

// layOut places everything after start, and returns the end.
func (l *lane) layOut(start address) address {
	take := func(bytes int) address {
		const alignment = 256
		at := start
		start = start.plus(parts(bytes, alignment) * alignment)
		return at
	}
	for block, spans := range l.pack.Spans {
		l.spans[block] = take(len(bytesOf(spans)))
	}
	l.values[0] = take(l.size(0))
	for stage := nn.Stage(1); stage < nn.Stages; stage++ {
		l.values[stage] = take(l.size(stage) * valueBytes)
	}
	l.vectors, l.tags = take(l.count()*vectorBytes), [nn.Blocks]address{}
	if l.training {
		for block := range l.tags {
			l.tags[block] = take(l.size(nn.Input(block+1)) / 2) // four bits each
		}
		for stage := nn.Stage(1); stage < nn.Stages; stage++ {
			l.gradients[stage] = take(l.size(stage) * valueBytes)
		}
	}
	return start
}

// send packs a piece and copies it to the GPU. The last piece must have arrived.
func (l *lane) send(p piece) {
	l.piece = p
	l.pack.Reset()
	l.pack.Add(nn.InputSize)
	for _, input := range p.inputs {
		l.pack.Add(len(input))
	}
	l.arena.reserve(&l.caller, int(l.layOut(0)))
	l.layOut(l.arena.start)

	offset := func(a address) int { return int(a - l.arena.start) }
	if l.staging.reserve(&l.caller, max(offset(l.values[1]), l.count()*vectorBytes)); l.err != nil {
		return
	}
	staged := unsafe.Slice(l.staging.start, offset(l.values[1]))
	for block, spans := range l.pack.Spans {
		copy(staged[offset(l.spans[block]):], bytesOf(spans))
	}
	values, end := staged[offset(l.values[0]):], 0
	for i, span := range l.pack.Spans[0][1:] {
		clear(values[end:span.Start])
		end = int(span.Start) + copy(values[span.Start:], bytesOf(p.inputs[i]))
	}
	clear(values[end:])
	l.upload(l.arena.start, staged)
}

// ownVectors returns the piece's part of a call's vectors.
func (l *lane) ownVectors(all []float32) []byte {
	return bytesOf(all[l.first*nn.VectorSize:][:len(l.inputs)*nn.VectorSize])
}

func (l *lane) fetchVectors(vectors []float32) {
	if l.err != nil {
		return
	}
	own := l.ownVectors(vectors)
	staged := unsafe.Slice(l.staging.start, len(own))
	l.download(staged, l.vectors.plus(vectorBytes))
	copy(own, staged)
}
