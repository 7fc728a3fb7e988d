package tracefile

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/telltale-privacy/telltale/internal/seconds"
	"github.com/telltale-privacy/telltale/trace"
)

// wangFormat has a file for each visit, with lines of seconds and direction. In its variants the
// direction is a signed size or a dummy mark, the time is in nanoseconds, or there is no time.
type wangFormat struct{}

// The sizes by which FRONT and Glue mark dummy cells.
const (
	frontMark = 888
	glueMark  = 999
)

const (
	zeroSize       problem = "lines of size 0, which have no direction, were left out"
	nanosecondFile problem = "files whose times are large whole numbers were read as nanoseconds"
)

func (wangFormat) name() string { return "wang" }

func (wangFormat) recognize(_ string, head []byte) bool {
	return startsWithCells(head, func(line []byte) bool {
		p := wangParser{wholeTimes: true}
		c, ok := p.parse(line)
		return ok && (p.columns == 2 || !p.sized || c.direction == trace.Incoming)
	})
}

func (wangFormat) read(r *reading) error {
	return r.readVisit(maxTextSize, func(b *batch, data []byte) error {
		p := wangParser{wholeTimes: bytes.IndexByte(data[max(len(data)-256, 0):], '.') < 0}
		t, err := parseText(b.file.path, data, p.parse)
		if p.wholeTimes && p.fractions {
			p = wangParser{}
			t, err = parseText(b.file.path, data, p.parse)
		}
		if err != nil {
			return err
		}
		if p.columns == 1 {
			t.Times = nil
		} else if p.wholeTimes && !scaleSeconds(t.Times) {
			t.notes.add(nanosecondFile, 1, b.file.path, 0)
		}
		if p.sized { // among real sizes, 888 is one like any other
			t.Padding = nil
		}
		t.notes.add(zeroSize, p.zeros, b.file.path, 0)
		return b.keepText(t)
	})
}

// scaleSeconds turns whole numbers of seconds into durations. It reports false, and leaves them, if
// they are too large or too far apart to be the seconds of one visit.
func scaleSeconds(times []time.Duration) bool {
	const day = 24 * 60 * 60
	if len(times) > 0 && (slices.Max(times) >= seconds.Max || slices.Max(times)-slices.Min(times) >= day) {
		return false
	}
	for i := range times {
		times[i] = time.Duration(int64(times[i]) * int64(time.Second))
	}
	return true
}

type wangParser struct {
	wholeTimes bool // leave whole times as they are written, since their unit is not yet known

	columns   int  // of the first cell: 2, or 1 for a direction alone
	fractions bool // some time was no whole number
	sized     bool // some direction was a size
	zeros     int
}

func (p *wangParser) parse(line []byte) (cell, bool) {
	if at, n := seconds.ParsePrefix(line); n > 0 && p.columns == 2 && !p.wholeTimes {
		switch string(line[n:]) {
		case "\t-1", "\t-1\r", " -1":
			return cell{at: at, direction: trace.Incoming}, true
		case "\t1", "\t1\r", " 1":
			return cell{at: at, direction: trace.Outgoing}, true
		}
	}
	return p.parseVariant(line)
}

func (p *wangParser) parseVariant(line []byte) (c cell, ok bool) {
	when, signed := firstFields(line)
	columns := 2
	if len(signed) == 0 {
		columns, signed = 1, when
	} else if c.at, ok = p.parseTime(when); !ok {
		return c, false
	}
	value, err := strconv.ParseFloat(string(withDecimalPoint(signed)), 64)
	size := math.Abs(value)
	if err != nil || size != math.Trunc(size) || size > math.MaxInt32 || p.columns != 0 && p.columns != columns {
		return c, false
	}
	if size == 0 {
		p.zeros++
		return c, true
	}
	c.direction, c.padding = directionOf(value), isMark(size)
	p.columns, p.sized = columns, p.sized || size != 1 && !c.padding
	return c, true
}

func (p *wangParser) parseTime(field []byte) (time.Duration, bool) {
	if p.wholeTimes {
		if at, ok := parseNanoseconds(field); ok {
			return at, true
		}
	}
	at, ok := seconds.Parse(withDecimalPoint(field))
	p.fractions = p.fractions || ok
	return at, ok
}

func withDecimalPoint(number []byte) []byte {
	if bytes.IndexByte(number, ',') < 0 {
		return number
	}
	return bytes.Replace(number, []byte(","), []byte("."), 1)
}

// directionOf goes by the sign bit, so that it tells 0 from -0.
func directionOf(signed float64) int8 {
	if math.Signbit(signed) {
		return trace.Incoming
	}
	return trace.Outgoing
}

func isMark(size float64) bool { return size == frontMark || size == glueMark }

// appendWang appends t as a Wang-style file. Dummy cells get FRONT's mark.
func appendWang(b []byte, t trace.Trace) []byte {
	for i, direction := range t.Directions {
		if t.Times != nil {
			b = append(seconds.Append(b, t.Times[i]), '\t')
		}
		signed := int64(direction)
		if t.Padding != nil && t.Padding[i] {
			signed *= frontMark
		}
		b = append(strconv.AppendInt(b, signed, 10), '\n')
	}
	return b
}
