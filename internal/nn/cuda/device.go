//go:build cuda && linux

package cuda

import (
	_ "embed"
	"fmt"
	"regexp"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/telltale-privacy/telltale/internal/nn"
)

//go:embed kernels/kernels.ptx
var ptx string

// Open returns the first GPU that the driver shows, or an error that says what is missing.
func Open() (nn.Device, error) { return openOnce() }

var openOnce = sync.OnceValues(func() (nn.Device, error) { return open("libcuda.so.1") })

type device struct {
	*driver
	name    string
	kernels map[string]uintptr
	// mostRoom limits the memory that one engine takes for its batches.
	mostRoom int
}

// leastFree is enough memory for the weights of a few engines, and for batches that are not tiny.
const leastFree = 256 << 20

func open(library string) (nn.Device, error) {
	driver, err := loadDriver(library)
	if err != nil {
		return nil, err
	}
	d := &device{driver: driver, kernels: map[string]uintptr{}, mostRoom: 2 << 30} // which keeps indexes within 32 bits
	c := caller{driver: driver}

	const majorAttribute, neededMajor = 75, 8 // bfloat16 came with compute capability 8.0
	var gpu, major int32
	var name [256]byte
	c.call("cuInit", 0)
	c.call("cuDeviceGet", uintptr(unsafe.Pointer(&gpu)), 0)
	c.call("cuDeviceGetName", uintptr(unsafe.Pointer(&name)), uintptr(len(name)), uintptr(gpu))
	c.call("cuDeviceGetAttribute", uintptr(unsafe.Pointer(&major)), majorAttribute, uintptr(gpu))
	if c.err != nil {
		return nil, c.err
	}
	d.name = unix.ByteSliceToString(name[:])
	if major < neededMajor {
		return nil, fmt.Errorf("the %s is too old: it takes compute capability %d.0 or later", d.name, neededMajor)
	}
	if c.call("cuDevicePrimaryCtxRetain", uintptr(unsafe.Pointer(&d.context)), uintptr(gpu)); c.err != nil {
		return nil, c.err
	}
	var free int
	if err := c.do(func() { d.loadKernels(&c); free = c.freeMemory() }); err != nil {
		return nil, err
	}
	if free < leastFree {
		return nil, fmt.Errorf("the %s has only %d MiB free, and it takes %d", d.name, free>>20, leastFree>>20)
	}
	return d, nil
}

func (d *device) loadKernels(c *caller) {
	var module, kernel uintptr
	c.call("cuModuleLoadData", uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(cString(ptx))))
	for _, entry := range regexp.MustCompile(`\.entry (\w+)`).FindAllStringSubmatch(ptx, -1) {
		c.call("cuModuleGetFunction", uintptr(unsafe.Pointer(&kernel)), module, uintptr(unsafe.Pointer(cString(entry[1]))))
		d.kernels[entry[1]] = kernel
	}
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func (d *device) Name() string { return "cuda (" + d.name + ")" }
