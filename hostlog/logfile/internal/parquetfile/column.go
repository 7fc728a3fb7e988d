package parquetfile

import (
	"encoding/hex"
	"errors"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/parquet-go/parquet-go"
	spec "github.com/parquet-go/parquet-go/format"
)

// Null stands in Column.Seconds for a missing time.
const Null = math.MinInt64

const (
	day     = 24 * 60 * 60
	maxText = 4096 // bytes that are kept of a value: enough for a URL's host, or to be refused as too long
)

// A Column holds one batch of a column's values: as Seconds if IsTime, and else as Text.
type Column struct {
	IsTime   bool
	Zoneless bool // Seconds are on a local clock
	Seconds  []int64

	index     int
	perSecond int64  // of a timestamp or a time of day, or 0
	layout    string // of such a time as text
	isDate    bool
	isDecimal bool
	scale     int

	source pageReader
	group  int
	pages  *parquet.FilePages
	page   parquet.Page
	values parquet.ValueReader // of that page
	batch  []parquet.Value
	buffer []byte // the texts, copied since the library reuses its pages
	ends   []int
}

// Column returns the column with the i-th name. With asTime, one of timestamps is read as seconds since 1970.
func (f *File) Column(i int, asTime bool) *Column {
	leaf := f.leaves[i]
	c := &Column{index: leaf.ColumnIndex, layout: time.DateTime, batch: make([]parquet.Value, batchRows)}
	if leaf.Node.Type().Kind() == parquet.Int96 {
		c.perSecond, c.Zoneless, c.IsTime = 1e9, true, asTime
	} else if logical := leaf.Node.Type().LogicalType(); logical != nil {
		switch t := logical.Value.(type) {
		case *spec.TimestampType:
			c.perSecond, c.Zoneless, c.IsTime = perSecond(t.Unit), !t.IsAdjustedToUTC, asTime
		case *spec.TimeType:
			c.perSecond, c.layout = perSecond(t.Unit), time.TimeOnly
		case *spec.DateType:
			c.isDate = true
		case *spec.DecimalType:
			c.isDecimal, c.scale = true, min(max(int(t.Scale), 0), 76)
		}
	}
	return c
}

func perSecond(unit spec.TimeUnit) int64 {
	if unit.Value == nil {
		return 1
	}
	return int64(time.Second / unit.Value.Duration())
}

// Text returns the value in a row of the latest batch, or "" for null. It is valid until the next batch.
func (c *Column) Text(row int) string {
	text := c.buffer[c.ends[row]:c.ends[row+1]]
	return unsafe.String(unsafe.SliceData(text), len(text))
}

func (c *Column) read(rows int) error {
	c.buffer, c.ends, c.Seconds = c.buffer[:0], append(c.ends[:0], 0), c.Seconds[:0]
	for rows > 0 {
		values, err := c.next(rows)
		if err != nil {
			return err
		}
		rows -= len(values)
		for _, value := range values {
			if c.IsTime {
				c.Seconds = append(c.Seconds, c.seconds(value))
			} else {
				c.buffer = c.appendText(c.buffer, value)
				c.ends = append(c.ends, len(c.buffer))
			}
		}
	}
	return nil
}

// next returns up to most values of one page.
func (c *Column) next(most int) (_ []parquet.Value, err error) {
	for {
		if c.values == nil {
			parquet.Release(c.page)
			if c.page, err = c.pages.ReadPage(); err != nil {
				return nil, err
			}
			c.values = c.page.Values()
		}
		if n, err := c.values.ReadValues(c.batch[:most]); n > 0 {
			return c.batch[:n], nil
		} else if !errors.Is(err, io.EOF) {
			return nil, errDamaged
		}
		c.values = nil
	}
}

func (c *Column) seconds(value parquet.Value) int64 {
	switch {
	case value.IsNull():
		return Null
	case value.Kind() == parquet.Int96: // nanoseconds of the day, then a Julian day
		const epoch = 2440588
		words := value.Int96()
		return (int64(words[2])-epoch)*day + (int64(words[1])<<32|int64(words[0]))/c.perSecond
	case value.Kind() == parquet.Int32:
		return int64(value.Int32()) / c.perSecond
	}
	return value.Int64() / c.perSecond
}

func (c *Column) appendText(b []byte, value parquet.Value) []byte {
	switch kind := value.Kind(); {
	case value.IsNull():
		return b
	case c.isDecimal:
		return c.appendDecimal(b, value)
	case kind == parquet.ByteArray:
		text := value.ByteArray()
		return append(b, text[:min(len(text), maxText)]...)
	case kind == parquet.FixedLenByteArray: // such as a UUID
		id := value.ByteArray()
		return hex.AppendEncode(b, id[:min(len(id), maxText/2)])
	case c.isDate:
		return time.Unix(int64(value.Int32())*day, 0).UTC().AppendFormat(b, time.DateOnly)
	case c.perSecond > 0:
		return time.Unix(c.seconds(value), 0).UTC().AppendFormat(b, c.layout)
	case kind == parquet.Int32:
		return strconv.AppendInt(b, int64(value.Int32()), 10)
	case kind == parquet.Int64:
		return strconv.AppendInt(b, value.Int64(), 10)
	case kind == parquet.Double:
		return strconv.AppendFloat(b, value.Double(), 'f', -1, 64)
	}
	return append(b, value.String()...)
}

func (c *Column) appendDecimal(b []byte, value parquet.Value) []byte {
	var n big.Int
	switch value.Kind() {
	case parquet.Int32:
		n.SetInt64(int64(value.Int32()))
	case parquet.Int64:
		n.SetInt64(value.Int64())
	default: // two's complement, the high byte first
		raw := value.ByteArray()
		if raw = raw[:min(len(raw), 64)]; n.SetBytes(raw).Sign() > 0 && raw[0] >= 0x80 {
			n.Sub(&n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
	}
	if n.Sign() < 0 {
		b = append(b, '-')
	}
	start := len(b)
	if b = n.Abs(&n).Append(b, 10); c.scale == 0 {
		return b
	}
	for len(b)-start <= c.scale {
		b = slices.Insert(b, start, '0')
	}
	return slices.Insert(b, len(b)-c.scale, '.')
}
