package parquetfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// What the header of a page may claim. Writers aim at 1 MiB, or at most at a row group's column.
const (
	maxPageBytes  = 256 << 20
	maxPageValues = 32 << 20
)

const (
	errLargePage Error = "a Parquet page is above the limit of 256 MiB or 32 Mi values; write smaller row groups"
	errCodec     Error = "the Parquet file is compressed with LZO or an unknown method; write it with Snappy or Zstandard"
)

// A pageReader gives the pages of one column of a row group without their compression. The library's own codecs take
// whatever memory a page unpacks to, whatever its header says, and lack the older LZ4.
type pageReader struct {
	content       *io.SectionReader
	position, end int64
	codec         spec.CompressionCodec
	padded        bool // fastparquet adds eight zeros to a page, of which the library would warn on standard error

	packed, plain []byte
	header, body  []byte // what is left to give of the latest page
	err           error
}

func (r *pageReader) reset(content *io.SectionReader, column *spec.ColumnMetaData, writer string) {
	start := column.DataPageOffset
	if column.DictionaryPageOffset != 0 {
		start = column.DictionaryPageOffset
	}
	*r = pageReader{
		content: content, position: start, end: start + column.TotalCompressedSize, codec: column.Codec,
		padded: strings.HasPrefix(writer, "fastparquet"), packed: r.packed, plain: r.plain,
	}
}

// ReadAt ignores the offset, since the library reads a column from its start to its end.
func (r *pageReader) ReadAt(p []byte, _ int64) (int, error) {
	if len(r.header)+len(r.body) == 0 && r.err == nil {
		r.err = r.next()
	}
	if r.err != nil {
		return 0, r.err
	}
	n := copy(p, r.header)
	m := copy(p[n:], r.body)
	r.header, r.body = r.header[n:], r.body[m:]
	return n + m, nil
}

func (r *pageReader) next() (err error) {
	if r.position >= r.end {
		return io.EOF
	}
	page, err := r.readPacked()
	if err != nil {
		return err
	}
	r.body = r.packed
	if v2 := page.DataPageHeaderV2.V; r.codec != spec.Uncompressed && (v2.IsCompressed.V || !v2.IsCompressed.Valid) {
		levels := int(v2.DefinitionLevelsByteLength) + int(v2.RepetitionLevelsByteLength) // which are never compressed
		r.plain = sized(r.plain, int(page.UncompressedPageSize))
		copy(r.plain, r.packed[:levels])
		if err := unpack(r.codec, r.plain[levels:], r.packed[levels:]); err != nil {
			return err
		}
		r.body = r.plain
	}
	if r.padded && page.Type == spec.DataPage && page.DataPageHeader.V.Encoding == spec.Plain {
		r.body = bytes.TrimSuffix(r.body, make([]byte, 8))
	}
	page.CompressedPageSize, page.UncompressedPageSize, page.CRC = int32(len(r.body)), int32(len(r.body)), 0
	r.header, err = thrift.Marshal(new(thrift.CompactProtocol), page)
	return err
}

// readPacked reads the next page as the file has it.
func (r *pageReader) readPacked() (*spec.PageHeader, error) {
	start := make([]byte, 16<<10)
	n, _ := r.content.ReadAt(start, r.position)
	reader, page := new(thrift.CompactProtocol).NewReaderFromBytes(start[:n]), new(spec.PageHeader)
	if thrift.NewDecoder(reader).Decode(page) != nil || min(page.CompressedPageSize, page.UncompressedPageSize) < 0 {
		return nil, errDamaged
	}
	values := max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues, page.DictionaryPageHeader.V.NumValues)
	if max(page.CompressedPageSize, page.UncompressedPageSize) > maxPageBytes || values > maxPageValues {
		return nil, errLargePage
	}
	r.position += int64(reader.BytesRead())
	r.packed = sized(r.packed, int(page.CompressedPageSize))
	if n, _ := r.content.ReadAt(r.packed, r.position); n < len(r.packed) || page.CRC != 0 && uint32(page.CRC) != crc32.ChecksumIEEE(r.packed) {
		return nil, errDamaged
	}
	r.position += int64(len(r.packed))
	return page, nil
}

func sized(b []byte, size int) []byte { return slices.Grow(b[:0], size)[:size] }

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(maxPageBytes)) // the options are valid
	return d
})

// unpack fills plain exactly, and never takes more memory than that.
func unpack(codec spec.CompressionCodec, plain, packed []byte) (err error) {
	if len(plain) == 0 {
		return nil
	}
	var n int
	switch codec {
	case spec.Snappy:
		if n, err = snappy.DecodedLen(packed); n == len(plain) {
			_, err = snappy.Decode(plain, packed)
		}
	case spec.Zstd:
		var decoded []byte
		decoded, err = zstdDecoder().DecodeAll(packed, plain[:0])
		if n = len(decoded); n == len(plain) {
			copy(plain, decoded)
		}
	case spec.Gzip:
		var r io.Reader
		if r, err = gzip.NewReader(bytes.NewReader(packed)); err == nil {
			n, err = readExactly(r, plain)
		}
	case spec.Brotli:
		n, err = readExactly(brotli.NewReader(bytes.NewReader(packed)), plain)
	case spec.Lz4, spec.Lz4Raw: // Hadoop frames the first; fastparquet does not
		if n = len(plain); codec == spec.Lz4Raw || !unpackHadoop(plain, packed) {
			n, err = lz4.UncompressBlock(packed, plain)
		}
	default:
		return errCodec
	}
	if err != nil || n != len(plain) {
		return errDamaged
	}
	return nil
}

// readExactly fills plain, and reads on to the end of the stream, where its checksum is.
func readExactly(r io.Reader, plain []byte) (int, error) {
	n, err := io.ReadFull(r, plain)
	if _, end := io.ReadFull(r, make([]byte, 1)); !errors.Is(end, io.EOF) {
		return 0, errDamaged
	}
	return n, err
}

// unpackHadoop reads LZ4 blocks that each follow their plain and their packed size.
func unpackHadoop(plain, packed []byte) bool {
	for len(packed) >= 8 {
		want, size := int(binary.BigEndian.Uint32(packed)), int(binary.BigEndian.Uint32(packed[4:]))
		if packed = packed[8:]; want > len(plain) || size > len(packed) {
			return false
		}
		if n, err := lz4.UncompressBlock(packed[:size], plain[:want]); err != nil || n != want {
			return false
		}
		plain, packed = plain[want:], packed[size:]
	}
	return len(plain)+len(packed) == 0
}
