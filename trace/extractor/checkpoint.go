package extractor

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/trace/internal/digest"
	"github.com/telltale-privacy/telltale/trace/internal/safetensors"
)

const checkpointKind = "telltale-checkpoint"

// A Checkpoint is how far a training got.
type Checkpoint struct {
	job      string      // a digest of all that decides the model
	finished [][]float32 // the networks of earlier views
	losses   []float32   // of each step so far, in all views

	// The view in hand.
	step  int
	state nn.State
	mined []float32
}

// InterruptedError is the error of a training whose context ended. It wraps the context's error.
type InterruptedError struct {
	// Checkpoint lets the training go on, as [Training.Resume].
	Checkpoint *Checkpoint
	cause      error
}

func (e *InterruptedError) Error() string { return "training was interrupted" }

func (e *InterruptedError) Unwrap() error { return e.cause }

// ErrOtherTraining says that a checkpoint was made with other traces or settings, or from another model.
var ErrOtherTraining = errors.New("the checkpoint belongs to a training with other traces, settings or starting model")

func (t *trainer) job() string {
	sum := xxhash.New()
	_, _ = fmt.Fprintf(sum, "%s %s %d %d %d %d\n", t.Recipe, t.View, t.Passes, t.Seed, t.model.timeline, len(t.set.Unmonitored))
	for _, site := range t.set.Sites {
		_, _ = fmt.Fprintln(sum, len(site))
	}
	for _, visit := range t.set.Traces {
		_, _ = fmt.Fprintln(sum, xxhash.Sum64(digest.Bytes(visit.Directions)), xxhash.Sum64(digest.Bytes(visit.Times)))
	}
	for _, view := range t.View.parts() {
		_, _ = sum.Write(digest.Bytes(t.model.networks[view]))
	}
	return fmt.Sprintf("%016x", sum.Sum64())
}

// resume sets where the training starts, given the steps of each view.
func (t *trainer) resume(steps int) error {
	t.at = new(Checkpoint)
	if t.Resume == nil {
		return nil
	}
	c := *t.Resume
	fits := c.step < steps && len(c.finished) < len(t.View.parts()) && len(c.losses) == len(c.finished)*steps+c.step &&
		(c.mined == nil || len(c.mined) == len(t.set.Traces)*nn.VectorSize)
	if !fits || c.job != t.job() {
		return ErrOtherTraining
	}
	// Appending must not reach into the caller's checkpoint.
	c.losses, c.finished = slices.Clip(c.losses), slices.Clip(c.finished)
	t.at = &c
	return nil
}

// arrays names the slices that a file holds, apart from the finished network.
func (c *Checkpoint) arrays() map[string]*[]float32 {
	return map[string]*[]float32{
		"params": &c.state.Params, "velocity": &c.state.Velocity, "variance": &c.state.Variance,
		"mined": &c.mined, "losses": &c.losses,
	}
}

// Write writes the checkpoint as a safetensors file.
func (c *Checkpoint) Write(w io.Writer) (err error) {
	file := safetensors.New(map[string]string{"job": c.job, "step": strconv.Itoa(c.step)})
	arrays := c.arrays()
	if len(c.finished) > 0 {
		arrays["finished"] = &c.finished[0]
	}
	for name, values := range arrays {
		if len(*values) > 0 {
			if file.Tensors[name], err = safetensors.Encode(*values, safetensors.Float32, len(*values)); err != nil {
				return err
			}
		}
	}
	return file.Write(w, checkpointKind)
}

// ReadCheckpoint reads what [Checkpoint.Write] wrote.
func ReadCheckpoint(path string) (*Checkpoint, error) {
	data, err := safetensors.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("checkpoint %s: %w", path, err)
	}
	c, err := parseCheckpoint(data)
	if err != nil {
		return nil, fmt.Errorf("checkpoint %s: %w", path, err)
	}
	return c, nil
}

func parseCheckpoint(data []byte) (*Checkpoint, error) {
	file, err := safetensors.Parse(data, checkpointKind)
	if err != nil {
		return nil, err
	}
	c := &Checkpoint{job: file.Metadata["job"]}
	if c.step, err = strconv.Atoi(file.Metadata["step"]); err != nil || c.step < 0 {
		return nil, safetensors.Damaged("it has no step")
	}
	var finished []float32
	arrays := c.arrays()
	arrays["finished"] = &finished
	for name, values := range arrays {
		size := file.Tensors[name].Len()
		if size == 0 && name != "params" {
			continue
		}
		if name != "mined" && name != "losses" {
			size = nn.ParamCount
		}
		stored, err := file.Tensor(name, size)
		if err != nil {
			return nil, err
		}
		*values = make([]float32, size)
		if err := stored.Decode(*values, 0); err != nil {
			return nil, err
		}
	}
	if finished != nil {
		c.finished = [][]float32{finished}
	}
	return c, nil
}
