package format

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/logtime"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/parquetfile"
)

// Parquet is a table in Parquet.
var Parquet = Format{Name: "parquet", Match: ByMagic("a Parquet file", "PAR1", "PARE\x00"), Read: readParquet}

func readParquet(ctx context.Context, f *File, sink Sink) (err error) {
	defer func() {
		if _, ok := errors.AsType[parquetfile.Error](err); ok {
			err = fmt.Errorf("%s: %w", f.Path, err)
		}
	}()
	content, err := f.RandomAccess()
	if err != nil {
		return err
	}
	table, err := parquetfile.Open(content)
	if err != nil || table.IsSummary() && !f.Named() {
		return err
	}
	columns, err := matchColumns(table.Names, f.Head, f.Options)
	if err != nil {
		return NotALog{fmt.Errorf("%s: %w", f.Path, err)}
	}
	sample := func(o *Options, take func(*Entry)) error { return sampleParquet(ctx, table, f.Head, o, take) }
	o, err := f.settle(columns, sample)
	if err != nil {
		return err
	}
	columns, _ = matchColumns(table.Names, f.Head, o)
	hasQueries := columns.at[schema.Kind] < 0
	if !hasQueries {
		if err := sample(o, func(e *Entry) { hasQueries = hasQueries || e.ByKind() == Request }); err != nil {
			return err
		}
	}
	if err := sink.Begin(columns, hasQueries); err != nil {
		return err
	}
	r := newParquetRows(table, &columns)
	return table.Read(ctx, r.columns, func(rows int) error { return r.pass(rows, sink) })
}

func sampleParquet(ctx context.Context, table *parquetfile.File, h *Head, o *Options, take func(*Entry)) error {
	columns, _ := matchColumns(table.Names, h, o)
	r, left := newParquetRows(table, &columns), schema.SampleRows
	err := table.Read(ctx, r.columns, func(rows int) error {
		for row := range min(rows, left) {
			r.fill(row)
			take(r.entry)
		}
		if left -= rows; left <= 0 {
			return io.EOF
		}
		return nil
	})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// parquetRows turns the batches of the columns in use into entries.
type parquetRows struct {
	columns []*parquetfile.Column
	times   *parquetfile.Column // the time, unless it is text
	texts   []*parquetfile.Column
	fields  []*string // of entry, for each of texts
	entry   *Entry
}

func newParquetRows(table *parquetfile.File, c *Columns) *parquetRows {
	r := &parquetRows{entry: c.NewEntry()}
	c.begin(r.entry)
	for i, slot := range c.slots {
		if slot < 0 {
			continue
		}
		column := table.Column(i, slot == int(schema.Time))
		if r.columns = append(r.columns, column); column.IsTime {
			r.times = column
		} else {
			r.texts, r.fields = append(r.texts, column), append(r.fields, r.entry.slot(slot))
		}
	}
	return r
}

func (r *parquetRows) fill(row int) {
	for i, column := range r.texts {
		*r.fields[i] = column.Text(row)
	}
}

func (r *parquetRows) pass(rows int, sink Sink) error {
	for row := range rows {
		r.fill(row)
		if r.times == nil {
			sink.Add(r.entry, r.entry.ByKind())
			continue
		}
		at, fault := logtime.Stamp{}, logtime.Missing
		if seconds := r.times.Seconds[row]; seconds != parquetfile.Null && r.times.Zoneless {
			at, fault = sink.Local(seconds)
		} else if seconds != parquetfile.Null {
			at, fault = logtime.Instant(seconds)
		}
		sink.AddAt(at, fault, r.entry, r.entry.ByKind())
	}
	return sink.Commit()
}
