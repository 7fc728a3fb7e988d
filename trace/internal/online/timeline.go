package online

import "slices"

const (
	firstStride    = 25 // at least minAggregate, so that no step of a curve shows one circuit
	maxCheckpoints = 4096
	earlyTraces    = 1000
	paperWindow    = 10_000
	curvePoints    = 200
)

// A Timeline holds rates over a sliding window, against the number of traces scored.
type Timeline struct {
	Width                       int // of the window, in traces
	Accuracy, Precision, Recall Curve
	Chance                      Curve // the paper's reference: a uniform guess among the sites seen so far
	Baseline                    Curve // always saying "unmonitored"; empty in a closed world
}

// timelines returns the paper's figures 5 and 13. Only a long stream has a timeline of its first traces.
func (y *tally) timelines(wantedWidth int) (whole, early Timeline) {
	if y.total.traces() >= 10*earlyTraces {
		const strides = 4
		early = y.curves(slide(y.history.early, strides), strides*firstStride)
	}
	return y.curves(y.history.windows(wantedWidth)), early
}

func (y *tally) curves(windows []window, width int) Timeline {
	t := Timeline{Width: width}
	for _, w := range windows {
		x := float64(w.end)
		if t.Accuracy.add(x, w.accuracy()); w.sitesKnown > 0 {
			t.Chance.add(x, 1/float64(w.sitesKnown))
		}
		if y.total.unmonitored() > 0 {
			t.Baseline.add(x, w.baseline())
		}
		if y.tooFew(w.monitored()) {
			continue
		}
		if t.Recall.add(x, w.recall()); !y.tooFew(w.named()) {
			t.Precision.add(x, w.precision())
		}
	}
	return t
}

// A checkpoint is the outcomes from the start of a stream up to some trace.
type checkpoint struct {
	outcomes
	sitesKnown int
}

// A history keeps evenly spaced checkpoints. When it is full, it doubles their spacing.
type history struct {
	thinnings int
	spaced    []checkpoint
	early     []checkpoint // of the first traces, never thinned
	latest    checkpoint
}

func (t *history) stride() int { return firstStride << t.thinnings }

func (t *history) add(c checkpoint) {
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
func (t *history) windows(width int) ([]window, int) {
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
