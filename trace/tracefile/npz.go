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
	"slices"
	"strconv"
	"time"

	"github.com/klauspost/compress/zip"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/record"
	"github.com/telltale-privacy/telltale/trace/internal/tlscell"
)

// timeOffset keeps a cell at time 0 from looking like filler.
const timeOffset = time.Microsecond

// WriteNPZ writes d as WFlib does. X has a row for each trace, as wide as the longest: direction times
// seconds as float64 or, if no trace has times, directions as int8. y numbers the sites from 0, and
// gives unmonitored traces the next number. Packets have their sizes in an array of that name, shaped as X.
// A last array holds all that Read needs beyond those.
//
// It refuses to pad all rows to gigabytes for the sake of a few very long traces.
//
// Private traces stay private, but lose their time of collection.
func WriteNPZ(ctx context.Context, w io.Writer, d *trace.Dataset) error {
	width, timed, sized := 0, false, false
	for _, t := range d.Traces {
		width, timed, sized = max(width, t.Len()), timed || t.Timed(), sized || t.Sizes != nil
	}
	x := directionArray
	if timed {
		x = timeArray
	}
	if err := checkWidth(d.Traces, x.size); err != nil {
		return err
	}
	labels, ix := numberSites(d, false)
	if slices.ContainsFunc(d.Traces, func(t trace.Trace) bool { return t.Site == "" }) {
		labels[""] = len(labels)
		ix.Sites[strconv.Itoa(labels[""])] = ""
	}
	y := npy.AppendHeader(nil, "<i8", len(d.Traces))
	for i, t := range d.Traces {
		y = binary.LittleEndian.AppendUint64(y, uint64(labels[t.Site]))
		ix.Traces[i].SetPadding(t.Padding)
	}
	described, err := json.Marshal(ix)
	if err != nil {
		return err
	}

	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, newDeflater)
	if err := x.write(ctx, archive, d.Traces, width); err != nil {
		return err
	}
	if sized {
		if err := sizeArray.write(ctx, archive, d.Traces, width); err != nil {
			return err
		}
	}
	return errors.Join(
		addMember(archive, "y.npy", y),
		addMember(archive, record.IndexArray+".npy", append(npy.AppendHeader(nil, "|u1", len(described)), described...)),
		archive.Close())
}

func addMember(archive *zip.Writer, name string, content []byte) error {
	w, err := archive.Create(name)
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}

// An array has a row for each trace, filled up with zeros.
type array struct {
	name, descr string
	size        int // of a value
	appendRow   func(row []byte, t trace.Trace) []byte
}

var (
	directionArray = array{"X.npy", "|i1", 1, func(row []byte, t trace.Trace) []byte {
		for _, direction := range t.FirstDirections(t.Len()) {
			row = append(row, byte(direction))
		}
		return row
	}}
	timeArray = array{"X.npy", "<f8", 8, func(row []byte, t trace.Trace) []byte {
		t = t.Unpack()
		for i, direction := range t.Directions {
			value := float64(direction)
			if t.Times != nil {
				value *= (t.Times[i] + timeOffset).Seconds()
			}
			row = binary.LittleEndian.AppendUint64(row, math.Float64bits(value))
		}
		return row
	}}
	sizeArray = array{"sizes.npy", "<i4", 4, func(row []byte, t trace.Trace) []byte {
		for i := range t.Len() {
			size := int32(tlscell.CellSize)
			if t.Sizes != nil {
				size = t.Sizes[i]
			}
			row = binary.LittleEndian.AppendUint32(row, uint32(size))
		}
		return row
	}}
)

func (a array) write(ctx context.Context, archive *zip.Writer, traces []trace.Trace, width int) error {
	w, err := archive.Create(a.name)
	if err != nil {
		return err
	}
	if _, err := w.Write(npy.AppendHeader(nil, a.descr, len(traces), width)); err != nil {
		return err
	}
	row := make([]byte, width*a.size)
	for _, t := range traces {
		filled := a.appendRow(row[:0], t)
		if _, err := w.Write(row); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		clear(filled)
	}
	return nil
}

// checkWidth refuses an array that is large only because of its longest hundredth of traces.
func checkWidth(traces []trace.Trace, valueSize int) error {
	const large, muchLonger = 1 << 30, 8
	lengths := make([]int, len(traces))
	for i, t := range traces {
		lengths[i] = t.Len()
	}
	if slices.Sort(lengths); len(lengths) < 2 {
		return nil
	}
	width, usual := lengths[len(lengths)-1], lengths[(len(lengths)-1)*99/100]
	if len(traces)*width*valueSize <= large || width <= muchLonger*usual {
		return nil
	}
	cut := time.Duration(math.MaxInt64)
	for _, t := range traces {
		if allowed := muchLonger * usual; t.Len() > allowed && t.Timed() {
			cut = min(cut, slices.Sorted(slices.Values(t.Unpack().Times))[allowed]-1)
		} else if t.Len() > allowed {
			cut = 0
		}
	}
	err := fmt.Errorf("the array would take %.1f GB in NumPy, since its longest trace has %s cells and 99%% have at most %s",
		float64(len(traces)*width*valueSize)/1e9, prose.Number(width), prose.Number(usual))
	return hint.Wrap(err, hint.CutTraces{At: max(cut, 0).Truncate(time.Second)})
}
