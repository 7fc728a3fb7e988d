package traces

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
)

// modelFlags are the flags of every command that uses an extractor.
type modelFlags struct {
	path    string
	options extractor.Options
}

func (f *modelFlags) register(cmd *cobra.Command) {
	f.registerAs(cmd, command.BuiltinModel, "model `FILE`, as made by 'traces train'")
}

// registerAs is register with another default and meaning for --model.
func (f *modelFlags) registerAs(cmd *cobra.Command, path, usage string) {
	defer command.Section(cmd, command.ModelSection)()
	cmd.Flags().StringVar(&f.path, "model", path, usage)
	f.options.Device = extractor.Auto
	command.ChoiceFlag(cmd, &f.options.View, "view",
		"what the model sees of a trace; direction hides all times (default both, if there are times)",
		extractor.Direction, extractor.Timing, extractor.Both)
	command.ChoiceFlag(cmd, &f.options.Device, "device", "where the model runs; auto takes a GPU if one works and the job is large",
		extractor.Auto, extractor.CPU, extractor.CUDA)
}

// checkDevice returns an error if --device names one that does not work, so that this costs no wait.
func checkDevice(j *command.Job) error {
	if !j.Cmd.Flags().Changed("device") {
		return nil
	}
	return extractor.Device(j.Cmd.Flag("device").Value.String()).Check()
}

// noteDevice says which of the attacks --device cuda leaves on the processor. Call it before checkDevice,
// so that nobody sets up a GPU for an attack that would not use it.
func (f *modelFlags) noteDevice(j *command.Job, attacks ...string) {
	if f.options.Device != extractor.CUDA {
		return
	}
	stay := slices.DeleteFunc(slices.Clone(attacks), func(name string) bool { return usesModel(name) || name == "command" })
	if slices.Contains(attacks, "best") {
		stay = append(stay, "all of best but its model")
	}
	if len(stay) > 0 {
		j.Notef("--device cuda moves only the model to the GPU; on the processor: %s", strings.Join(stay, ", "))
	}
}

func readModel(ctx context.Context, path string) (*extractor.Model, error) {
	if path == command.BuiltinModel {
		return extractor.Builtin()
	}
	return input.Await(ctx, func() (*extractor.Model, error) { return extractor.ReadFile(path) })
}

// open loads the model for embedding the traces, or a live stream if they are nil.
func (f *modelFlags) open(ctx context.Context, traces []trace.Trace) (*extractor.Extractor, error) {
	return f.openFile(ctx, cmp.Or(f.path, command.BuiltinModel), traces)
}

// openFile is open for another model than that of --model.
func (f *modelFlags) openFile(ctx context.Context, path string, traces []trace.Trace) (*extractor.Extractor, error) {
	model, err := readModel(ctx, path)
	if err != nil {
		return nil, err
	}
	e, err := model.Open(f.options, traces)
	if hint.Of(err) == (hint.SomeTracesUntimed{}) {
		if i := slices.IndexFunc(traces, func(t trace.Trace) bool { return !t.Timed() && t.Name != "" }); i >= 0 {
			err = fmt.Errorf("%w, such as %q", err, traces[i].Name)
		}
	}
	return e, err
}

// recordSettings adds to a result's settings which model ran, on what view and where.
func (f *modelFlags) recordSettings(r *result.Result, e *extractor.Extractor) {
	r.Set("model", cmp.Or(f.path, command.BuiltinModel))
	r.Set("view", string(e.View()))
	r.Set("device", e.Device())
}

// record is recordSettings, with a warning if the model could not use all of its views.
func (f *modelFlags) record(r *result.Result, e *extractor.Extractor) {
	if f.recordSettings(r, e); f.options.View == "" && e.View() != e.Model().View() {
		r.Warnf("these traces have no cell times, so the model saw only directions; times would tell it more")
	}
}
