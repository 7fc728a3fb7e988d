package fingerprint

import (
	"context"
	"fmt"
	"slices"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
	"github.com/telltale-privacy/telltale/trace/internal/benchmark"
	"github.com/telltale-privacy/telltale/trace/internal/narrate"
)

// A Protocol says which attacks [Benchmark] and [Defend] run, and on what splits.
// The zero value runs the default attack on 5 folds.
type Protocol struct {
	// Attacks holds names from [Attacks], or "all". The metrics describe the first.
	Attacks []string
	// Command is a program with its arguments, to run as one more attack, or as the only one if none is named.
	// It is given three more arguments: train.npz and test.npz to read, and scores.npy to write.
	Command []string

	Folds     int
	FirstFold bool          // test on that one alone
	Test      []trace.Trace // to test on, in place of folds
	Shots     int           // train on only so many visits to each site
	// Epochs fixes how long a network trains, and Trees the size of a forest.
	Epochs, Trees int
	// BaseRate is the share of all visits that are monitored, for r-precision. The default is 1 in 21, for r = 20.
	BaseRate float64

	// SaveFolds, if set, is given each trace's fold before the work starts.
	SaveFolds func(result.Table) error
	// StateDir, if set, holds the scores of finished folds until the run completes, so that an interrupted one can go on.
	// Version must then change whenever the program does. Nothing is kept of other people's circuits.
	StateDir, Version string
}

// BenchmarkOptions say how to run [Benchmark].
type BenchmarkOptions struct {
	Protocol
	// Model serves the attacks that use one. The default is the built-in model. What it was trained on is never tested on.
	Model *extractor.Model
	extractor.Options
	// Vectors, if set, take the model's place, with a row for each trace.
	Vectors [][]float32
	// NoTuning leaves out all training of networks.
	NoTuning bool

	Seed     uint64
	Progress func(done, total int) // may be nil
}

// Benchmark trains attacks on most visits and tests them on the rest, all on the same stratified folds.
// No exact copy of a trace is on both sides of a split, nor any page of a site that has several.
func Benchmark(ctx context.Context, data *trace.Dataset, options BenchmarkOptions) (*result.Result, error) {
	o, err := options.internal()
	if err != nil {
		return nil, err
	}
	outcome, err := benchmark.Run(ctx, data.Traces, o)
	if err != nil {
		return nil, err
	}
	return narrate.Benchmark(outcome), nil
}

// AttackNames returns the attacks that would run on traces with times, or an error if the options name them wrongly.
func (o BenchmarkOptions) AttackNames() (names []string, err error) {
	attackers, err := o.attackers()
	for _, a := range attackers {
		names = append(names, a.Name)
	}
	return names, err
}

func (o BenchmarkOptions) attackers() (all []benchmark.Attacker, err error) {
	add := func(k attack.Kind, optional bool) {
		if !slices.ContainsFunc(all, func(a benchmark.Attacker) bool { return a.Name == k.Name }) && (!k.Network || !o.NoTuning) {
			all = append(all, benchmark.Attacker{Kind: k, Fixed: k.Name == attack.NearestMean, Optional: optional})
		}
	}
	for _, name := range o.Attacks {
		if name == "all" {
			for _, k := range attack.Kinds() {
				add(k, true)
			}
			continue
		}
		k, err := attack.Lookup(name)
		if err != nil {
			return nil, fmt.Errorf("%w, or all", err)
		} else if k.Network && o.NoTuning {
			return nil, fmt.Errorf("the attack %s is a network, and networks are to be left out", name)
		}
		add(k, false)
	}
	if len(o.Command) > 0 {
		all = append(all, benchmark.Attacker{Kind: attack.Command(o.Command), Command: o.Command})
	} else if len(all) == 0 {
		add(attack.Kinds()[0], false)
	}
	return all, nil
}

func (o BenchmarkOptions) internal() (b benchmark.Options, err error) {
	b = benchmark.Options{
		Config:  attack.Config{NoNetworks: o.NoTuning, Epochs: o.Epochs, Trees: o.Trees},
		Vectors: o.Vectors, Model: o.Model, Extractor: o.Options, Test: o.Test, Folds: o.Folds, FirstFold: o.FirstFold, Shots: o.Shots,
		Seed: o.Seed, StateDir: o.StateDir, Version: o.Version, Progress: o.Progress,
	}
	if o.BaseRate != 0 {
		b.Ratio = (1 - o.BaseRate) / o.BaseRate
	}
	if o.SaveFolds != nil {
		b.SaveFolds = func(folds []benchmark.Placement) error { return o.SaveFolds(narrate.Folds(folds)) }
	}
	if b.Attackers, err = o.attackers(); err == nil && b.Model == nil {
		b.Model, err = extractor.Builtin()
	}
	return b, err
}
