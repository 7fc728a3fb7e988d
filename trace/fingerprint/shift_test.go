package fingerprint

import (
	"fmt"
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
	exit, entry := &trace.Dataset{Traces: tracegen.World{Sites: 12, Cells: 100}.Crawl(8, 0)}, new(trace.Dataset)
	for _, visit := range exit.Traces {
		entry.Traces = append(entry.Traces, defense.ToEntry(visit))
	}
	run := func(entry *trace.Dataset, noShift bool) *result.Result {
		return must(t)(Transfer(t.Context(), exit, entry, TransferOptions{Attack: "nearest-mean", Model: Using(e), NoShift: noShift}))
	}
	shifted, plain := run(entry, false), run(entry, true)
	if !slices.Contains(settings(shifted), "shift=true") || !slices.Contains(settings(plain), "shift=false") {
		t.Errorf("settings %v and %v", settings(shifted), settings(plain))
	}
	expect(t, shifted, "exit_entry", value(plain, "exit_entry")+0.05, 1)
	same := run(exit, false)
	expect(t, same, "exit_entry", value(same, "exit_exit")-0.03, 1)
}

func settings(r *result.Result) (all []string) {
	for _, s := range r.Settings {
		all = append(all, fmt.Sprint(s.Name, "=", s.Value))
	}
	return all
}
