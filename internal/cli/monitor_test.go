package cli

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/internal/torctl"
	"github.com/telltale-privacy/telltale/internal/tracegen"
)

func init() {
	scriptCommands["events"] = scriptEvents
	scriptCommands["relay"] = scriptRelay
	scriptCommands["await"] = scriptAwait
	scriptCommands["holds"] = scriptHolds
	scriptCommands["same-metrics"] = scriptSameMetrics
}

const scriptPatience = time.Minute

// scriptEvents writes a log of synthetic circuits to marked domains: events FILE COUNT opt-in|private.
func scriptEvents(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[1])
	ts.Check(err)
	var log []byte
	for t := range (tracegen.World{Sites: 12, Cells: 60, Skew: 1.1, Seed: uint64(n)}).Stream(n, 72*time.Hour) {
		t.Site, t.Private = "marked-"+t.Site, args[2] == "private"
		log = append(gwf.Append(append(log, gwf.Prefix...), t, 443), '\n')
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), log, 0o600))
}

// scriptRelay serves logs on a new socket, whose path goes in $NAME: relay NAME EVENT LOG...
// It sends them once to the first subscriber, and then creates the file NAME.sent.
func scriptRelay(ts *testscript.TestScript, _ bool, args []string) {
	dir, err := os.MkdirTemp("", "r") // a socket's path must be short
	ts.Check(err)
	path, sent := filepath.Join(dir, "s"), ts.MkAbs(args[0]+".sent")
	server, err := torctl.Listen(path, args[1])
	ts.Check(err)
	ts.Setenv(args[0], path)
	var logs string
	for _, name := range args[2:] {
		logs += ts.ReadFile(name)
	}
	ctx, cancel := context.WithTimeout(context.Background(), scriptPatience)
	ts.Defer(func() {
		cancel()
		server.Close()
		_ = os.RemoveAll(dir)
	})
	go func() {
		if server.AwaitSubscriber(ctx) != nil {
			return
		}
		for line := range strings.Lines(logs) {
			server.Publish(ctx, []byte(strings.TrimPrefix(strings.TrimSpace(line), gwf.Prefix)))
		}
		_ = os.WriteFile(sent, nil, 0o600) // or await fails
	}()
}

// scriptAwait waits until a file exists and holds some words: await FILE [WORD...]
func scriptAwait(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(scriptPatience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if text, err := os.ReadFile(ts.MkAbs(args[0])); err == nil && strings.Contains(string(text), strings.Join(args[1:], " ")) {
			return
		}
	}
	ts.Fatalf("waited in vain for %v", args)
}

// scriptHolds checks that the files anywhere below a folder are just the named ones: holds DIR FILE...
func scriptHolds(ts *testscript.TestScript, _ bool, args []string) {
	var found []string
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(args[0])), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found = append(found, path)
		}
		return err
	}))
	if !slices.Equal(found, args[1:]) {
		ts.Fatalf("%s holds %v", args[0], found)
	}
}

// scriptSameMetrics checks that standard output has every metric of a JSON result, interval and all: same-metrics FILE.
func scriptSameMetrics(ts *testscript.TestScript, _ bool, args []string) {
	var got, want struct{ Metrics map[string]any }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &got))
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &want))
	if len(want.Metrics) == 0 {
		ts.Fatalf("%s has no metrics", args[0])
	}
	for name, metric := range want.Metrics {
		if !reflect.DeepEqual(got.Metrics[name], metric) {
			ts.Fatalf("%s is %v, want %v", name, got.Metrics[name], metric)
		}
	}
}
