//go:build cuda && linux

package cuda

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/telltale-privacy/telltale/internal/hint"
)

// A driver is NVIDIA's driver library, with a context on its first GPU.
type driver struct {
	functions map[string]uintptr
	context   uintptr
}

// An address is a place in the GPU's memory.
type address uintptr

func (a address) plus(bytes int) address { return a + address(bytes) }

func loadDriver(path string) (*driver, error) {
	library, err := purego.Dlopen(path, purego.RTLD_NOW)
	if err != nil {
		return nil, fmt.Errorf("NVIDIA's driver is missing: %w", err)
	}
	d := &driver{functions: map[string]uintptr{}}
	for _, name := range []string{
		"cuInit", "cuGetErrorString", "cuDeviceGet", "cuDeviceGetName", "cuDeviceGetAttribute",
		"cuDevicePrimaryCtxRetain", "cuCtxSetCurrent", "cuModuleLoadData", "cuModuleGetFunction",
		"cuMemGetInfo_v2", "cuMemAlloc_v2", "cuMemFree_v2", "cuMemAllocHost_v2", "cuMemFreeHost",
		"cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2", "cuMemsetD8Async",
		"cuStreamCreate", "cuStreamDestroy_v2", "cuStreamSynchronize", "cuLaunchKernel",
		"cuEventCreate", "cuEventDestroy_v2", "cuEventRecord", "cuStreamWaitEvent",
	} {
		if d.functions[name], err = purego.Dlsym(library, name); err != nil {
			return nil, fmt.Errorf("NVIDIA's driver is too old: %w", err)
		}
	}
	return d, nil
}

// A caller makes calls to the driver from one goroutine. After a call has failed it makes no more,
// so that a long run of them needs one check, at its end.
type caller struct {
	*driver
	err error
}

// do runs work on a thread that has the driver's context, and returns its first failure.
func (c *caller) do(work func()) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	c.err = nil
	c.call("cuCtxSetCurrent", c.context)
	work()
	return c.err
}

// call keeps what its arguments point to alive and in place, provided that they are turned from
// pointers into numbers in the call itself.
//
//go:uintptrescapes
func (c *caller) call(name string, args ...uintptr) {
	if c.err != nil {
		return
	}
	if status, _, _ := purego.SyscallN(c.functions[name], args...); uint32(status) != 0 {
		var text *byte
		_, _, _ = purego.SyscallN(c.functions["cuGetErrorString"], status, uintptr(unsafe.Pointer(&text)))
		reported := fmt.Errorf("the GPU's driver reports %q (%s, status %d)", unix.BytePtrToString(text), name, uint32(status))
		c.err = hint.Wrap(reported, hint.UseProcessor{})
	}
}

func (c *caller) freeMemory() int {
	var free, total int
	c.call("cuMemGetInfo_v2", uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free
}

// A buffer is memory that grows on demand: the GPU's, or the host's, pinned for fast copies.
type buffer[T address | *byte] struct {
	start T
	size  int
}

// reserve makes room for size bytes, and loses what the buffer held if it has to grow.
func (b *buffer[T]) reserve(c *caller, size int) {
	if size <= b.size {
		return
	}
	b.free(c)
	allocate, _ := b.functions()
	size += size / 8 // the next batch may well be a little larger
	if c.call(allocate, uintptr(unsafe.Pointer(&b.start)), uintptr(size)); c.err == nil {
		b.size = size
	}
}

func (b *buffer[T]) free(c *caller) {
	if _, free := b.functions(); b.size > 0 {
		c.call(free, *(*uintptr)(unsafe.Pointer(&b.start)))
	}
	*b = buffer[T]{}
}

func (b *buffer[T]) functions() (allocate, free string) {
	if _, onHost := any(b.start).(*byte); onHost {
		return "cuMemAllocHost_v2", "cuMemFreeHost"
	}
	return "cuMemAlloc_v2", "cuMemFree_v2"
}

// bytesOf returns the memory of a slice of plain values.
func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}
