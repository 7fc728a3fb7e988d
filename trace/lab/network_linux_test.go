package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// TestRealTor ends a network in each way that it can end. The networks mostly wait, so all run at once.
func TestRealTor(t *testing.T) {
	if _, err := findPrograms(false); err != nil {
		t.Skip(err)
	}
	var running sync.WaitGroup
	for name, test := range map[string]func(t *testing.T, tempDir string){
		"normal end":             testNormalEnd,
		"killed relay":           testKilledRelay,
		"interrupted in browser": testInterruptedBrowser,
	} {
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				tempDir := t.TempDir()
				test(t, tempDir)
				checkNothingLeft(t, tempDir)
			})
		})
	}
	running.Wait()
}

func checkNothingLeft(t *testing.T, tempDir string) {
	if left, _ := os.ReadDir(tempDir); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name())
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second) // a killed process takes a moment to go
	defer cancel()
	if poll(ctx, slowPoll, func() bool { return len(processesIn(tempDir)) == 0 }) != nil {
		t.Errorf("processes are left: %q", processesIn(tempDir))
	}
}

// processesIn returns the command lines that mention a folder.
func processesIn(dir string) (commands []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if command, _ := os.ReadFile(file); strings.Contains(string(command), dir) {
			commands = append(commands, string(command))
		}
	}
	return commands
}

func count(t trace.Trace, direction int8) (n int) {
	for _, d := range t.Directions {
		if d == direction {
			n++
		}
	}
	return n
}

func testNormalEnd(t *testing.T, tempDir string) {
	const delay = 15 * time.Millisecond
	sizes := map[string]int{"small": 3000, "large": 200_000}
	files := map[string]string{}
	for name, size := range sizes {
		files[name+".jpg"] = strings.Repeat("x", size) // pictures are not compressed
	}
	dir := writeFolder(t, files)
	r, err := Run(t.Context(), Config{
		Sites:  []Site{{"small", dir, "small.jpg"}, {"large", dir, "large.jpg"}, {"broken", dir, "gone.html"}},
		Visits: 2, Delay: delay, Jitter: time.Millisecond, TempDir: tempDir,
		Progress: func(done, _ int) {
			if n := len(processesIn(tempDir)); done == 0 && n != int(nodes) {
				t.Errorf("%d processes run, want %d", n, nodes)
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	var report result.Result
	r.Annotate(&report)
	if failed, _ := report.Metric("visits_failed"); failed.Value != 2 || !strings.Contains(report.Warnings[0], "page gone.html of broken") {
		t.Errorf("%v visits failed, with warnings %q; want the 2 to the broken site", failed.Value, report.Warnings)
	}
	if len(r.Exit.Traces) != 4 || len(r.Entry.Traces) != 4 {
		t.Fatalf("got %d and %d traces, want the 4 of the sites that work", len(r.Exit.Traces), len(r.Entry.Traces))
	}
	for i, exit := range r.Exit.Traces {
		entry := r.Entry.Traces[i]
		if want := fmt.Sprintf("%s-%d", entry.Site, i/2); exit.Name != want || entry.Name != want {
			t.Errorf("traces are named %s and %s, want %s", exit.Name, entry.Name, want)
		}
		checkCells(t, exit, 1, sizes[exit.Site])
		checkCells(t, entry, 3, sizes[entry.Site])
		if gap := exit.Times[2] - exit.Times[1]; gap < 6*delay {
			t.Errorf("the exit waited %s for the client, three links away", gap)
		}
		if gap := entry.Times[5] - entry.Times[4]; gap < 4*delay {
			t.Errorf("the entry waited %s for the exit, two links away", gap)
		}
	}
}

// checkCells compares the trace of one download with what Tor's cell format predicts.
func checkCells(t *testing.T, got trace.Trace, handshakes, bodySize int) {
	const (
		headerSize  = 150 // of the HTTP response, to within a digit of the length
		sendmeEvery = 31  // cells of data
	)
	// A cell holds 498 bytes of data, or 488 with the relay encryption of Tor 0.4.9. For the small body, both
	// give one count. A large one also comes in several reads, and the exit may not fill the last cell of each.
	least, most := (headerSize+bodySize+497)/498, (headerSize+bodySize+487)/488+bodySize/8192
	data := count(got, trace.Incoming) - handshakes - 1 // CONNECTED
	if data < least || data > most {
		t.Errorf("%s after %d handshakes: %d cells of data, want %d to %d", got.Name, handshakes, data, least, most)
	}
	if out, want := count(got, trace.Outgoing), handshakes+3+data/sendmeEvery; out != want { // BEGIN, the request, END
		t.Errorf("%s after %d handshakes: %d outgoing cells, want %d", got.Name, handshakes, out, want)
	}
	// The handshakes, then BEGIN and CONNECTED, then the request and its first data.
	if want := slices.Repeat([]int8{trace.Outgoing, trace.Incoming}, handshakes+2); !slices.Equal(got.Directions[:len(want)], want) {
		t.Errorf("%s begins %v, want %v", got.Name, got.Directions[:len(want)], want)
	}
}

func testKilledRelay(t *testing.T, tempDir string) {
	_, err := Run(t.Context(), Config{Sites: GeneratedSites(2), Visits: 100, TempDir: tempDir, Progress: func(done, _ int) {
		if done != 1 {
			return
		}
		files, _ := filepath.Glob(filepath.Join(tempDir, "*", "entry", "pid"))
		text, _ := os.ReadFile(files[0])
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		if err != nil || syscall.Kill(pid, syscall.SIGKILL) != nil {
			t.Errorf("cannot kill the relay with the ID %q", text)
		}
	}})
	if err == nil || !strings.Contains(err.Error(), "entry tor stopped (signal: killed)") {
		t.Errorf("got %v, want an error that names the relay", err)
	}
}

// testInterruptedBrowser uses the worker's news directly, since an interrupted Run returns no traces.
func testInterruptedBrowser(t *testing.T, tempDir string) {
	found, err := findPrograms(true)
	if err != nil {
		t.Skip(err)
	}
	site := GeneratedSites(1)[0]
	order := workOrder{Programs: found, Visits: slices.Repeat([]visit{{Site: site, Page: "index.html"}}, 100)}
	size := 0
	for name, content := range generate(site.Name, order.Seed, 0) {
		if strings.HasPrefix(name, "picture0") || strings.HasSuffix(name, ".js") || name == "index.html" {
			size += len(content)
		}
	}

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	visits := 0
	err = supervise(ctx, tempDir, order, func(n news) {
		if n.Ready != nil {
			return
		}
		if cells := count(n.Exit, trace.Incoming); cells < size/498 { // as it would be with a cache
			t.Errorf("visit %d has %d cells for %d bytes, after the failures %q", visits, cells, size, n.Failures)
		}
		if visits++; visits == 2 {
			interrupt()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after %d visits, want the context's error", err, visits)
	}
}
