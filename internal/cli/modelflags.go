package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

// builtinModel stands for the built-in model where a file is expected.
const builtinModel = "built-in"

// modelFlags are the flags of every command that uses an extractor.
type modelFlags struct {
	path    string
	options extractor.Options
}

func (f *modelFlags) register(cmd *cobra.Command) {
	f.registerAs(cmd, builtinModel, "model `FILE`, as made by 'traces train'")
}

// registerAs is register with another default and meaning for --model.
func (f *modelFlags) registerAs(cmd *cobra.Command, path, usage string) {
	defer section(cmd, modelSection)()
	cmd.Flags().StringVar(&f.path, "model", path, usage)
	f.options.Device = extractor.Auto
	choiceFlag(cmd, &f.options.View, "view", "what the model sees of a trace (default both, or direction without cell times)",
		extractor.Direction, extractor.Timing, extractor.Both)
	choiceFlag(cmd, &f.options.Device, "device", "where the model runs; auto takes a GPU if one works and the job is large",
		extractor.Auto, extractor.CPU, extractor.CUDA)
}

// checkDevice returns an error if --device names one that does not work, so that this costs no wait.
func (j *job) checkDevice() error {
	if !j.cmd.Flags().Changed("device") {
		return nil
	}
	return extractor.Device(j.cmd.Flag("device").Value.String()).Check()
}

func readModel(path string) (*extractor.Model, error) {
	if path == builtinModel {
		return extractor.Builtin()
	}
	return extractor.ReadFile(path)
}

// open loads the model for embedding the traces, or a live stream if they are nil.
func (f *modelFlags) open(traces []trace.Trace) (*extractor.Extractor, error) {
	return f.openFile(cmp.Or(f.path, builtinModel), traces)
}

// openFile is open for another model than that of --model.
func (f *modelFlags) openFile(path string, traces []trace.Trace) (*extractor.Extractor, error) {
	model, err := readModel(path)
	if err != nil {
		return nil, err
	}
	return model.Open(f.options, traces)
}

// with opens the model for the traces, runs an experiment with it, and records it in the result.
func (f *modelFlags) with(traces []trace.Trace, experiment func(fingerprint.Model) (*result.Result, error)) (*result.Result, error) {
	e, err := f.open(traces)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	r, err := experiment(fingerprint.Using(e))
	if err != nil {
		return nil, err
	}
	f.record(r, e)
	return r, nil
}

// record adds to a result's settings which model ran, on what view and where.
func (f *modelFlags) record(r *result.Result, e *extractor.Extractor) {
	r.Set("model", cmp.Or(f.path, builtinModel))
	r.Set("view", string(e.View()))
	r.Set("device", e.Device())
	if f.options.View == "" && e.View() != e.Model().View() {
		r.Warnf("some or all traces have no cell times, so the model saw only the directions of every trace; times would tell it more")
	}
}
