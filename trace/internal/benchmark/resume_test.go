package benchmark

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/attack"
)

// counted runs the flawed attack, and returns how many folds it began. With a cause, its third fold ends in that.
func counted(t *testing.T, traces []trace.Trace, dir string, cause error, change func(*Options)) (folds int, outcome *Outcome) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := scripted{guess: flawed, fold: func(attack.TrainingSet, []attack.Sample) error {
		if folds++; folds != 3 {
			return nil
		} else if errors.Is(cause, context.Canceled) {
			cancel()
		}
		return cause
	}}.options()
	if o.StateDir = dir; change != nil {
		change(&o)
	}
	outcome, err := Run(ctx, traces, o)
	if !errors.Is(err, cause) {
		t.Fatal(err)
	}
	return folds, outcome
}

func filesIn(dir string) []string {
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	return files
}

func TestAnInterruptedRunGoesOn(t *testing.T) {
	traces, dir := crawl(4, 10, 20), t.TempDir()
	_, want := counted(t, traces, "", nil, nil)
	counted(t, traces, dir, context.Canceled, nil)
	if err := os.WriteFile(filesIn(dir)[0], []byte(`{"Tally":{"Counts":[{"Site":9,"N":1}]}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	folds, got := counted(t, traces, dir, nil, nil)
	if folds != 4 || got.Resumed != 1 || filesIn(dir) != nil {
		t.Errorf("%d folds run and %d resumed, of which one was damaged; left %v", folds, got.Resumed, filesIn(dir))
	}
	a, b := got.Scores[0], want.Scores[0]
	if a.Accuracy != b.Accuracy || a.RPrecision != b.RPrecision || a.AveragePrecision != b.AveragePrecision {
		t.Errorf("got %+v\nwant %+v", a, b)
	}
}

func TestNoRunTakesTheFoldsOfAnother(t *testing.T) {
	script := filepath.Join(t.TempDir(), "attack.py")
	outside := func(text string) func(*Options) {
		return func(o *Options) {
			o.Attackers[0].Command = []string{"go", script}
			if err := os.WriteFile(script, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	traces := crawl(4, 10, 0)
	for name, changes := range map[string][2]func(*Options){
		"seed":    {1: func(o *Options) { o.Seed++ }},
		"version": {1: func(o *Options) { o.Version = "next" }},
		"trees":   {1: func(o *Options) { o.Config.Trees = 7 }},
		"shots":   {1: func(o *Options) { o.Shots = 7 }},
		"attack":  {1: func(o *Options) { o.Attackers[0].Name = "other" }},
		"a time":  {1: func(*Options) { traces[3].Times[99]++ }},
		"script":  {outside("first"), outside("mended")},
	} {
		dir := t.TempDir()
		counted(t, traces, dir, context.Canceled, changes[0])
		if folds, _ := counted(t, traces, dir, nil, changes[1]); folds != 5 || len(filesIn(dir)) > 2 {
			t.Errorf("with another %s, %d folds were run", name, folds)
		}
	}
}

func TestNothingIsKeptOfAFailedAttackOrOfOtherPeople(t *testing.T) {
	traces, dir := crawl(4, 10, 0), t.TempDir()
	counted(t, traces, dir, errors.New("crash"), nil)
	traces[0].Private = true
	if counted(t, traces, dir, context.Canceled, nil); filesIn(dir) != nil {
		t.Error(filesIn(dir))
	}
}
