package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/telltale-privacy/telltale/internal/prose"
)

const (
	// redrawEvery is also how long a command runs before its progress shows, so that quick ones don't flicker.
	redrawEvery = 250 * time.Millisecond
	// A step without a total is taken to be over once it has been quiet for this long.
	quietFor = time.Second
)

// A meter keeps one line of progress on a terminal. Anywhere else it writes nothing.
// The line is redrawn by the clock, so that it also moves while no step reports.
type meter struct {
	out   io.Writer
	width int // 0 if out is no terminal
	now   func() time.Time

	mu      sync.Mutex // guards out and all below
	current *step      // the one that reported last
	shown   int        // the length of the line on the screen
	frame   int
	stopped bool
}

// A step is one part of a command's work.
type step struct {
	label              string
	first, done, total int // a resumed step does not start from 0
	began, heard       time.Time
}

// startMeter returns a running meter. Stop it before printing on standard output.
func startMeter(ctx context.Context, out io.Writer) *meter {
	m := &meter{out: out, width: terminalWidth(out), now: time.Now}
	if m.width > 0 {
		go func() {
			for range time.Tick(redrawEvery) {
				if !m.redraw(ctx.Err() != nil) {
					return
				}
			}
		}()
	}
	return m
}

// step returns the callback of one step, whose clock starts at its first call.
func (m *meter) step(label string) func(done, total int) {
	if m.width == 0 {
		return func(int, int) {}
	}
	s := &step{label: label}
	return func(done, total int) {
		m.mu.Lock()
		defer m.mu.Unlock()
		s.done, s.total, s.heard = done, total, m.now()
		if s.began.IsZero() {
			s.began, s.first = s.heard, done
		}
		m.current = s
	}
}

// redraw reports whether the meter still runs.
func (m *meter) redraw(interrupted bool) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stopped {
		return false
	}
	text := m.current.text(m.now())
	if interrupted {
		text = "Stopping; another Ctrl-C ends it at once"
	}
	m.draw(fmt.Sprintf("%c %s", `|/-\`[m.frame%4], text))
	m.frame++
	return true
}

func (s *step) text(now time.Time) string {
	switch {
	case s == nil, s.total > 0 && s.done >= s.total, s.total <= 0 && now.Sub(s.heard) > quietFor:
		return "Working"
	case s.total <= 0:
		return s.label + "  " + prose.Number(s.done)
	}
	const cells = 20
	share := max(float64(s.done)/float64(s.total), 0)
	full := int(share * cells)
	text := fmt.Sprintf("%s  %s%s %3d%%", s.label, strings.Repeat("█", full), strings.Repeat("░", cells-full), int(share*100))
	if s.done > s.first {
		left := time.Duration(float64(s.heard.Sub(s.began)) * float64(s.total-s.done) / float64(s.done-s.first))
		text += fmt.Sprintf("  %s left", max(left.Round(time.Second), time.Second))
	}
	return text
}

// draw overwrites the line with spaces, which works on terminals that know no escape sequences.
func (m *meter) draw(text string) {
	line := []rune(text)
	line = line[:min(len(line), m.width-1)]
	fmt.Fprintf(m.out, "\r%-*s\r", m.shown, string(line))
	m.shown = len(line)
}

// note writes a line that stays, in place of the line of progress.
func (m *meter) note(text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.clear()
	fmt.Fprintln(m.out, text)
}

// stop takes the line off the screen for good.
func (m *meter) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.clear()
	m.stopped = true
}

func (m *meter) clear() {
	if m.shown > 0 {
		m.draw("")
	}
}
