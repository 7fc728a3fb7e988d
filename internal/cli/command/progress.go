package command

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/telltale-privacy/telltale/internal/prose"
)

const (
	// redrawEvery is also how long a command runs before its progress shows, so that quick ones don't flicker.
	redrawEvery = 250 * time.Millisecond
	// A step without a total is taken to be over once it has been quiet for this long.
	quietFor = time.Second
)

// A meter keeps one line of progress on a terminal. Anywhere else it writes nothing.
type meter struct {
	out      io.Writer
	width    int           // 0 if out is no terminal
	progress *mpb.Progress // nil then, and once it has stopped
	bar      *mpb.Bar

	mu      sync.Mutex
	current step // the one that reported last
}

// A step is one part of a command's work.
type step struct {
	label              string
	first, done, total int // a resumed step does not start from 0
	began, heard       time.Time
}

// startMeter returns a running meter. Stop it before printing on standard output.
func startMeter(ctx context.Context, out io.Writer) *meter {
	m := &meter{out: out, width: TerminalWidth(out)}
	if m.width == 0 {
		return m
	}
	line := mpb.BarFillerFunc(func(w io.Writer, room decor.Statistics) error {
		if ctx.Err() != nil {
			_, err := io.WriteString(w, "Stopping; another Ctrl-C ends it at once")
			return err
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.current.draw(w, room.AvailableWidth, time.Now())
	})
	m.progress = mpb.New(mpb.WithOutput(out), mpb.WithRefreshRate(redrawEvery))
	spinner := decor.Spinner([]string{"| ", "/ ", "- ", `\ `})
	m.bar, _ = m.progress.Add(0, line, mpb.PrependDecorators(spinner)) // it fails only after Wait
	return m
}

// step returns the callback of one step, whose clock starts at its first call.
func (m *meter) step(label string) func(done, total int) {
	if m.width == 0 {
		return func(int, int) {}
	}
	s := step{label: label}
	return func(done, total int) {
		m.mu.Lock()
		defer m.mu.Unlock()
		s.done, s.total, s.heard = done, total, time.Now()
		if s.began.IsZero() {
			s.began, s.first = s.heard, done
		}
		m.current = s
	}
}

func (s step) draw(w io.Writer, width int, now time.Time) (err error) {
	switch {
	case s.total > 0 && s.done >= s.total, s.total <= 0 && now.Sub(s.heard) > quietFor:
		_, err = io.WriteString(w, "Working")
	case s.total <= 0:
		_, err = fmt.Fprintf(w, "%s  %s", s.label, prose.Number(s.done))
	default:
		tail := fmt.Sprintf(" %3d%%", 100*max(s.done, 0)/s.total)
		if s.done > s.first {
			left := time.Duration(float64(s.heard.Sub(s.began)) * float64(s.total-s.done) / float64(s.done-s.first))
			tail += fmt.Sprintf("  %s left", max(left.Round(time.Second), time.Second))
		}
		var bar strings.Builder
		err = barStyle.Fill(&bar, decor.Statistics{AvailableWidth: 20, Total: int64(s.total), Current: int64(s.done)})
		fmt.Fprintf(w, "%.*s", max(width-1, 0), s.label+"  "+bar.String()+tail)
	}
	return err
}

var barStyle = mpb.BarStyle().Lbound("").Filler("█").Tip("█").Padding("░").Rbound("").Build()

// note writes a line that stays, above the line of progress.
func (m *meter) note(text string) {
	out := m.out
	if m.progress != nil {
		out = m.progress
	}
	fmt.Fprintln(out, text)
}

// stop takes the line off the screen for good.
func (m *meter) stop() {
	if m.progress != nil {
		m.bar.Abort(true)
		m.progress.Wait()
		m.progress = nil
	}
}
