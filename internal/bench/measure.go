package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const rowLayout = "%-28s %-6s %10s %9s %9s %9s %11s %8s\n"

// A measurement is one run of a process, from its start to its end.
type measurement struct {
	wall, cpu time.Duration
	peak      int64 // bytes in memory, or 0 where the system does not tell
	stdout    []byte
	items     float64
}

func (m measurement) rate() float64 { return m.items / m.wall.Seconds() }

// metric returns a value from the JSON that the process printed, or 0 if it is not there.
func (m measurement) metric(name string) float64 {
	var document struct {
		Metrics map[string]struct{ Value float64 }
	}
	if json.Unmarshal(m.stdout, &document) != nil {
		return 0
	}
	return document.Metrics[name].Value
}

func (m measurement) print(name, size string, inputBytes int64) {
	figure := func(x float64) string {
		if x == 0 {
			return "-"
		}
		return fmt.Sprintf("%.0f", x)
	}
	seconds := func(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
	fmt.Printf(rowLayout, name, size, figure(m.items), seconds(m.wall), seconds(m.cpu), figure(float64(m.peak)/(1<<20)),
		figure(m.rate()), figure(float64(inputBytes)/1e6/m.wall.Seconds()))
}

// time measures a case and prints its row.
func (b *bench) time(ctx context.Context, c benchCase, size string) (m measurement, err error) {
	defer func() {
		if err != nil {
			fmt.Printf("%-28s %-6s failed\n", c.name, size)
			err = fmt.Errorf("%s, %s: %w", c.name, size, err)
		}
	}()
	c.command = strings.NewReplacer("VISITS", strconv.Itoa(sizes[size].labVisits), "DEVICE", b.device).Replace(c.command)
	var path string
	var inputBytes int64
	if c.input != "" {
		if path, err = b.input(ctx, c.input, size); err != nil {
			return m, err
		}
		if inputBytes, err = bytesOnDisk(path); err != nil {
			return m, err
		}
		if err := b.count(ctx, c.input, path); err != nil {
			return m, err
		}
	}
	if m, err = b.median(func() (measurement, error) { return b.runOnce(ctx, c, path) }); err != nil {
		return m, err
	}
	m.items = b.counted[path]
	if c.items != "" {
		m.items, inputBytes = m.metric(c.items), 0
	}
	m.print(c.name, size, inputBytes)
	return m, nil
}

// count learns how many traces or requests an input holds, which also brings it into the system's cache.
func (b *bench) count(ctx context.Context, kind, path string) error {
	if b.counted[path] > 0 {
		return nil
	}
	m, err := b.runOnce(ctx, benchCase{command: inspect(kind)}, path)
	b.counted[path] = m.metric("traces") + m.metric("requests")
	return err
}

func (b *bench) median(run func() (measurement, error)) (measurement, error) {
	runs := make([]measurement, max(b.repeat, 1))
	for i := range runs {
		var err error
		if runs[i], err = run(); err != nil {
			return measurement{}, err
		}
	}
	slices.SortFunc(runs, func(a, b measurement) int { return cmp.Compare(a.wall, b.wall) })
	return runs[len(runs)/2], nil
}

func (b *bench) runOnce(ctx context.Context, c benchCase, input string) (measurement, error) {
	out, err := os.MkdirTemp("", "telltale-out")
	if err != nil {
		return measurement{}, err
	}
	defer os.RemoveAll(out)
	socket := filepath.Join(out, "s")
	args := strings.Fields(c.command)
	for i := range args {
		args[i] = strings.NewReplacer("IN", input, "OUT", out, "SOCKET", socket).Replace(args[i])
	}
	cmd := exec.CommandContext(ctx, b.program, args...)
	cmd.Env = append(os.Environ(), strings.Fields(c.env)...)
	if slices.Contains(args, socket) {
		return measureMonitor(ctx, cmd, socket, input)
	}
	return measure(cmd)
}

func measure(cmd *exec.Cmd) (measurement, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	if cmd.Stderr == nil {
		cmd.Stderr = &stderr
	}
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return measurement{}, fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	state := cmd.ProcessState
	cpu := state.UserTime() + state.SystemTime()
	return measurement{wall: time.Since(began), cpu: cpu, peak: peakMemory(state), stdout: stdout.Bytes()}, nil
}
