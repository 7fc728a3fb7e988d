package tracefile

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/pack"
	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
)

func writeNPZ(t testing.TB, d *trace.Dataset) string {
	var file bytes.Buffer
	must(0, WriteNPZ(context.Background(), &file, d))
	return filepath.Join(files{"set.npz": file.String()}.save(t), "set.npz")
}

func writeFolder(t testing.TB, d *trace.Dataset) string {
	dir := t.TempDir()
	must(0, WriteFolder(context.Background(), dir, d))
	return dir
}

// drawCells draws a trace whose times are in no order, with ties.
func drawCells(t *rapid.T) trace.Trace {
	c := trace.Trace{Directions: rapid.SliceOfN(rapid.SampledFrom([]int8{trace.Outgoing, trace.Incoming}), 1, 30).Draw(t, "directions")}
	for range c.Directions {
		c.Times = append(c.Times, time.Duration(rapid.OneOf(rapid.Int64Range(0, 3600e9), rapid.Just(int64(1e9))).Draw(t, "time")))
	}
	c.Rebase()
	return c
}

func drawTrace(t *rapid.T) trace.Trace {
	c := drawCells(t)
	c.Site = rapid.SampledFrom([]string{"", "0", "1", "10", "007", "-1", "unmonitored", "../../etc", "=1+1", "bücher.example"}).Draw(t, "site")
	c.Name = rapid.SampledFrom([]string{"", "0", "0-0", "1-5", "../x"}).Draw(t, "name")
	c.Page = rapid.SampledFrom([]string{"", "3"}).Draw(t, "page")
	if rapid.Bool().Draw(t, "untimed") {
		c.Times = nil
	}
	if rapid.Bool().Draw(t, "padded") {
		c.Padding = rapid.SliceOfN(rapid.Bool(), len(c.Directions), len(c.Directions)).Draw(t, "padding")
		c.Padding[0] = true
	}
	if c.Private = rapid.Bool().Draw(t, "private"); !c.Private && rapid.Bool().Draw(t, "collected") {
		c.Collected = time.Unix(1700000000, 5).UTC()
	}
	return c
}

func TestWrittenDatasetsComeBackAsTheyWere(outer *testing.T) {
	property.Check(outer, func(t *rapid.T) {
		want := &trace.Dataset{Traces: rapid.SliceOfN(rapid.Custom(drawTrace), 1, 12).Draw(t, "traces"), Logged: rapid.Bool().Draw(t, "logged")}
		if rapid.Bool().Draw(t, "sized") {
			sizes := rapid.OneOf(rapid.SampledFrom([]int32{1, 512, 888}), rapid.Int32Range(1, 1<<21))
			for i, c := range want.Traces {
				want.Traces[i].Sizes = rapid.SliceOfN(sizes, c.Len(), c.Len()).Draw(t, "sizes")
			}
		}
		got := want
		for _, write := range []func(testing.TB, *trace.Dataset) string{writeNPZ, writeFolder} {
			got = must(read(Options{BothSides: true}, write(outer, got)))
			if got.Labeling = ""; !reflect.DeepEqual(got, want) {
				t.Fatalf("got\n%+v, want\n%+v", got, want)
			}
		}
	})
}

func TestWangFolderKeepsItsNamesThroughAnNPZ(t *testing.T) {
	d := must(read(Options{}, writeNPZ(t, must(read(Options{}, visits("17-4 2-0 5830").save(t))))))
	var names []string
	for _, entry := range must(os.ReadDir(writeFolder(t, d))) {
		names = append(names, entry.Name())
	}
	if !slices.Equal(names, strings.Fields("17-4 2-0 5830")) {
		t.Errorf("got %q", names)
	}
}

// WFlib's users give the highest label, which here is also the name of a site.
func TestUnmonitoredLabelOfOurOwnNPZ(t *testing.T) {
	path := writeNPZ(t, must(read(Options{}, visits("2-0 7-0 9").save(t))))
	if got := labelsOf(must(read(Options{Unmonitored: "2"}, path))); got != "2 7 ?" {
		t.Errorf("got %s", got)
	}
}

// The first version of the index must open in every later release.
func TestIndexVersion1(t *testing.T) {
	f := visits("0-0 0-1 5")
	f[".telltale-index.json"] = `{"version":1,"sites":{"0":"a.example"},"traces":[{"file":"5"},{"file":"gone"},{"file":"0-1","page":"p"}]}`
	if got := labelsOf(must(read(Options{}, f.pack(t)))); got != "? a.example/p a.example" {
		t.Errorf("got %s", got)
	}
}

func TestArraysOfManyPiecesComeBackWhole(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := &trace.Dataset{Traces: tracegen.World{Sites: 4, Cells: 20_000}.Crawl(12, 0)}
	path := writeNPZ(t, want)
	runtime.GOMAXPROCS(3)
	packed := must(read(Options{Packing: pack.Wanted}, path))
	if !pack.Is(packed.Traces[0]) || !reflect.DeepEqual(pack.UnpackAll(packed.Traces), want.Traces) {
		t.Error("the traces differ")
	}
	if !bytes.Equal(must(os.ReadFile(writeNPZ(t, packed))), must(os.ReadFile(path))) {
		t.Error("the file depends on packing, or on the number of cores")
	}
}

func TestOneLongTraceDoesNotMakeAHugeArray(t *testing.T) {
	long := trace.Trace{Site: "a", Directions: slices.Repeat([]int8{trace.Incoming}, 200_000)}
	for i := range long.Directions {
		long.Times = append(long.Times, time.Duration(i)*10*time.Millisecond)
	}
	d := &trace.Dataset{Traces: append(slices.Repeat([]trace.Trace{long.Cut(5 * time.Second)}, 999), long)}
	err := WriteNPZ(t.Context(), io.Discard, d)
	wantError(t, err, "1.6 GB in NumPy")
	wantHint(t, err, hint.CutTraces{At: 40 * time.Second})
	d.Traces[999] = long.Cut(40 * time.Second)
	must(0, WriteNPZ(t.Context(), io.Discard, d))
}
