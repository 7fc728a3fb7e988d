// Package parquetfile reads the flat columns of a Parquet file as text or as times, in memory that no file can inflate.
package parquetfile

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
)

const (
	batchRows = 4096
	maxFooter = 256 << 20
	magic     = "PAR1"
)

// An Error says what is wrong with the file, without quoting it.
type Error string

func (e Error) Error() string { return string(e) }

const errDamaged Error = "the Parquet file is damaged, cut off or encrypted; copy or export it again"

// A File is an open Parquet file.
type File struct {
	// Names are those of the columns that hold one value in a row. Those in groups are named with dots.
	Names []string

	content *io.SectionReader
	footer  spec.FileMetaData
	// The library decodes the pages that a pageReader unpacks, so it sees the file as if nothing were compressed.
	unpacked *parquet.File
	leaves   []parquet.LeafColumn
}

// Open reads the footer of a file.
func Open(content *io.SectionReader) (_ *File, err error) {
	defer survive(&err)
	f := &File{content: content}
	var tail [8]byte
	n, _ := content.ReadAt(tail[:], content.Size()-8)
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	if n < 8 || string(tail[4:]) != magic || size > min(content.Size()-8, maxFooter) {
		return nil, errDamaged
	}
	footer := make([]byte, size)
	if _, err := content.ReadAt(footer, content.Size()-8-size); err != nil {
		return nil, errDamaged
	}
	if thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(footer)).Decode(&f.footer) != nil {
		return nil, errDamaged
	}
	if f.unpacked, err = asUnpacked(f.footer); err != nil {
		return nil, errDamaged
	}
	for _, path := range f.unpacked.Schema().Columns() {
		if leaf, _ := f.unpacked.Schema().Lookup(path...); leaf.MaxRepetitionLevel == 0 {
			f.Names, f.leaves = append(f.Names, strings.Join(path, ".")), append(f.leaves, leaf)
		}
	}
	return f, nil
}

// survive turns the library's panics on some damaged files into an error.
func survive(err *error) {
	if recover() != nil {
		*err = errDamaged
	}
}

func asUnpacked(original spec.FileMetaData) (*parquet.File, error) {
	footer := spec.FileMetaData{Version: original.Version, Schema: original.Schema, NumRows: original.NumRows}
	for _, group := range original.RowGroups {
		columns := make([]spec.ColumnChunk, len(group.Columns))
		for i, c := range group.Columns {
			columns[i].MetaData = spec.ColumnMetaData{
				Type: c.MetaData.Type, PathInSchema: c.MetaData.PathInSchema, NumValues: c.MetaData.NumValues, TotalCompressedSize: math.MaxInt64,
			}
		}
		footer.RowGroups = append(footer.RowGroups, spec.RowGroup{Columns: columns, NumRows: group.NumRows})
	}
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &footer)
	if err != nil {
		return nil, err
	}
	file := slices.Concat([]byte(magic), encoded, binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), []byte(magic))
	return parquet.OpenFile(bytes.NewReader(file), int64(len(file)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
}

// IsSummary reports whether the file only describes others, as a dataset's _metadata does.
func (f *File) IsSummary() bool {
	return len(f.footer.RowGroups) == 0 || slices.ContainsFunc(f.footer.RowGroups[0].Columns, func(c spec.ColumnChunk) bool {
		return c.FilePath != ""
	})
}

// Read fills the columns with one batch of rows after another, and calls use after each.
func (f *File) Read(ctx context.Context, columns []*Column, use func(rows int) error) error {
	for group := range f.footer.RowGroups {
		for left := f.footer.RowGroups[group].NumRows; left > 0; left -= batchRows {
			rows := int(min(left, batchRows))
			for _, c := range columns {
				if err := f.fill(c, group, rows); err != nil {
					return err
				}
			}
			if err := use(rows); err != nil {
				return err
			} else if err := ctx.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// fill reads the next rows of a row group into c.
func (f *File) fill(c *Column, group, rows int) (err error) {
	defer survive(&err)
	if c.pages == nil || c.group != group {
		if c.pages != nil {
			c.pages.Close()
		}
		c.source.reset(f.content, &f.footer.RowGroups[group].Columns[c.index].MetaData, f.footer.CreatedBy)
		chunk, _ := f.unpacked.RowGroups()[group].ColumnChunks()[c.index].(*parquet.FileColumnChunk)
		c.group, c.pages, c.values = group, chunk.PagesFrom(&c.source), nil
	}
	if err := c.read(rows); err != nil {
		if known, ok := errors.AsType[Error](c.source.err); ok {
			return known
		}
		return errDamaged
	}
	return nil
}
