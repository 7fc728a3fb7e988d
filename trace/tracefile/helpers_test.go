package tracefile

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/telltale-privacy/telltale/internal/capture/capturetest"
	"github.com/telltale-privacy/telltale/internal/gwf"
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

// encoders write traces, whose sites are numbers, in each format without the package's own writers.
var encoders = map[string]func([]trace.Trace) files{
	"wang": perVisit("%s-%d", perCell(func(t trace.Trace, i int) string {
		return fmt.Sprintf("%v\t%d\n", t.Times[i].Seconds(), t.Directions[i])
	})),
	"maybenot": perVisit("%s/%d.log", perCell(func(t trace.Trace, i int) string {
		return fmt.Sprintf("%d,%c,514\n", t.Times[i], "r s"[t.Directions[i]+1])
	})),
	"circpad": perVisit("monitored/%s0-%d.trace", perCell(func(t trace.Trace, i int) string {
		return fmt.Sprintf("%016d circpad_cell_event_nonpadding_%s\n", t.Times[i], []string{"received", "", "sent"}[t.Directions[i]+1])
	})),
	"pcap": perVisit("%s-%d.pcap", func(t trace.Trace) string {
		return string(capturetest.RawIP.Pcap(capturetest.Open("192.0.2.1:50000", "192.0.2.2:9001").SendTrace(t).Packets))
	}),
	"gwf": func(traces []trace.Trace) files {
		var log []byte
		for _, t := range traces {
			log = append(gwf.Append(append(log, gwf.Prefix...), t, 443), '\n')
		}
		return files{"events.log": string(log)}
	},
	"npz": func(traces []trace.Trace) files {
		width, labels := widthAndLabels(traces)
		values := make([]float64, len(traces)*width)
		for row, t := range traces {
			for i, direction := range t.Directions {
				values[row*width+i] = float64(direction) * (t.Times[i].Seconds() + 1e-6)
			}
		}
		return files{"X.npy": floats(values, len(traces), width), "y.npy": floats(labels, len(traces))}
	},
	"df": func(traces []trace.Trace) files { // as Python 2 writes an array of int8, less the memo
		width, labels := widthAndLabels(traces)
		values := make([]byte, len(traces)*width)
		for row, t := range traces {
			for i, direction := range t.Directions {
				values[row*width+i] = byte(direction)
			}
		}
		x := fmt.Sprintf("\x80\x02cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R(K\x01I%d\nI%d\n\x86"+
			"cnumpy\ndtype\nU\x02i1K\x00K\x01\x87R\x89T%s%stb.", len(traces), width,
			binary.LittleEndian.AppendUint32(nil, uint32(len(values))), values)
		var y strings.Builder
		for _, label := range labels {
			fmt.Fprintf(&y, "I%v\na", label)
		}
		return files{"X_train_NoDef.pkl": x, "y_train_NoDef.pkl": "(l" + y.String() + "."}
	},
}

func perVisit(name string, encode func(trace.Trace) string) func([]trace.Trace) files {
	return func(traces []trace.Trace) files {
		f := files{}
		for i, t := range traces {
			f[fmt.Sprintf(name, t.Site, i)] = encode(t)
		}
		return f
	}
}

func perCell(line func(t trace.Trace, i int) string) func(trace.Trace) string {
	return func(t trace.Trace) string {
		var text strings.Builder
		for i := range t.Directions {
			text.WriteString(line(t, i))
		}
		return text.String()
	}
}

func widthAndLabels(traces []trace.Trace) (width int, labels []float64) {
	for _, t := range traces {
		width, labels = max(width, len(t.Directions)), append(labels, must(strconv.ParseFloat(t.Site, 64)))
	}
	return width, labels
}
