package format

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"github.com/telltale-privacy/telltale/internal/seconds"
	"github.com/telltale-privacy/telltale/trace/internal/column"
)

// wfdefFormat has a file for each visit, from WFDefProxy: lines of time, signed real bytes and signed dummy bytes.
// They stand alone, or end the lines of the proxy's log.
type wfdefFormat struct{}

const (
	wfdefLogMark  = "[TRACE_LOG]"
	wfdefCellSize = 536 // a cell in its TLS record, which the proxy's defenses send in one frame
)

func (wfdefFormat) name() string { return "wfdef" }

// recognize has to tell the columns from time, size and anything else. It takes a dummy, or the proxy's clock.
func (wfdefFormat) recognize(_ string, head []byte) bool {
	if bytes.Contains(head, []byte(wfdefLogMark)) {
		return true
	}
	frames, others, sure := 0, 0, false
	for line := range bytes.Lines(withLineFeeds(head)) {
		f, ok := parseFrame(line)
		if !ok {
			if others++; others > maxHeadingLines || frames == 0 && line[0]-'0' <= 9 && bytes.HasSuffix(line, []byte("1\n")) {
				return false
			}
			continue
		}
		sure = sure || f.real == 0 && f.dummy > 1 || f.at >= column.SinceEpoch && f.whole && f.real > 1
		if frames++; sure && frames >= linesJudged {
			break
		}
	}
	return frames > others && sure
}

// A frame is one line.
type frame struct {
	at          time.Duration
	whole       bool // the time has no unit yet
	direction   int8
	real, dummy int32 // bytes
}

func parseFrame(line []byte) (f frame, ok bool) {
	fields := appendFields(make([][]byte, 0, 8), bytes.TrimSuffix(line, []byte("\n")))
	if len(fields) != 3 {
		return f, false
	}
	if f.at, f.whole = parseNanoseconds(fields[0]); !f.whole {
		if f.at, ok = seconds.Parse(plainNumber(fields[0])); !ok { // a data frame may have made a float of nanoseconds
			at, err := strconv.ParseFloat(string(plainNumber(fields[0])), 64)
			if f.at, f.whole = time.Duration(at), true; err != nil || !(at > 0 && at < maxTicks) {
				return f, false
			}
		}
	}
	for i, to := range []*int32{&f.real, &f.dummy} {
		size, direction, ok := parseSize(fields[1+i])
		if !ok || size > 0 && f.direction == -direction {
			return f, false
		}
		if *to = size; size > 0 {
			f.direction = direction
		}
	}
	return f, true
}

func (wfdefFormat) read(r *reading) error {
	return r.readVisit(maxTextSize, checkText, func(b *batch, data []byte) error {
		var t text
		t.Directions, t.Times = b.room(0)
		isLog, whole := bytes.Contains(data, []byte(wfdefLogMark)), true
		err := t.eachLine(b.file.Path, data, func(line []byte) bool {
			if _, rest, found := bytes.Cut(line, []byte(wfdefLogMark)); found {
				line = rest
			} else if isLog {
				return true // another of the proxy's messages
			}
			f, ok := parseFrame(line)
			if ok && f.direction != 0 && len(t.Directions) <= maxCells {
				whole = t.addFrame(f, whole)
			}
			return ok
		})
		if len(t.Directions) > maxCells {
			return errTooManyCells
		}
		if err == nil && whole {
			err = column.ScaleTimes(&t.Record, b.reader.unit)
		}
		if err != nil {
			return err
		}
		if b.directions, b.times = t.Directions, t.Times; !slices.Contains(t.Padding, true) {
			t.Padding = nil
		}
		return b.keepText(t)
	})
}

// addFrame adds as many cells as the bytes fill. One that carries any real byte is real.
// It reports whether all times are still whole numbers: beside one with a fraction, they are seconds.
func (t *text) addFrame(f frame, whole bool) bool {
	asSeconds := func(n time.Duration) time.Duration {
		return time.Duration(min(int64(n), seconds.Max) * int64(time.Second))
	}
	if whole && !f.whole {
		for i, at := range t.Times {
			t.Times[i] = asSeconds(at)
		}
	} else if !whole && f.whole {
		f.at = asSeconds(f.at)
	}
	for i := range max((f.real+f.dummy+wfdefCellSize/2)/wfdefCellSize, 1) {
		t.Directions, t.Times, t.Padding = append(t.Directions, f.direction), append(t.Times, f.at), append(t.Padding, i*wfdefCellSize >= f.real)
	}
	return whole && f.whole
}
