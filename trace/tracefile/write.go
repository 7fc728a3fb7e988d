package tracefile

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/klauspost/compress/zip"
	"golang.org/x/sync/errgroup"

	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/trace"
)

// timeOffset keeps a cell at time 0 from looking like filler.
const timeOffset = time.Microsecond

// WriteNPZ writes d as WFlib does. X has a row for each trace, as wide as the longest: direction times
// seconds as float64 or, if no trace has times, directions as int8. y numbers the sites from 0, and
// gives unmonitored traces the next number. A third array holds all that Read needs beyond those.
//
// Private traces stay private, but lose their time of collection.
func WriteNPZ(ctx context.Context, w io.Writer, d *trace.Dataset) error {
	labels, ix := numberSites(d, false)
	if slices.ContainsFunc(d.Traces, func(t trace.Trace) bool { return t.Site == "" }) {
		labels[""] = len(labels)
		ix.Sites[strconv.Itoa(labels[""])] = ""
	}
	y := npy.AppendHeader(nil, "<i8", len(d.Traces))
	for i, t := range d.Traces {
		y = binary.LittleEndian.AppendUint64(y, uint64(labels[t.Site]))
		ix.Traces[i].Padding = packBits(t.Padding)
	}
	described, err := json.Marshal(ix)
	if err != nil {
		return err
	}

	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return &deflater{to: w}, nil })
	x, err := archive.Create("X.npy")
	if err != nil {
		return err
	}
	if err := writeRows(ctx, x, d.Traces); err != nil {
		return err
	}
	return errors.Join(
		addMember(archive, "y.npy", y),
		addMember(archive, indexArrayName+".npy", append(npy.AppendHeader(nil, "|u1", len(described)), described...)),
		archive.Close())
}

func addMember(archive *zip.Writer, name string, content []byte) error {
	w, err := archive.Create(name)
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}

func writeRows(ctx context.Context, w io.Writer, traces []trace.Trace) error {
	descr, size, width := "|i1", 1, 0
	for _, t := range traces {
		if width = max(width, t.Len()); t.Timed() {
			descr, size = "<f8", 8
		}
	}
	if _, err := w.Write(npy.AppendHeader(nil, descr, len(traces), width)); err != nil {
		return err
	}
	row := make([]byte, width*size)
	for _, t := range traces {
		t = t.Unpack()
		for i, direction := range t.Directions {
			if size == 1 {
				row[i] = byte(direction)
				continue
			}
			value := float64(direction)
			if t.Times != nil {
				value *= (t.Times[i] + timeOffset).Seconds()
			}
			binary.LittleEndian.PutUint64(row[8*i:], math.Float64bits(value))
		}
		if _, err := w.Write(row); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		clear(row[:size*len(t.Directions)])
	}
	return nil
}

// packBits returns nil if no bit is set.
func packBits(bits []bool) []byte {
	if !slices.Contains(bits, true) {
		return nil
	}
	packed := make([]byte, (len(bits)+7)/8)
	for i, set := range bits {
		if set {
			packed[i/8] |= 1 << (i % 8)
		}
	}
	return packed
}

// numberSites gives each site a label, from 0 in the order of their names, and starts an index with
// them. With keepNumbers, sites that all are numbers already keep those.
func numberSites(d *trace.Dataset, keepNumbers bool) (map[string]int, *index) {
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
	ix := &index{Version: indexVersion, Logged: d.Logged, Sites: map[string]string{}}
	ix.describe(d)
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
	needsIndex := d.Logged || len(d.Gaps) > 0 || len(ix.Sites) > 0 || !slices.IsSorted(names)
	var writers errgroup.Group
	writers.SetLimit(runtime.GOMAXPROCS(0))
	for i, t := range d.Traces {
		e := &ix.Traces[i]
		e.File = names[i]
		needsIndex = needsIndex || e.Name != e.File || e.Page != "" || e.Private || !e.Collected.IsZero()
		writers.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			const usualLine = 16
			return os.WriteFile(filepath.Join(dir, e.File), appendWang(make([]byte, 0, usualLine*t.Len()), t.Unpack()), 0o600)
		})
	}
	if err := writers.Wait(); err != nil || !needsIndex {
		return err
	}
	described, err := json.Marshal(ix)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, input.IndexName), described, 0o600)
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
		if len(t.Name) > len(prefix) && t.Name[:len(prefix)] == prefix && isNumber(t.Name[len(prefix):]) && !taken[t.Name] {
			own, taken[t.Name] = append(own, t.Name), true
		}
	}
	if len(own) == len(traces) {
		return own
	}
	return counted
}
