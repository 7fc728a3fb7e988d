// Package cpu runs networks on the processor, on all cores.
//
// It saves work three ways: zero tails are skipped (see [nn.Layer.Reach]), convolutions take 7 products
// in place of 16 (see package winograd), and the first block of an embedding is looked up in a table.
package cpu

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/telltale-privacy/telltale/internal/nn"
)

// switchName is the environment variable that forces one set of kernels.
const switchName = "TELLTALE_CPU"

// Open returns the processor with its fastest kernels, or with those that TELLTALE_CPU names.
func Open() (nn.Device, error) { return chosen() }

func chosen() (*kernels, error) {
	wanted := os.Getenv(switchName)
	var names []string
	for _, k := range supported() {
		if wanted == "" || wanted == k.name {
			return &k, nil
		}
		names = append(names, k.name)
	}
	return nil, fmt.Errorf("%s is %q, but this processor runs only %s", switchName, wanted, strings.Join(names, ", "))
}

func (k *kernels) Name() string { return "cpu (" + k.name + ")" }

func (k *kernels) Load(coding nn.Coding, state nn.State) (nn.Engine, error) {
	e := newEngine(k, nn.Extractor, state)
	e.signs = coding == nn.Signs
	return runner[int8]{e, coding.Unit()}, nil
}

// Load readies any network, on the kernels that [Open] chooses.
func Load(network *nn.Network, state nn.State) (nn.Runner[float32], error) {
	k, err := chosen()
	if err != nil {
		return nil, err
	}
	return runner[float32]{newEngine(k, network, state), 1}, nil
}

var fastest = sync.OnceValue(func() *kernels { return &supported()[0] })

// Multiply sets c to the product of a, which is rows by depth, and b, which is depth by cols.
// All are stored by rows, and cols is a multiple of 32.
func Multiply(c, a, b []float32, rows, depth, cols int) {
	if cols%32 != 0 || len(c) < rows*cols || len(a) < rows*depth || len(b) < depth*cols {
		panic("cpu: the factors do not fit their shapes")
	}
	p := product{c: c, start: zeros[:], a: a, b: b, rows: rows, depth: depth, cRow: cols, aRow: depth, aStep: 1, bStep: cols}
	fastest().multiplyWide(p, cols)
}

// Padded rounds a number of columns up to what Multiply takes.
func Padded(cols int) int { return (cols + 31) &^ 31 }

// Rectify sets the negative values of x to zero. Its length is a multiple of 32.
func Rectify(x []float32) { fastest().relu(x[:len(x)&^31], x) }

// zeros starts a product from nothing.
var zeros [32]float32

// multiplyWide is multiply for any number of panels, which lie side by side in b.
func (k *kernels) multiplyWide(p product, cols int) { k.eachPanel(k.multiply, p, cols, k.panel) }

// eachPanel runs a kernel on the panels of a product, which begin bPanel apart in b.
func (k *kernels) eachPanel(kernel func(product), p product, cols, bPanel int) {
	panel := p
	for col := 0; col < cols; col += k.panel {
		panel.c, panel.b = p.c[col:], p.b[col/k.panel*bPanel:]
		if &p.start[0] != &zeros[0] {
			panel.start = p.start[col:]
		}
		kernel(panel)
	}
}

// resize gives a buffer a length, and returns it. What it holds is left to chance.
func resize[T any](buffer *[]T, n int) []T {
	if n > cap(*buffer) {
		*buffer = make([]T, n, n+n/4)
	}
	*buffer = (*buffer)[:n]
	return *buffer
}
