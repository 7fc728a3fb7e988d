package filegen

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog/logfile"
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/tracefile"
)

func TestTracesReadBack(t *testing.T) {
	traces := tracegen.World{Sites: 3, Cells: 40}.Crawl(2, 0)
	for _, format := range TraceFormats() {
		path := filepath.Join(t.TempDir(), "traces")
		if err := WriteTraces(t.Context(), format, path, traces); err != nil {
			t.Fatal(err)
		}
		got, err := tracefile.Read(t.Context(), []string{path}, tracefile.Options{})
		if err != nil {
			t.Fatalf("%s: %v", format, err)
		}
		if !slices.EqualFunc(got.Traces, traces, func(a, b trace.Trace) bool { return slices.Equal(a.Directions, b.Directions) }) {
			t.Errorf("%s: the traces changed", format)
		}
	}
}

func TestLogsReadBack(t *testing.T) {
	log := loggen.Office(3, 2, 1).Log()
	for _, format := range LogFormats() {
		path := filepath.Join(t.TempDir(), "log")
		if err := WriteLog(format, path, log); err != nil {
			t.Fatal(err)
		}
		got, err := logfile.Open([]string{path}, logfile.Options{UserPerFile: format == "privoxy"}).Log(t.Context())
		if err != nil {
			t.Fatalf("%s: %v", format, err)
		}
		if len(got.Requests) != len(log.Requests) {
			t.Errorf("%s: read %d requests of %d", format, len(got.Requests), len(log.Requests))
		}
	}
}
