package parquetfile

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	spec "github.com/parquet-go/parquet-go/format"
)

func TestAPageUnpacksToWhatItsHeaderSays(t *testing.T) {
	plain := bytes.Repeat([]byte("0123456789"), 4<<20)
	for _, codec := range []spec.CompressionCodec{spec.Snappy, spec.Gzip, spec.Brotli, spec.Zstd, spec.Lz4Raw} {
		small, _ := parquet.LookupCompressionCodec(codec).Encode(nil, plain[:1000])
		got := make([]byte, 1000)
		if err := unpack(codec, got, small); err != nil || !bytes.Equal(got, plain[:1000]) {
			t.Errorf("%v: got %v", codec, err)
		}
		bomb, _ := parquet.LookupCompressionCodec(codec).Encode(nil, plain)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		refused := unpack(codec, got, bomb) != nil && unpack(codec, got, small[:len(small)/2]) != nil
		if runtime.ReadMemStats(&after); !refused || after.TotalAlloc-before.TotalAlloc > uint64(len(plain)/2) {
			t.Errorf("%v: refused is %v, after taking %d bytes", codec, refused, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestHadoopLZ4(t *testing.T) {
	plain := bytes.Repeat([]byte("0123456789"), 100)
	block, _ := parquet.Lz4Raw.Encode(nil, plain)
	frame := slices.Concat(binary.BigEndian.AppendUint32(nil, 1000), binary.BigEndian.AppendUint32(nil, uint32(len(block))), block)
	got := make([]byte, 2000)
	if err := unpack(spec.Lz4, got, slices.Concat(frame, frame)); err != nil || !bytes.Equal(got, slices.Concat(plain, plain)) {
		t.Errorf("got %v", err)
	}
}
