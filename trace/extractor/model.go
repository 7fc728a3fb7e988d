package extractor

import (
	_ "embed" // for the built-in model
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/digest"
	"github.com/telltale-privacy/telltale/trace/internal/safetensors"
	"github.com/telltale-privacy/telltale/trace/internal/view"
)

const (
	modelKind     = "telltale-model"
	trainedPrefix = "training."
)

// A Model is a trained network for one view or for both. It never changes once it is made.
type Model struct {
	networks map[View][]float32
	timeline view.Timeline
	digests  digest.Set        // of the training traces
	training map[string]string // the settings that it was trained with
}

// Builtin returns the model that ships with Telltale. It has both views.
func Builtin() (*Model, error) { return builtin() }

// builtinFile is made by the command in docs/models.md.
//
//go:embed builtin.safetensors
var builtinFile []byte

var builtin = sync.OnceValues(func() (*Model, error) { return parseModel(builtinFile) })

// View returns the view that the model was trained for.
func (m *Model) View() View {
	switch {
	case m.networks[Timing] == nil:
		return Direction
	case m.networks[Direction] == nil:
		return Timing
	}
	return Both
}

// TrainedOn reports whether the trace was among those that the model learned from, whatever its
// label. It knows a trace in another format, cut to 5,000 cells, or cut after 5 seconds or more.
// It cannot know one that other visits could equal: one that is very short and without times, or sent on a fixed schedule.
func (m *Model) TrainedOn(t trace.Trace) bool { return m.digests.Has(t) }

// ReadFile reads a model from a safetensors file.
func ReadFile(path string) (*Model, error) {
	data, err := safetensors.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("model %s does not exist; check the path", path)
	}
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", path, err)
	}
	m, err := parseModel(data)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", path, err)
	}
	return m, nil
}

func parseModel(data []byte) (*Model, error) {
	file, err := safetensors.Parse(data, modelKind)
	if err != nil {
		return nil, err
	}
	m := &Model{networks: map[View][]float32{}, timeline: view.DefaultTimeline, training: map[string]string{}}
	var group errgroup.Group
	for _, view := range Both.parts() {
		if file.HasPrefix(string(view) + ".") {
			params := make([]float32, nn.ParamCount)
			m.networks[view] = params
			for layer := range nn.Layers {
				group.Go(func() error { return readLayer(file, view, layer, params) })
			}
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if len(m.networks) == 0 {
		return nil, hint.Wrap(errors.New("it has no direction or timing tensors"), hint.MakeModel{})
	}
	return m, m.parseMetadata(file.Metadata)
}

func (m *Model) parseMetadata(metadata map[string]string) (err error) {
	for key, value := range metadata {
		if name, ok := strings.CutPrefix(key, trainedPrefix); ok {
			m.training[name] = value
		}
	}
	for key, field := range m.timelineFields() {
		if text, ok := metadata[key]; ok {
			if *field, err = time.ParseDuration(text); err != nil || *field <= 0 || *field > 24*time.Hour {
				return safetensors.Damaged("the timing view's slots make no sense")
			}
		}
	}
	if m.digests, err = digest.Parse(metadata["digests"]); err != nil {
		return safetensors.Damaged("its digests are unreadable")
	}
	return nil
}

func (m *Model) timelineFields() map[string]*time.Duration {
	return map[string]*time.Duration{"timing.slot": &m.timeline.Slot, "timing.knee": &m.timeline.Knee}
}

// A Precision is the type of the numbers in a model file.
type Precision string

// The precisions that models are written in. Files in bfloat16 can be read too.
const (
	Float32 = Precision(safetensors.Float32)
	Float16 = Precision(safetensors.Float16) // half the size, for vectors that differ in the fourth digit
)

// Write writes the model as a safetensors file. The same model always gives the same bytes.
func (m *Model) Write(w io.Writer, precision Precision) error {
	file := safetensors.New(map[string]string{"digests": m.digests.String()})
	for name, value := range m.training {
		file.Metadata[trainedPrefix+name] = value
	}
	if m.networks[Timing] != nil {
		for key, field := range m.timelineFields() {
			file.Metadata[key] = field.String()
		}
	}
	for view, params := range m.networks {
		for layer := range nn.Layers {
			if err := writeLayer(file, view, layer, params, safetensors.Precision(precision)); err != nil {
				return err
			}
		}
	}
	return file.Write(w, modelKind)
}

// A layerLayout says how a file holds a layer, which is how PyTorch does: weights are indexed by
// output channel first.
type layerLayout struct {
	nn.Layer
	name  string
	shape []int
}

func layoutOf(view View, layer int) layerLayout {
	l := nn.Layers[layer]
	if l.Kind == nn.Linear {
		return layerLayout{l, fmt.Sprintf("%s.dense", view), []int{l.Out, l.Taps * l.In}}
	}
	return layerLayout{l, fmt.Sprintf("%s.conv%d", view, layer+1), []int{l.Out, l.In, l.Taps}}
}

// row returns the row of the engine's weights that holds a column of the file's.
func (l layerLayout) row(column int) int {
	if len(l.shape) == 2 {
		return column
	}
	return column%nn.Taps*l.In + column/nn.Taps
}

func readLayer(file safetensors.File, view View, layer int, params []float32) error {
	l := layoutOf(view, layer)
	biases, err := file.Tensor(l.name+".bias", l.Out)
	if err != nil {
		return err
	}
	stored, err := file.Tensor(l.name+".weight", l.shape...)
	if err != nil {
		return err
	}
	// A few output channels at a time keep the transposition in cache.
	const band = 8
	weights, columns := l.Weights(params), l.Taps*l.In
	values := make([]float32, band*columns)
	for first := 0; first < l.Out; first += band {
		if err := stored.Decode(values, first*columns); err != nil {
			return err
		}
		for column := range columns {
			row := weights[l.row(column)*l.Out+first:][:band]
			for out := range row {
				row[out] = values[out*columns+column]
			}
		}
	}
	return biases.Decode(l.Biases(params), 0)
}

func writeLayer(file safetensors.File, view View, layer int, params []float32, precision safetensors.Precision) (err error) {
	l := layoutOf(view, layer)
	weights, columns := l.Weights(params), l.Taps*l.In
	stored := make([]float32, 0, len(weights))
	for out := range l.Out {
		for column := range columns {
			stored = append(stored, weights[l.row(column)*l.Out+out])
		}
	}
	if file.Tensors[l.name+".weight"], err = safetensors.Encode(stored, precision, l.shape...); err != nil {
		return err
	}
	file.Tensors[l.name+".bias"], err = safetensors.Encode(l.Biases(params), precision, l.Out)
	return err
}
