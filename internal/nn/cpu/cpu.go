// Package cpu runs networks on the processor, on all cores.
//
// It saves work three ways: zero tails are skipped (see [nn.Layer.Reach]), convolutions take 7 products
// in place of 16 (see package winograd) except on AMX, and the first block of an embedding is looked up in a table.
package cpu

import (
	"fmt"
	"os"
	"strings"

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
