package traces

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

type fewShotFlags struct {
	in      traceFlags
	attack  attackFlags
	options fingerprint.FewShotOptions
}

func newFewShot() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fewshot PATH...",
		Short: "Measure how few visits it takes to learn a site, in a closed world",
		Long: withAttacks(`Let an attack learn a few traces of each site, and name the sites of the others.
Where a site has several pages, it is enrolled and tested on different ones.
Unmonitored traces play no part.`),
		Example: `  telltale traces fewshot traces/
  telltale traces fewshot traces/ --shots 1,2,5,10 --figures figures`,
		Args: command.NeedPaths,
	}
	var f fewShotFlags
	f.in.register(cmd)
	f.attack.register(cmd, false)
	f.attack.embeddings.register(cmd)
	cmd.Flags().IntSliceVar(&f.options.Shots, "shots", []int{1, 5, 20}, "the `NUMBERS` of traces to enroll for each site")
	cmd.Flags().BoolVar(&f.options.SkipRepeats, "skip-repeats", false, "score each direction sequence only once")
	ofEachShot := command.ByFlags(func() (set metric.Set) {
		for _, n := range f.options.Shots {
			accuracy, guessing := metric.Shots(n)
			set = append(set, accuracy, guessing)
		}
		return set
	})
	return command.Reporting(cmd, f.run, ofEachShot,
		command.Always(metric.FewShot), command.Always(metric.Filtered), command.Always(metric.Bound))
}

func (f *fewShotFlags) run(ctx context.Context, j *command.Job) (*result.Result, error) {
	if least := slices.Min(f.options.Shots); least < 1 {
		return nil, command.Usagef("--shots takes numbers from 1 up, not %d", least)
	}
	f.attack.noteDevice(j)
	data, err := f.in.read(ctx, j, j.Args)
	if err != nil {
		return nil, err
	}
	o := f.options
	o.Attack, o.IgnoreTimes, o.Seed, o.Progress = f.attack.attack(j), f.attack.ignoreTimes(), j.Seed, j.Progress("Attacking")
	defer f.attack.close()
	if o.Model, err = f.attack.open(ctx, data.Traces); err != nil {
		return nil, err
	}
	r, err := fingerprint.FewShot(ctx, data, o)
	if err != nil {
		return nil, err
	}
	f.in.record(r, data)
	f.attack.record(r)
	return r, nil
}
