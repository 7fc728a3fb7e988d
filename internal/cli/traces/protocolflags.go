package traces

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/metric"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/fingerprint"
)

// protocolFlags are the flags of the online protocol, which file audits and the monitor share.
type protocolFlags struct {
	options   fingerprint.Options
	monitored monitoredFlag
	attack    attackFlags
	compare   []string
}

func (f *protocolFlags) register(cmd *cobra.Command, monitored fingerprint.Monitored, live bool) {
	f.attack.register(cmd, live)
	f.monitored.Monitored = monitored
	flags, o := cmd.Flags(), &f.options
	flags.Var(&f.monitored, "monitored", "the `SITES` to watch for: all, top:N, sampled:N, or a file with one a line")
	flags.Var((*stretchFlag)(&o.CountFor), "count-for",
		"choose top:N or sampled:N from the first `TRACES|DURATION`, such as 24h (default 50 traces a site, at most 5000)")
	flags.Float64Var(&o.Threshold, "threshold", 0,
		"name no site past this `DISTANCE`, a cosine one for nearest-mean (default: the best on the stream so far)")
	flags.Float64Var(&o.HalfLife, "half-life", 0, "follow drift: halve a visit's weight every `N` later visits to its site")
	flags.Float64Var(&o.BaseRate, "base-rate", 0, "add the precision if this `SHARE` of all visits were monitored, such as 0.01")
	flags.IntVar(&o.Window, "window", 0, "take instant accuracy over `N` traces (default 10000, or a tenth of a shorter stream)")
	flags.BoolVar(&o.SkipRepeats, "skip-repeats", false, "score each direction sequence only once")
	flags.IntSliceVar(&o.SetSizes, "set-sizes", nil,
		"also score nested subsets of the monitored sites that were visited, of these `SIZES`, such as 1,5,25")
	flags.IntVar(&o.RandomSets, "random-sets", 0, "also score `N` random subsets of the monitored sites")
	flags.IntVar(&o.RandomSetSize, "random-set-size", 5, "draw `N` sites for each random subset")
	flags.StringArrayVar(&f.compare, "compare-model", nil, "also score the model in `FILE` on the same stream; may be repeated")
}

// check returns the options. They still lack their models, and a monitored set that is a list.
func (f *protocolFlags) check(j *command.Job) (fingerprint.Options, error) {
	options := f.options
	options.Monitored, options.Seed = f.monitored.Monitored, j.Seed
	if options.Attack, options.IgnoreTimes = f.attack.attack(j), f.attack.ignoreTimes(); f.compare != nil && !f.attack.usesModel() {
		return options, command.Usagef("the attack %s uses no model, so there is none for --compare-model to compare with", options.Attack)
	}
	if err := options.Check(); err != nil {
		return options, command.Usagef("%w", err)
	}
	if path := f.monitored.path; path != "" && command.IsMissing(path) {
		return options, fmt.Errorf("there is no file %s; --monitored takes all, top:N, sampled:N or a file with one site a line", path)
	}
	f.attack.noteDevice(j)
	return options, nil
}

// protocolMetrics returns the metrics of the online protocol, and more.
func protocolMetrics(more ...command.Measured) []command.Measured {
	return append(more, command.Always(metric.Online), command.OnlyWith("base-rate", metric.OnlineAtBaseRate),
		command.Always(metric.Filtered), command.Always(metric.Bound))
}

// openModels opens the attacker's own model, if wanted, and those of --compare-model. Call attack.close when done.
func (f *protocolFlags) openModels(ctx context.Context, own bool, traces []trace.Trace) (models []fingerprint.Model, err error) {
	if own {
		m, err := f.attack.open(ctx, traces)
		if err != nil {
			return nil, err
		}
		models = append(models, m)
	}
	for _, path := range f.compare {
		m, err := f.attack.openFile(ctx, path, traces)
		if err != nil {
			return nil, err
		}
		models = append(models, m)
	}
	return models, nil
}

// record adds the settings that the library cannot know.
func (f *protocolFlags) record(r *result.Result) {
	f.attack.record(r)
	if f.monitored.path != "" {
		r.Set("monitored", f.monitored.path)
	}
	if len(f.compare) > 0 {
		r.Set("compare_model", f.compare)
	}
}

// A monitoredFlag is a choice of sites, or the path of a list of them.
type monitoredFlag struct {
	fingerprint.Monitored
	path string
}

func (m *monitoredFlag) Type() string { return "sites" }

func (m *monitoredFlag) String() string {
	if m.path != "" {
		return m.path
	}
	return m.Monitored.String()
}

func (m *monitoredFlag) Set(text string) error {
	*m = monitoredFlag{}
	kind, number, _ := strings.Cut(text, ":")
	size := map[string]*int{"top": &m.Top, "sampled": &m.Sampled}[kind]
	switch n, err := strconv.Atoi(number); {
	case size != nil && err == nil && n > 0:
		*size = n
	case size != nil || text == "":
		return errors.New("give all, top:N or sampled:N with N above 0, or a file with one site a line")
	case text != "all":
		m.path = text
	}
	return nil
}

// sites reads the list, if there is one. Destinations is as for fingerprint.ReadList.
func (m *monitoredFlag) sites(ctx context.Context, destinations bool) (fingerprint.Monitored, error) {
	if m.path == "" {
		return m.Monitored, nil
	}
	return readOne(ctx, m.path, func(file *input.File) (fingerprint.Monitored, error) { return fingerprint.ReadList(file, destinations) })
}

// readOne parses the single file that a flag names. It may be compressed.
func readOne[T any](ctx context.Context, path string, parse func(*input.File) (T, error)) (value T, err error) {
	files := 0
	err = input.Walk(ctx, []string{path}, func(file *input.File) (err error) {
		if files++; files > 1 {
			return fmt.Errorf("%s holds several files; name one", path)
		}
		if value, err = parse(file); err != nil && !strings.HasPrefix(err.Error(), path) {
			err = fmt.Errorf("%s: %w", path, err)
		}
		return err
	})
	if err == nil && files == 0 {
		err = fmt.Errorf("%s holds no file", path)
	}
	return value, err
}

type stretchFlag fingerprint.Stretch

func (s *stretchFlag) Type() string { return "stretch" }

func (s *stretchFlag) String() string { return fingerprint.Stretch(*s).String() }

func (s *stretchFlag) Set(text string) error {
	if n, err := strconv.Atoi(text); err == nil && n > 0 {
		*s = stretchFlag{Traces: n}
	} else if d, err := time.ParseDuration(text); err == nil && d > 0 {
		*s = stretchFlag{Time: d}
	} else {
		return errors.New("give a number of traces, such as 5000, or a duration, such as 24h")
	}
	return nil
}
