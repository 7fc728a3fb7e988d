package logfile

import (
	"encoding/hex"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
)

// A parquetColumn holds one batch of a column's values: as stamps if they are timestamps, and else as text.
type parquetColumn struct {
	index   int
	role    schema.Role
	options *Options // for a time

	perSecond int64 // of a timestamp, or 0
	zoneless  bool
	isDate    bool

	values   []parquet.Value
	buffer   []byte // the texts, copied since the library reuses its pages
	ends     []int
	stamps   []stamp
	verdicts []verdict
}

func newParquetColumn(leaf parquet.LeafColumn, role schema.Role, options *Options) *parquetColumn {
	c := &parquetColumn{index: leaf.ColumnIndex, role: role, options: options, values: make([]parquet.Value, batchRows)}
	if leaf.Node.Type().Kind() == parquet.Int96 && role == schema.Time {
		c.perSecond = 1e9
	}
	if logical := leaf.Node.Type().LogicalType(); logical != nil {
		_, c.isDate = logical.Value.(*spec.DateType)
		if t, ok := logical.Value.(*spec.TimestampType); ok && role == schema.Time {
			c.perSecond, c.zoneless = int64(time.Second/t.Unit.Value.Duration()), !t.IsAdjustedToUTC
		}
	}
	return c
}

func (c *parquetColumn) read(reader parquet.ValueReader, rows int) error {
	c.buffer, c.ends, c.stamps, c.verdicts = c.buffer[:0], append(c.ends[:0], 0), c.stamps[:0], c.verdicts[:0]
	for rows > 0 {
		n, err := reader.ReadValues(c.values[:rows])
		if err != nil {
			return err
		}
		rows -= n
		for _, value := range c.values[:n] {
			if c.perSecond == 0 {
				c.buffer = c.appendText(c.buffer, value)
			} else {
				at, v := c.stamp(value)
				c.stamps, c.verdicts = append(c.stamps, at), append(c.verdicts, v)
			}
			c.ends = append(c.ends, len(c.buffer))
		}
	}
	return nil
}

func (c *parquetColumn) text(row int) string { return view(c.buffer[c.ends[row]:c.ends[row+1]]) }

func (c *parquetColumn) appendText(b []byte, value parquet.Value) []byte {
	switch kind := value.Kind(); {
	case value.IsNull():
		return b
	case kind == parquet.ByteArray:
		text := value.ByteArray()
		return append(b, text[:min(len(text), 4*maxName)]...) // enough for a URL's host, or to be refused as too long
	case kind == parquet.FixedLenByteArray: // such as a UUID
		id := value.ByteArray()
		return hex.AppendEncode(b, id[:min(len(id), maxName)])
	case c.isDate:
		return time.Unix(int64(value.Int32())*day, 0).UTC().AppendFormat(b, time.DateOnly)
	case kind == parquet.Int32:
		return strconv.AppendInt(b, int64(value.Int32()), 10)
	case kind == parquet.Int64:
		return strconv.AppendInt(b, value.Int64(), 10)
	case kind == parquet.Double:
		return strconv.AppendFloat(b, value.Double(), 'f', -1, 64)
	}
	return append(b, value.String()...)
}

func (c *parquetColumn) stamp(value parquet.Value) (stamp, verdict) {
	switch {
	case value.IsNull():
		return stamp{}, noTime
	case value.Kind() == parquet.Int96: // as Spark writes: nanoseconds of the day, then a Julian day
		const epoch = 2440588
		words := value.Int96()
		return stamp{unix: (int64(words[2])-epoch)*day + (int64(words[1])<<32|int64(words[0]))/c.perSecond}.checked()
	}
	at := stamp{unix: value.Int64() / c.perSecond, zoneless: c.zoneless}
	if c.zoneless && c.options.zone() != time.UTC {
		at.unix = time.Date(1970, 1, 1, 0, 0, int(at.unix), 0, c.options.zone()).Unix()
	}
	return at.checked()
}

// addColumns adds the rows that the columns hold, of which the first is the time.
func (b *batch) addColumns(columns []*parquetColumn, rows int) {
	e := entry{anonymous: !slices.ContainsFunc(columns, func(c *parquetColumn) bool { return c.role == schema.User })}
	for row := range rows {
		for _, c := range columns {
			e.set(&inOrder, int(c.role), c.text(row))
		}
		b.lines++
		if times := columns[0]; times.perSecond == 0 {
			b.note(b.add(&e))
		} else {
			b.setTime(times.stamps[row], times.verdicts[row])
			b.note(b.addNames(&e))
		}
	}
}
