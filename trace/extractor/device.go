package extractor

import (
	"fmt"
	"runtime"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/nn/cpu"
	"github.com/telltale-privacy/telltale/internal/nn/cuda"
)

// A Device says what hardware to use. The zero value is Auto.
type Device string

// The devices.
const (
	Auto Device = "auto" // a GPU if one works and the job repays its start-up, or else the processor
	CPU  Device = "cpu"
	CUDA Device = "cuda"
)

// tinyJob is how many embeddings a small processor finishes while a GPU starts. It does not follow
// the number of cores, or results would.
const tinyJob = 2000

type device struct {
	nn.Device
	kind  Device // never Auto
	chunk int    // how many inputs keep it busy, between reports of progress
}

// Check returns an error that says what is missing if the device cannot be used.
// It lets a program find out before it reads a large dataset.
func (d Device) Check() error {
	_, err := d.open(0)
	return err
}

// open returns the device for a job that costs as much as the given number of embeddings.
func (d Device) open(embeddings int) (device, error) {
	switch d {
	case CPU:
		opened, err := cpu.Open()
		return device{opened, d, 256 * runtime.GOMAXPROCS(0)}, err
	case CUDA:
		opened, err := cuda.Open()
		if err != nil {
			return device{}, hint.Wrap(err, hint.UseProcessor{})
		}
		return device{opened, d, 1 << 16}, nil
	case Auto, "":
		if embeddings > tinyJob {
			if gpu, err := CUDA.open(embeddings); err == nil {
				return gpu, nil
			}
		}
		return CPU.open(embeddings)
	}
	return device{}, fmt.Errorf("unknown device %q; choose auto, cpu or cuda", d)
}
