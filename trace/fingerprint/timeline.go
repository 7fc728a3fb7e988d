package fingerprint

import "slices"

const (
	firstStride    = 25 // at least minAggregate, so that no step of a curve shows one circuit
	maxCheckpoints = 4096
	earlyTraces    = 1000
	paperWindow    = 10_000
	curvePoints    = 200
)

// A checkpoint is the outcomes from the start of a stream up to some trace.
type checkpoint struct {
	outcomes
	sitesKnown int
}

// A timeline keeps evenly spaced checkpoints. When it is full, it doubles their spacing.
type timeline struct {
	thinnings int
	spaced    []checkpoint
	early     []checkpoint // of the first traces, never thinned
	latest    checkpoint
}

func (t *timeline) stride() int { return firstStride << t.thinnings }

func (t *timeline) add(c checkpoint) {
	t.latest = c
	n := int(c.traces())
	if n <= earlyTraces && n%firstStride == 0 {
		t.early = append(t.early, c)
	}
	if n%t.stride() != 0 {
		return
	}
	if t.spaced = append(t.spaced, c); len(t.spaced) == maxCheckpoints {
		for i := range maxCheckpoints / 2 {
			t.spaced[i] = t.spaced[2*i+1]
		}
		t.spaced = t.spaced[:maxCheckpoints/2]
		t.thinnings++
	}
}

// A window is the outcomes of a run of traces.
type window struct {
	checkpoint
	end int // how many traces of the stream had been scored at its end
}

// windows slides a window of about the given width over the stream, and returns the width that it used.
// With 0, that is the paper's, or a tenth of a shorter stream.
func (t *timeline) windows(width int) ([]window, int) {
	if width == 0 {
		width = min(paperWindow, int(t.latest.traces())/10)
	}
	strides := max(1, (width+t.stride()/2)/t.stride())
	checkpoints := slices.Clone(t.spaced)
	if n := len(checkpoints); n > 0 {
		// The last step takes in the remainder, which might be a single circuit.
		checkpoints[n-1] = t.latest
	}
	return slide(checkpoints, strides), strides * t.stride()
}

// slide returns at most curvePoints windows, each over the given number of checkpoints.
func slide(checkpoints []checkpoint, width int) []window {
	var windows []window
	for i := len(checkpoints) - 1; i >= 0; i -= 1 + len(checkpoints)/curvePoints {
		w := window{checkpoints[i], int(checkpoints[i].traces())}
		if i >= width {
			w.outcomes = w.plus(-1, checkpoints[i-width].outcomes)
		}
		windows = append(windows, w)
	}
	slices.Reverse(windows)
	return windows
}
