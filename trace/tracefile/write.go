package tracefile

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/format"
	"github.com/telltale-privacy/telltale/trace/internal/label"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// numberSites gives each site a label, from 0 in the order of their names, and starts an index with
// them. With keepNumbers, sites that all are numbers already keep those.
func numberSites(d *trace.Dataset, keepNumbers bool) (map[string]int, *record.Index) {
	labels := map[string]int{}
	var sites []string
	allNumbers := true
	for _, t := range d.Traces {
		if _, seen := labels[t.Site]; !seen && t.Site != "" {
			number, _ := strconv.Atoi(t.Site) // checked by spelling it again
			allNumbers = allNumbers && number >= 0 && strconv.Itoa(number) == t.Site
			labels[t.Site], sites = number, append(sites, t.Site)
		}
	}
	slices.SortFunc(sites, func(a, b string) int { return cmp.Or(cmp.Compare(labels[a], labels[b]), cmp.Compare(a, b)) })
	ix := record.NewIndex(d)
	for i, site := range sites {
		if !keepNumbers || !allNumbers {
			labels[site] = i
		}
		if label := strconv.Itoa(labels[site]); label != site {
			ix.Sites[label] = site
		}
	}
	return labels, ix
}

// WriteFolder writes d into the empty folder dir, as Wang-style files named SITE-INSTANCE or, for
// unmonitored traces, N. The names are numbers alone, whatever the sites are called. Where they would
// not give d back, a hidden index holds the rest.
//
// Private traces stay private, but lose their time of collection.
func WriteFolder(ctx context.Context, dir string, d *trace.Dataset) error {
	labels, ix := numberSites(d, true)
	names := fileNames(d.Traces, labels)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	_ = parallel.Chunks(ctx, len(d.Traces), 16, func(from, to int) { // its error is the context's
		var text []byte
		for i := from; i < to; i++ {
			text = appendVisit(text[:0], d.Traces[i].Unpack(), &ix.Traces[i])
			ix.Traces[i].File = names[i]
			if err := os.WriteFile(filepath.Join(dir, names[i]), text, 0o600); err != nil {
				fail(err)
			}
		}
	})
	err := context.Cause(ctx)
	saysMore := func(e record.IndexEntry) bool {
		return e.Name != e.File || e.Page != "" || e.Private || !e.Collected.IsZero() || e.Padding != nil || e.Sizes != nil
	}
	needsIndex := d.Logged || d.Doubt != nil || len(d.Gaps) > 0 || len(ix.Sites) > 0 || !slices.IsSorted(names) || mostlySingle(d.Traces) ||
		slices.ContainsFunc(ix.Traces, saysMore)
	if err != nil || !needsIndex {
		return err
	}
	described, err := json.Marshal(ix)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, input.IndexName), described, 0o600)
}

// appendVisit puts into the index what the text cannot hold.
func appendVisit(text []byte, t trace.Trace, e *record.IndexEntry) []byte {
	if t.Sizes != nil {
		if e.SetPadding(t.Padding); !format.WangKeepsSizes(t) {
			e.Sizes, t.Sizes = t.Sizes, nil
		}
	}
	return format.AppendWang(text, t)
}

// mostlySingle reports whether most sites have one visit. Without an index, their names would seem to be misread.
func mostlySingle(traces []trace.Trace) bool {
	visits := map[string]int{}
	for _, t := range traces {
		visits[t.Site]++
	}
	delete(visits, "")
	return len(visits) >= label.FewestToJudge && slices.Sorted(maps.Values(visits))[len(visits)/2] == 1
}

// fileNames keeps the traces' own names if they all fit their labels, and otherwise counts instances.
func fileNames(traces []trace.Trace, labels map[string]int) []string {
	var own, counted []string
	instances, taken := map[string]int{}, map[string]bool{}
	for _, t := range traces {
		prefix := ""
		if t.Site != "" {
			prefix = fmt.Sprintf("%d-", labels[t.Site])
		}
		counted = append(counted, prefix+strconv.Itoa(instances[t.Site]))
		instances[t.Site]++
		instance, fits := strings.CutPrefix(t.Name, prefix)
		if fits && instance != "" && strings.Trim(instance, "0123456789") == "" && !taken[t.Name] {
			own, taken[t.Name] = append(own, t.Name), true
		}
	}
	if len(own) == len(traces) {
		return own
	}
	return counted
}
