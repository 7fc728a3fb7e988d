package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/telltale-privacy/telltale/internal/prose"
)

// redrawEvery is also how long a step runs before it shows, so that quick ones don't flicker.
const redrawEvery = 200 * time.Millisecond

// A meter keeps one line of progress on a terminal. Anywhere else it writes nothing.
type meter struct {
	out   io.Writer
	width int // 0 if out is no terminal
	now   func() time.Time

	mu    sync.Mutex // guards out, shown and the state of each step
	shown int        // the length of the line on the screen
}

func newMeter(out io.Writer) *meter {
	return &meter{out: out, width: terminalWidth(out), now: time.Now}
}

// step returns the callback of one step, whose clock starts at its first call.
func (m *meter) step(label string) func(done, total int) {
	if m.width == 0 {
		return func(int, int) {}
	}
	var began, drawn time.Time
	var first int // a resumed step does not start from 0
	return func(done, total int) {
		m.mu.Lock()
		defer m.mu.Unlock()
		now := m.now()
		if began.IsZero() {
			began, drawn, first = now, now, done
		}
		if now.Sub(drawn) < redrawEvery {
			return
		}
		drawn = now
		if total <= 0 {
			m.draw(label + "  " + prose.Number(done))
			return
		}
		m.draw(label + "  " + bar(done, total) + timeLeft(now.Sub(began), done-first, total-done))
	}
}

func bar(done, total int) string {
	const cells = 20
	share := min(max(float64(done)/float64(total), 0), 1)
	full := int(share * cells)
	return fmt.Sprintf("%s%s %3d%%", strings.Repeat("█", full), strings.Repeat("░", cells-full), int(share*100))
}

func timeLeft(elapsed time.Duration, done, remaining int) string {
	if done <= 0 || remaining <= 0 {
		return ""
	}
	left := time.Duration(float64(elapsed) * float64(remaining) / float64(done))
	return fmt.Sprintf("  %s left", max(left.Round(time.Second), time.Second))
}

// draw overwrites the line with spaces, which works on terminals that know no escape sequences.
func (m *meter) draw(text string) {
	line := []rune(text)
	line = line[:min(len(line), m.width-1)]
	fmt.Fprintf(m.out, "\r%-*s\r", m.shown, string(line))
	m.shown = len(line)
}

// clear takes the line off the screen, to make way for other output.
func (m *meter) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.shown > 0 {
		m.draw("")
	}
}
