package tracefile

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/binary"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/trace"
)

// files maps slash-separated names to contents.
type files map[string]string

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// save writes the files into a new folder.
func (f files) save(t testing.TB) string {
	dir := filepath.Join(t.TempDir(), "set")
	for name, content := range f {
		name = filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(name), 0o700))
		must(0, os.WriteFile(name, []byte(content), 0o600))
	}
	return dir
}

// pack writes the files into a new .tar.zst, in the reverse order of their names.
func (f files) pack(t testing.TB) string {
	var packed bytes.Buffer
	compressed := must(zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)))
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(f))) {
		must(0, archive.WriteHeader(&tar.Header{Name: "./set/" + name, Size: int64(len(f[name]))}))
		must(archive.Write([]byte(f[name])))
	}
	must(0, archive.Close())
	must(0, compressed.Close())
	return filepath.Join(files{"set.tar.zst": packed.String()}.save(t), "set.tar.zst")
}

func read(o Options, paths ...string) (*trace.Dataset, error) {
	return Read(context.Background(), paths, o)
}

// cellsOf spells a trace as "+0 -0.5p": direction, seconds if it has times, and p for padding.
func cellsOf(t trace.Trace) string {
	var cells []string
	for i, direction := range t.Directions {
		text := map[int8]string{trace.Outgoing: "+", trace.Incoming: "-"}[direction]
		if t.Times != nil {
			text += strconv.FormatFloat(float64(t.Times[i])/1e9, 'f', -1, 64)
		}
		if t.Sizes != nil {
			text += ":" + strconv.Itoa(int(t.Sizes[i]))
		}
		if t.Padding != nil && t.Padding[i] {
			text += "p"
		}
		cells = append(cells, text)
	}
	return strings.Join(cells, " ")
}

// labelsOf spells the labels of a dataset as "site site/page ?", where ? is unmonitored.
func labelsOf(d *trace.Dataset) string {
	var labels []string
	for _, t := range d.Traces {
		label := strings.TrimSuffix(t.Site+"/"+t.Page, "/")
		if label == "" {
			label = "?"
		}
		labels = append(labels, label)
	}
	return strings.Join(labels, " ")
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got error %v, want one line with %q", err, want)
	}
}

// wantWarning checks for a warning with the given text or, if that is empty, for none at all.
func wantWarning(t *testing.T, warnings []string, want string) {
	t.Helper()
	if all := strings.Join(warnings, "\n"); !strings.Contains(all, want) || want == "" && all != "" {
		t.Errorf("got warnings %q, want %q", warnings, want)
	}
}

// floats returns an .npy file.
func floats(values []float64, shape ...int) string {
	b := npy.AppendHeader(nil, "<f8", shape...)
	for _, v := range values {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(v))
	}
	return string(b)
}

func wantHint(t *testing.T, err error, want any) {
	t.Helper()
	if got := hint.Of(err); got != want {
		t.Errorf("got error %v with the hint %#v, want %#v", err, got, want)
	}
}
