package format

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/telltale-privacy/telltale/internal/seconds"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/column"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// wangFormat has a file for each visit, with lines of seconds and direction. In its variants the
// direction is a signed size or a dummy mark, the time is in nanoseconds, or there is no time.
type wangFormat struct{}

const zeroSize record.Problem = "lines of size 0, which have no direction, were left out"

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
		if p.apart && p.header == nil && (p.sized || !column.AreSizes(t.Sizes)) {
			p = wangParser{wholeTimes: p.wholeTimes, columns: 2, twoColumns: true}
			t, err = b.parseText(data, p.quick, p.parse)
		}
		if p.columns == 1 {
			t.Times = nil
		} else if p.wholeTimes && err == nil {
			err = column.ScaleTimes(&t.Record, b.reader.unit)
		}
		if err != nil {
			return err
		}
		column.SettleSizes(&t.Record, !p.apart)
		t.notes.Add(zeroSize, p.zeros, b.file.Path, 0)
		return b.keepText(t)
	})
}

type wangParser struct {
	wholeTimes bool // leave whole times as they are written, since their unit is not yet known
	twoColumns bool // a third holds no sizes

	header    *wangHeader
	begun     bool // a cell has been read
	columns   int  // of the first cell: 2, or 1 for a direction alone
	fractions bool // some time was no whole number
	sized     bool // some direction was a size
	apart     bool // sizes came from a column of their own
	zeros     int
}

// A wangHeader says where a table has its time, its direction and its size. It counts from the last column,
// since a data frame writes a first one without a name.
type wangHeader struct{ when, signed, size int }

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
	if h := (wangHeader{find("time", "sec"), find("dir", "sign", "size", "len"), find("size", "len", "byte")}); h.when > 0 && h.signed > 0 {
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
	if h, n := p.header, len(fields); h != nil && n >= max(h.when, h.signed, h.size) {
		var size []byte
		if h.size != 0 && h.size != h.signed {
			size = fields[n-h.size]
		}
		fields = append(fields[:0], fields[n-h.when], fields[n-h.signed], size)
	}
	c, ok := p.parseFields(fields[:min(len(fields), 2)])
	if len(fields) == 3 && c.size == 1 && !p.twoColumns {
		size, _, isSize := parseSize(fields[2])
		c.size, p.apart = size, p.apart || size > 1
		ok = isSize || p.header == nil || fields[2] == nil
	}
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
	p.begun, p.columns, p.sized = true, len(fields), p.sized || size != 1 && !column.IsMark(c.size)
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

// WangKeepsSizes reports whether a file from AppendWang would give back the sizes of t.
func WangKeepsSizes(t trace.Trace) bool {
	r := record.Record{Trace: trace.Trace{Directions: t.Directions, Sizes: slices.Clone(t.Sizes)}}
	if column.SettleSizes(&r, true); !slices.Equal(r.Sizes, t.Sizes) {
		return false
	}
	if t.Times != nil {
		return true
	}
	t.Directions = t.Directions[:min(len(t.Directions), linesJudged)]
	head := AppendWang(nil, t)
	return wangFormat{}.recognize("", head) && !signedTimesFormat{}.recognize("", head)
}

// AppendWang appends t as a Wang-style file. Packets get their sizes, and dummy cells FRONT's mark.
func AppendWang(b []byte, t trace.Trace) []byte {
	for i, direction := range t.Directions {
		if t.Times != nil {
			b = append(seconds.Append(b, t.Times[i]), '\t')
		}
		signed := int64(direction)
		if t.Sizes != nil {
			signed *= int64(t.Sizes[i])
		} else if t.Padding != nil && t.Padding[i] {
			signed *= column.FrontMark
		}
		b = append(strconv.AppendInt(b, signed, 10), '\n')
	}
	return b
}
