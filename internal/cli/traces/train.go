package traces

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/extractor"
)

func init() {
	command.Say[hint.UseProcessor]("--device cpu does without the GPU")
	command.Say[hint.UseDirections]("use --view direction")
	command.Say[hint.MakeModel]("'telltale traces train' makes a model")
	command.Say[hint.JudgeModel]("Judge it on other sites: give it to 'telltale traces fewshot' or 'telltale traces audit' with --model.")
}

type trainFlags struct {
	in       traceFlags
	model    modelFlags
	training extractor.Training
	out      string
	half     bool
}

func newTrain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "train PATH... --out FILE",
		Short: "Train a model that turns traces into vectors",
		Long: `Train a model that turns traces into vectors, for other commands to use with --model.
Train on other sites than those that you will audit.

Ctrl-C leaves FILE.checkpoint. The same command goes on from there, and gives the
same model as if it had never stopped.`,
		Example: `  telltale traces train traces/ --out model.safetensors
  telltale traces train traces/ --recipe paper --view direction --traces-per-site 75 --out paper.safetensors
  telltale traces train traces/ --model built-in --passes 20000 --out tuned.safetensors`,
		Args: command.NeedPaths,
	}
	f := trainFlags{training: extractor.Training{Recipe: extractor.Fast}}
	f.in.register(cmd)
	f.in.options.Packed = false // training needs all cells at hand
	f.model.registerAs(cmd, "", "fine-tune the model in `FILE`, or 'built-in', and do not start from random weights")
	command.ChoiceFlag(cmd, &f.training.Recipe, "recipe", "contrastive loss, or the paper's triplet loss", extractor.Fast, extractor.Paper)
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "write the model to `FILE`, in safetensors format")
	flags.IntVar(&f.training.Passes, "passes", 0, "send `N` traces forward and back for each view (default 100000; 30 epochs for paper)")
	flags.IntVar(&f.training.TracesPerSite, "traces-per-site", 0, "use a sample of `N` traces of each site (default all; 25 for paper)")
	flags.BoolVar(&f.half, "half", false, "store the weights in 16 bits, for a file of half the size")
	return command.Reporting(cmd, f.run, command.Always(metric.TracesTrain))
}

func (f *trainFlags) checkpoint() string { return f.out + ".checkpoint" }

func (f *trainFlags) run(ctx context.Context, j *command.Job) (*result.Result, error) {
	if err := f.prepare(ctx, j); err != nil {
		return nil, err
	}
	data, err := f.in.readUncut(ctx, j, j.Args)
	if err != nil {
		return nil, err
	}
	var began time.Time
	progress := j.Progress("Training")
	f.training.Progress = func(done, total int) {
		if began.IsZero() {
			if began = time.Now(); done > 0 {
				j.Notef("going on from %s, after %d of %d passes", f.checkpoint(), done, total)
			}
		}
		progress(done, total)
	}
	model, summary, err := extractor.Train(ctx, data.Traces, f.training)
	if err != nil {
		return nil, f.stopped(err)
	}
	r := summary.Result(time.Since(began))
	f.in.record(r, data)
	if f.model.path != "" {
		r.Set("model", f.model.path)
	}
	return r, f.save(model)
}

// prepare checks the flags, and reads the model and the checkpoint to start from.
func (f *trainFlags) prepare(ctx context.Context, j *command.Job) (err error) {
	switch {
	case f.out == "":
		return command.MissingOut("model.safetensors")
	case j.Cmd.Flags().Changed("passes") && f.training.Passes < 1:
		return command.Usagef("--passes must be at least 1, not %d", f.training.Passes)
	case j.Cmd.Flags().Changed("traces-per-site") && f.training.TracesPerSite < 1:
		return command.Usagef("--traces-per-site must be at least 1, not %d", f.training.TracesPerSite)
	}
	if err := j.CheckFile(f.out); err != nil {
		return err
	}
	f.training.Options, f.training.Cut, f.training.Seed = f.model.options, f.in.options.Cut, j.Seed
	if f.model.path != "" {
		if f.training.From, err = readModel(ctx, f.model.path); err != nil {
			return err
		}
	}
	f.training.Resume, err = extractor.ReadCheckpoint(f.checkpoint())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return errors.New(err.Error() + "; delete it to start again") // without the hint, which is about models
	}
	return nil
}

// stopped saves what it can of a training that ended early, and says how to go on.
func (f *trainFlags) stopped(err error) error {
	if interrupted, ok := errors.AsType[*extractor.InterruptedError](err); ok {
		if err := output.File(f.checkpoint(), interrupted.Checkpoint.Write); err != nil {
			return err
		}
		return fmt.Errorf("interrupted; run the same command again to go on from %s", f.checkpoint())
	}
	if errors.Is(err, extractor.ErrOtherTraining) {
		return fmt.Errorf("%s: %w; repeat that command, delete the file, or choose another --out", f.checkpoint(), err)
	}
	return err
}

func (f *trainFlags) save(model *extractor.Model) error {
	precision := extractor.Float32
	if f.half {
		precision = extractor.Float16
	}
	err := output.File(f.out, func(w io.Writer) error { return model.Write(w, precision) })
	if err != nil || f.training.Resume == nil {
		return err
	}
	return os.Remove(f.checkpoint())
}
