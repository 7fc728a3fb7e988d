package tracefile

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/trace"
)

// fuzzFile reads the fuzzer's bytes as the named file, beside the others. Whatever is read must be
// well-formed. The parsers of events, pickles, array headers and captures have targets of their own.
func fuzzFile(f *testing.F, format, name string, others files, seeds ...string) {
	for _, pattern := range seeds {
		for _, seed := range must(filepath.Glob("testdata/" + pattern)) {
			f.Add(must(os.ReadFile(seed)))
		}
	}
	others[name] = ""
	dir := others.save(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		must(0, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		d, err := read(Options{Format: format, LabelsOptional: true}, dir)
		if err != nil {
			return
		}
		for _, c := range d.Traces {
			n := len(c.Directions)
			if n == 0 || slices.ContainsFunc(c.Directions, func(d int8) bool { return d != trace.Outgoing && d != trace.Incoming }) ||
				c.Times != nil && (len(c.Times) != n || slices.Min(c.Times) != 0) || c.Padding != nil && len(c.Padding) != n ||
				c.Sizes != nil && len(c.Sizes) != n {
				t.Fatalf("malformed trace %+v", c)
			}
		}
	})
}

func FuzzWang(f *testing.F) { fuzzFile(f, "wang", "0-0", files{}, "samples/wang-[b8]*/0-0*") }

func FuzzMaybenot(f *testing.F) {
	fuzzFile(f, "maybenot", "0-0", files{}, "samples/clean/maybenot/0/*")
}

func FuzzWFDef(f *testing.F) { fuzzFile(f, "wfdef", "0-0", files{}, "more-samples/text-[pr]*/0-0*") }

func FuzzSignedTimes(f *testing.F) {
	fuzzFile(f, "signed-times", "0-0", files{}, "more-samples/text-signed-times/0-*")
}

func FuzzDict(f *testing.F) {
	fuzzFile(f, "", "sites.pkl", files{}, "more-samples/*.pkl", "numpy/dict*.pkl")
}

func FuzzSizeArray(f *testing.F) {
	f.Add(append(npy.AppendHeader(nil, "|u1", 2, 1), 100, 200))
	fuzzFile(f, "", "sizes.npy", labeled("X.npy", "y.npy", 1, 2))
}

func FuzzCircpad(f *testing.F) {
	f.Add([]byte("circpad_trace_event(): timestamp=1 source=client client_circ_id=1 event=circpad_cell_event_padding_sent\n"))
	fuzzFile(f, "circpad", "0-0", files{}, "samples/clean/circpad/monitored/0-0.trace")
}

func FuzzTraceArray(f *testing.F) {
	f.Add([]byte(floats([]float64{0, -0.5, 0, 1, -888, 0}, 2, 3)))
	f.Add([]byte(floats([]float64{0, 1, 0.5, -600, 1, -1, 0, 0}, 1, 4, 2)))
	f.Add(append(npy.AppendHeader(nil, "|i1", 2, 2), 1, 255, 1, 0))
	fuzzFile(f, "", "X.npy", files{}, "numpy/*s-[0-4]/X*")
}

func FuzzLabelArray(f *testing.F) {
	f.Add([]byte(floats([]float64{0, 1, 1, 0, 1, 0}, 3, 2)))
	f.Add(append(npy.AppendHeader(nil, "|S1", 3), "abc"...))
	fuzzFile(f, "", "y.npy", labeled("X.npy", "y.npy", 1, 2, 3), "numpy/*s-[0-4]/y*")
}

func FuzzIndex(f *testing.F) {
	f.Add([]byte(`{"version":1,"sites":{"0":"a"},"traces":[{"file":"0-0","padding":"AQ==","collected":"2020-01-01T00:00:00Z"}]}`))
	fuzzFile(f, "", ".telltale-index.json", visits("0-0 1"))
}

// FuzzAnyFile goes through recognition and unpacking too.
func FuzzAnyFile(f *testing.F) {
	fuzzFile(f, "", "X-0", files{}, "samples/gwf-*.log", "samples/a*.npz", "numpy/s*.npz", "../../../internal/input/testdata/set*")
}
