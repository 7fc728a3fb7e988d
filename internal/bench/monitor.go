package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/internal/torctl"
)

// measureMonitor plays a relay that sends a log as fast as it can and hangs up. The monitor is then
// interrupted, and scores what it has queued before it ends.
func measureMonitor(ctx context.Context, cmd *exec.Cmd, socket, log string) (measurement, error) {
	relay, err := torctl.Listen(socket, "GWF")
	if err != nil {
		return measurement{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	sent := make(chan error, 1)
	go func() {
		defer relay.Close()
		sent <- replay(ctx, relay, log)
	}()
	notices := &interrupter{cmd: cmd}
	cmd.Stderr = notices
	m, err := measure(cmd)
	cancel()
	if err := errors.Join(err, <-sent); err != nil {
		return m, fmt.Errorf("%w: %s", err, notices.text)
	}
	if dropped := m.metric("dropped_events"); dropped > 0 {
		return m, fmt.Errorf("the monitor dropped %.0f events", dropped)
	}
	return m, nil
}

func replay(ctx context.Context, relay *torctl.Server, log string) error {
	file, err := os.Open(log)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := relay.AwaitSubscriber(ctx); err != nil {
		return err
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		relay.Publish(ctx, bytes.TrimPrefix(lines.Bytes(), []byte(gwf.Prefix)))
	}
	return lines.Err()
}

// An interrupter reads a monitor's standard error, and presses Ctrl-C once the monitor has read all events.
type interrupter struct {
	cmd     *exec.Cmd
	text    []byte
	pressed bool
}

func (i *interrupter) Write(text []byte) (int, error) {
	i.text = append(i.text, text...)
	if !i.pressed && bytes.Contains(i.text, []byte("lost the connection")) {
		i.pressed = true
		if i.cmd.Process.Signal(os.Interrupt) != nil { // Windows cannot send it
			return len(text), i.cmd.Process.Kill()
		}
	}
	return len(text), nil
}
