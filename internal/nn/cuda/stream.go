//go:build cuda && linux

package cuda

import (
	"math"
	"unsafe"
)

// A stream is a queue of work for the GPU. Different streams overlap.
type stream struct {
	caller
	handle, event uintptr
	kernels       map[string]uintptr

	// The driver takes a pointer to each argument of a kernel, and reads as many bytes as it needs.
	args     [16]uint64
	pointers [16]*uint64
}

func (s *stream) open() {
	const nonBlocking, untimed = 1, 2
	s.call("cuStreamCreate", uintptr(unsafe.Pointer(&s.handle)), nonBlocking)
	s.call("cuEventCreate", uintptr(unsafe.Pointer(&s.event)), untimed)
}

func (s *stream) close() {
	s.call("cuStreamDestroy_v2", s.handle)
	s.call("cuEventDestroy_v2", s.event)
	s.handle = 0
}

// aside sends the work that queue adds to another stream, where it follows all that s holds so far
// and overlaps what s gets later.
func (s *stream) aside(other *stream, queue func()) {
	own := s.handle
	s.order(own, other.handle)
	s.handle = other.handle
	queue()
	s.handle = own
}

// order holds back one stream's later work until another's work so far is done.
func (s *stream) order(first, then uintptr) {
	s.call("cuEventRecord", s.event, first)
	s.call("cuStreamWaitEvent", then, s.event, 0)
}

func (s *stream) wait() { s.call("cuStreamSynchronize", s.handle) }

// upload may read pinned memory until the next wait. It has read any other memory when it returns.
func (s *stream) upload(dst address, src []byte) {
	s.call("cuMemcpyHtoDAsync_v2", uintptr(dst), uintptr(unsafe.Pointer(&src[0])), uintptr(len(src)), s.handle)
}

func (s *stream) download(dst []byte, src address) {
	s.call("cuMemcpyDtoHAsync_v2", uintptr(unsafe.Pointer(&dst[0])), uintptr(src), uintptr(len(dst)), s.handle)
	s.wait()
}

func (s *stream) zero(dst address, bytes int) {
	s.call("cuMemsetD8Async", uintptr(dst), 0, uintptr(bytes), s.handle)
}

// A grid is the blocks that a kernel runs in, and the threads in each.
type grid struct{ x, y, threads int }

// These repeat the kernels' constants.
const (
	threads     = 256
	tileRows    = 256
	tileThreads = 128
	tileWidth   = 32
	octet       = 8
)

// blocks returns a grid of the usual blocks.
func blocks(x, y int) grid { return grid{x, y, threads} }

// parts returns how many parts of a size it takes to cover n.
func parts(n, size int) int { return (n + size - 1) / size }

func (s *stream) launch(kernel string, g grid, args ...any) {
	for i, arg := range args {
		s.args[i], s.pointers[i] = argumentBits(arg), &s.args[i]
	}
	s.call("cuLaunchKernel", s.kernels[kernel], uintptr(g.x), uintptr(g.y), 1, uintptr(g.threads), 1, 1,
		0, s.handle, uintptr(unsafe.Pointer(&s.pointers)), 0)
}

func argumentBits(arg any) uint64 {
	switch arg := arg.(type) {
	case nil:
		return 0
	case address:
		return uint64(arg)
	case int:
		return uint64(arg)
	case uint64:
		return arg
	case float32:
		return uint64(math.Float32bits(arg))
	case bool:
		if arg {
			return 1
		}
		return 0
	}
	panic("cuda: a kernel's argument has an unknown type")
}
