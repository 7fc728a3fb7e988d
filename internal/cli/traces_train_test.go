package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/tracefile"
)

func init() {
	scriptCommands["short-traces"] = scriptShortTraces
	scriptCommands["vectors"] = scriptVectors
}

func writeShortTraces(path string, sites, visits, unmonitored int) error {
	ctx, d := context.Background(), &trace.Dataset{Traces: tracegen.World{Sites: sites, Cells: 80}.Crawl(visits, unmonitored)}
	if strings.HasSuffix(path, ".npz") {
		return output.File(path, func(w io.Writer) error { return tracefile.WriteNPZ(ctx, w, d) })
	}
	return output.Folder(path, func(dir string) error { return tracefile.WriteFolder(ctx, dir, d) })
}

func scriptNumbers(ts *testscript.TestScript, words []string) (numbers []int) {
	for _, word := range words {
		n, err := strconv.Atoi(word)
		ts.Check(err)
		numbers = append(numbers, n)
	}
	return numbers
}

// scriptShortTraces makes up traces that are cheap to train on: short-traces PATH SITES VISITS UNMONITORED.
func scriptShortTraces(ts *testscript.TestScript, _ bool, args []string) {
	n := scriptNumbers(ts, args[1:])
	ts.Check(writeShortTraces(ts.MkAbs(args[0]), n[0], n[1], n[2]))
}

// scriptVectors checks the shape of a .npy file: vectors FILE ROWS COLUMNS.
func scriptVectors(ts *testscript.TestScript, _ bool, args []string) {
	vectors, err := npy.ReadMatrix(strings.NewReader(ts.ReadFile(args[0])))
	ts.Check(err)
	if want := scriptNumbers(ts, args[1:]); len(vectors) != want[0] || len(vectors[0]) != want[1] {
		ts.Fatalf("%d vectors of %d values, want %v", len(vectors), len(vectors[0]), want)
	}
}

// train runs the command in this process, and returns its exit status and what it said on standard error.
func train(ctx context.Context, flags string) (int, string) {
	var stderr bytes.Buffer
	args := strings.Fields("traces train traces --view direction --device cpu " + flags)
	return command.Execute(ctx, newRoot(), args, new(bytes.Buffer), &stderr), stderr.String()
}

func TestInterruptedTrainingLeavesOnlyACheckpoint(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := writeShortTraces("traces", 2, 2, 0); err != nil {
		t.Fatal(err)
	}
	// An interruption that comes before the training has begun has nothing to save.
	for wait := 20 * time.Millisecond; ; wait *= 2 {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(wait, cancel)
		status, said := train(ctx, "--out model --passes 1000000000")
		if status != command.StatusFailed || !strings.Contains(said, "interrupted") {
			t.Fatalf("status %d: %s", status, said)
		}
		if strings.Contains(said, "model.checkpoint") {
			break
		}
	}
	if _, err := os.Stat("model"); err == nil {
		t.Error("an unfinished model was written")
	}
	status, said := train(t.Context(), "--out model --passes 8")
	if status != command.StatusFailed || !strings.Contains(said, "other traces, settings") {
		t.Errorf("another command: status %d: %s", status, said)
	}
}

func TestTrainingGoesOnFromItsCheckpoint(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := writeShortTraces("traces", 2, 2, 0); err != nil {
		t.Fatal(err)
	}
	data, err := tracefile.Read(t.Context(), []string{"traces"}, tracefile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, _, err = extractor.Train(ctx, data.Traces, extractor.Training{
		Options: extractor.Options{View: extractor.Direction, Device: extractor.CPU}, Passes: 24, Seed: 1,
		Progress: func(done, _ int) {
			if done > 0 {
				cancel()
			}
		},
	})
	interrupted, ok := errors.AsType[*extractor.InterruptedError](err)
	if !ok || output.File("resumed.checkpoint", interrupted.Checkpoint.Write) != nil {
		t.Fatalf("no checkpoint: %v", err)
	}
	status, said := train(t.Context(), "--out resumed --passes 24")
	if status != command.StatusDone || !strings.Contains(said, "after 8 of 24 passes") {
		t.Fatalf("status %d: %s", status, said)
	}
	train(t.Context(), "--out whole --passes 24")
	resumed, _ := os.ReadFile("resumed")
	whole, _ := os.ReadFile("whole")
	if _, err := os.Stat("resumed.checkpoint"); err == nil || len(whole) == 0 || !bytes.Equal(resumed, whole) {
		t.Error("the checkpoint is still there, or the models differ")
	}
}
