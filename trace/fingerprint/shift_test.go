package fingerprint

import (
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense"
	"github.com/telltale-privacy/telltale/trace/extractor"
)

func TestTransferShiftsOnlyWhereThatHelps(t *testing.T) {
	model, err := extractor.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	e, err := model.Open(extractor.Options{View: extractor.Direction, Device: extractor.CPU}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	exit, entry := &trace.Dataset{Traces: tracegen.World{Sites: 4, Cells: 100}.Crawl(4, 0)}, new(trace.Dataset)
	for _, visit := range exit.Traces {
		entry.Traces = append(entry.Traces, defense.ToEntry(visit))
	}
	for _, c := range []struct {
		entry         *trace.Dataset
		noShift, want bool
	}{{entry, false, true}, {entry, true, false}, {exit, false, false}} {
		r := must(t)(Transfer(t.Context(), exit, c.entry, TransferOptions{Model: Using(e), NoShift: c.noShift}))
		if !slices.ContainsFunc(r.Settings, func(s result.Setting) bool { return s.Name == "shift" && s.Value == c.want }) {
			t.Errorf("settings %v, want shift %v", r.Settings, c.want)
		}
		if c.want {
			expect(t, r, "exit_entry", value(r, "entry_entry"), value(r, "entry_entry"))
		}
	}
}
