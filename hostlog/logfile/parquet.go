package logfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
)

// What the header of a Parquet page may claim. Writers aim at 1 MiB, or at most at a row group's column.
const (
	maxPageBytes  = 256 << 20
	maxPageValues = 32 << 20
)

var (
	errDamagedParquet = errors.New("the Parquet file is damaged, cut off or encrypted; copy or export it again")
	errLargePage      = errors.New("a Parquet page is above the limit of 256 MiB or 32 Mi values; write smaller row groups")
)

type parquetFormat struct{}

func (parquetFormat) match(h *head, _ *Options) (int, error) {
	if !strings.HasPrefix(h.text, "PAR1") && !strings.HasPrefix(h.text, "PARE\x00") {
		return 0, errors.New("not a Parquet file; leave out --format")
	}
	return magicScore, nil
}

func (parquetFormat) read(ctx context.Context, f *file) (err error) {
	content, err := f.RandomAccess()
	if err != nil {
		return err
	}
	defer func() {
		if recover() != nil { // the library panics on some damaged files
			err = errDamagedParquet
		}
		if errors.Is(err, errDamagedParquet) || errors.Is(err, errLargePage) {
			err = fmt.Errorf("%s: %w", f.Path, err)
		}
	}()
	table, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
		parquet.ReadBufferSize(64<<10))
	if err != nil {
		return errDamagedParquet
	}
	t := parquetTable{table, content}
	columns, err := t.columns(ctx, f)
	if err != nil {
		return err
	}
	var b batch
	return t.read(ctx, columns, func(rows int) error {
		b.reset(f)
		b.addColumns(columns, rows)
		return f.commit(&b)
	})
}

type parquetTable struct {
	*parquet.File
	content *io.SectionReader
}

// columns returns those that have a role, the time first. Those in groups are named with dots.
func (t parquetTable) columns(ctx context.Context, f *file) ([]*parquetColumn, error) {
	var names []string
	var leaves []parquet.LeafColumn
	for _, path := range t.Schema().Columns() {
		if leaf, _ := t.Schema().Lookup(path...); leaf.MaxRepetitionLevel == 0 {
			names, leaves = append(names, strings.Join(path, ".")), append(leaves, leaf)
		}
	}
	at, err := schema.Match(names, f.options.Columns, !f.options.UserPerFile)
	if err != nil {
		return nil, notALog{fmt.Errorf("%s: %w", f.Path, err)}
	}
	at[schema.Host], err = f.chooseHost(names, at, func(i int) ([]string, error) { return t.sample(ctx, leaves[i]) })
	if err != nil {
		return nil, err
	}
	f.columns = appendNew(f.columns, at.Describe(names))
	var columns []*parquetColumn
	for role, i := range at {
		if i >= 0 {
			columns = append(columns, newParquetColumn(leaves[i], schema.Role(role), f.options))
		}
	}
	return columns, nil
}

// sample returns the first values of a column that could be the host.
func (t parquetTable) sample(ctx context.Context, leaf parquet.LeafColumn) (values []string, err error) {
	column := newParquetColumn(leaf, schema.Host, nil)
	err = t.read(ctx, []*parquetColumn{column}, func(rows int) error {
		for row := range rows {
			if values = append(values, strings.Clone(column.text(row))); len(values) == schema.SampleRows {
				return io.EOF
			}
		}
		return nil
	})
	return values, ignoreEOF(err)
}

// read fills the columns with one batch of rows after another, and calls use after each.
func (t parquetTable) read(ctx context.Context, columns []*parquetColumn, use func(rows int) error) error {
	for i, group := range t.RowGroups() {
		for _, c := range columns {
			if err := checkPages(t.content, &t.Metadata().RowGroups[i].Columns[c.index].MetaData); err != nil {
				return err
			}
		}
		if err := readRowGroup(ctx, group, columns, use); err != nil {
			return err
		}
	}
	return nil
}

// checkPages looks at the header of each page of a column, before the library takes the memory that it claims.
func checkPages(content *io.SectionReader, column *spec.ColumnMetaData) error {
	start := column.DataPageOffset
	if column.DictionaryPageOffset != 0 {
		start = column.DictionaryPageOffset
	}
	buffer := make([]byte, 16<<10)
	for position := start; position < start+column.TotalCompressedSize; {
		n, _ := content.ReadAt(buffer, position)
		reader := new(thrift.CompactProtocol).NewReaderFromBytes(buffer[:n])
		var page spec.PageHeader
		if thrift.NewDecoder(reader).Decode(&page) != nil || page.CompressedPageSize < 0 {
			return errDamagedParquet
		}
		values := max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues, page.DictionaryPageHeader.V.NumValues)
		if max(page.CompressedPageSize, page.UncompressedPageSize) > maxPageBytes || values > maxPageValues {
			return errLargePage
		}
		position += int64(reader.BytesRead()) + int64(page.CompressedPageSize)
	}
	return nil
}

func readRowGroup(ctx context.Context, group parquet.RowGroup, columns []*parquetColumn, use func(rows int) error) error {
	readers := make([]parquet.ColumnChunkValueReader, len(columns))
	for i, c := range columns {
		readers[i] = parquet.NewColumnChunkValueReader(group.ColumnChunks()[c.index])
		defer readers[i].Close()
	}
	for left := group.NumRows(); left > 0 && ctx.Err() == nil; left -= batchRows {
		rows := int(min(left, batchRows))
		for i, c := range columns {
			if c.read(readers[i], rows) != nil {
				return errDamagedParquet
			}
		}
		if err := use(rows); err != nil {
			return err
		}
	}
	return ctx.Err()
}
