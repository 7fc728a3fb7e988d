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
	// room is the memory that one engine may take for its batches.
	room int
}

func open(library string) (nn.Device, error) {
	driver, err := loadDriver(library)
	if err != nil {
		return nil, err
	}
	d := &device{driver: driver, kernels: map[string]uintptr{}}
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
		return nil, fmt.Errorf("the %s is too old: it takes compute capability %d.0 or later; use --device cpu", d.name, neededMajor)
	}
	if c.call("cuDevicePrimaryCtxRetain", uintptr(unsafe.Pointer(&d.context)), uintptr(gpu)); c.err != nil {
		return nil, c.err
	}
	if err := c.do(func() { d.prepare(&c) }); err != nil {
		return nil, err
	}
	return d, nil
}

// prepare loads the kernels, and measures the room.
func (d *device) prepare(c *caller) {
	var module, kernel uintptr
	c.call("cuModuleLoadData", uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(cString(ptx))))
	for _, entry := range regexp.MustCompile(`\.entry (\w+)`).FindAllStringSubmatch(ptx, -1) {
		c.call("cuModuleGetFunction", uintptr(unsafe.Pointer(&kernel)), module, uintptr(unsafe.Pointer(cString(entry[1]))))
		d.kernels[entry[1]] = kernel
	}
	var free, total int
	c.call("cuMemGetInfo_v2", uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	// Each view has an engine, and others may want the GPU too. The cap keeps indexes within 32 bits.
	d.room = min(free/4, 2<<30)
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func (d *device) Name() string { return "cuda (" + d.name + ")" }
