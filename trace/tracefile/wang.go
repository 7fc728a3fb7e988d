package tracefile

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/telltale-privacy/telltale/internal/seconds"
	"github.com/telltale-privacy/telltale/trace"
)

// wangFormat has a file for each visit, with lines of seconds and direction. In its variants the
// direction is a signed size or a dummy mark, the time is in nanoseconds, or there is no time.
type wangFormat struct{}

const (
	zeroSize       problem = "lines of size 0, which have no direction, were left out"
	nanosecondFile problem = "files whose times are large whole numbers were read as nanoseconds"
)

func (wangFormat) name() string { return "wang" }

func (wangFormat) recognize(_ string, head []byte) bool {
	p := wangParser{wholeTimes: true}
	return startsWithCells(head, func(line []byte) bool {
		c, ok := p.parse(line)
		const mostColumns = 4 // a proxy's log also begins with a time and a number
		if p.header == nil && ok && len(appendFields(nil, line)) > mostColumns {
			return false
		}
		return ok && (p.columns == 2 || c.direction == trace.Incoming || !p.sized && c.direction != 0)
	})
}

func (wangFormat) read(r *reading) error {
	return r.readVisit(maxTextSize, checkText, func(b *batch, data []byte) error {
		p := wangParser{wholeTimes: bytes.IndexByte(data[max(len(data)-256, 0):], '.') < 0}
		t, err := b.parseText(data, p.quick, p.parse)
		if p.columns == 1 && t.mostlyUnreadable() { // the first line misled
			p = wangParser{wholeTimes: p.wholeTimes, columns: 2}
			t, err = b.parseText(data, p.quick, p.parse)
		}
		if p.wholeTimes && p.fractions {
			p = wangParser{columns: 2}
			t, err = b.parseText(data, p.quick, p.parse)
		}
		if err != nil {
			return err
		}
		if p.columns == 1 {
			t.Times = nil
		} else if p.wholeTimes && !scaleSeconds(t.Times) {
			t.notes.add(nanosecondFile, 1, b.file.path, 0)
		}
		settleSizes(&t.Trace)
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

	header    *wangHeader
	begun     bool // a cell has been read
	columns   int  // of the first cell: 2, or 1 for a direction alone
	fractions bool // some time was no whole number
	sized     bool // some direction was a size
	zeros     int
}

// A wangHeader says where a table has its time and its direction. It counts from the last column,
// since a data frame writes a first one without a name.
type wangHeader struct{ when, signed int }

func parseHeader(fields [][]byte) *wangHeader {
	find := func(prefixes ...string) int {
		for _, prefix := range prefixes {
			for i, name := range fields {
				if bytes.HasPrefix(bytes.ToLower(name), []byte(prefix)) {
					return len(fields) - i
				}
			}
		}
		return 0
	}
	if h := (wangHeader{find("time", "sec"), find("dir", "sign", "size", "len")}); h.when > 0 && h.signed > 0 {
		return &h
	}
	return nil
}

func (p *wangParser) quick(data []byte) (cell, int) {
	if p.columns != 2 || p.wholeTimes || p.header != nil {
		return cell{}, 0
	}
	at, n := seconds.ParsePrefix(data)
	const longestEnd = len("\t-1\r\n")
	if n == 0 || n > maxTextLine-longestEnd || len(data)-n < longestEnd || data[n] != '\t' && data[n] != ' ' && data[n] != ',' {
		return cell{}, 0
	}
	minus := 0
	if data[n+1] == '-' {
		minus = 1
	}
	c, end := cell{at: at, direction: int8(1 - 2*minus)}, n+1+minus
	switch {
	case data[end] != '1':
	case data[end+1] == '\n':
		return c, end + 2
	case data[end+1] == '\r' && data[end+2] == '\n':
		return c, end + 3
	}
	return cell{}, 0
}

func (p *wangParser) parse(line []byte) (cell, bool) {
	fields := appendFields(make([][]byte, 0, 8), line)
	if h, n := p.header, len(fields); h != nil && n >= max(h.when, h.signed) {
		fields = append(fields[:0], fields[n-h.when], fields[n-h.signed])
	}
	c, ok := p.parseFields(fields[:min(len(fields), 2)])
	if !ok && !p.begun && p.header == nil {
		p.header = parseHeader(fields)
	}
	return c, ok
}

func (p *wangParser) parseFields(fields [][]byte) (c cell, ok bool) {
	if len(fields) == 0 || p.columns != 0 && p.columns != len(fields) {
		return c, false
	}
	value, err := strconv.ParseFloat(string(plainNumber(fields[len(fields)-1])), 64)
	size := math.Abs(value)
	if err != nil || size != math.Trunc(size) || size > math.MaxInt32 {
		return c, false
	}
	if len(fields) == 2 {
		if c.at, ok = p.parseTime(fields[0]); !ok {
			return c, false
		}
	}
	if size == 0 {
		p.zeros++
		return c, true
	}
	c.direction, c.size = directionOf(value), int32(size)
	p.begun, p.columns, p.sized = true, len(fields), p.sized || size != 1 && !isMark(c.size)
	return c, true
}

func (p *wangParser) parseTime(field []byte) (time.Duration, bool) {
	if p.wholeTimes {
		if at, ok := parseNanoseconds(field); ok {
			return at, true
		}
	}
	at, ok := seconds.Parse(plainNumber(field))
	p.fractions = p.fractions || ok
	return at, ok
}

// plainNumber undoes a decimal comma and a typographic minus sign.
func plainNumber(number []byte) []byte {
	if bytes.IndexByte(number, ',') < 0 && number[0] < utf8.RuneSelf {
		return number
	}
	return bytes.Replace(bytes.Replace(number, []byte(","), []byte("."), 1), []byte("\u2212"), []byte("-"), 1)
}

// directionOf goes by the sign bit, so that it tells 0 from -0.
func directionOf(signed float64) int8 {
	if math.Signbit(signed) {
		return trace.Incoming
	}
	return trace.Outgoing
}

// appendWang appends t as a Wang-style file. Dummy cells get FRONT's mark.
func appendWang(b []byte, t trace.Trace) []byte {
	for i, direction := range t.Directions {
		if t.Times != nil {
			b = append(seconds.Append(b, t.Times[i]), '\t')
		}
		signed := int64(direction)
		if t.Sizes != nil {
			signed *= int64(t.Sizes[i])
		} else if t.Padding != nil && t.Padding[i] {
			signed *= frontMark
		}
		b = append(strconv.AppendInt(b, signed, 10), '\n')
	}
	return b
}
