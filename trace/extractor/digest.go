package extractor

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"time"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/trace"
)

// These define the digests of format version 1. Models that users have depend on them.
const (
	// With fewer changes of direction, or fewer timed cells, visits to unrelated sites can look the same.
	tellingTurns = 10
	tellingCells = 4
	// The opening of a trace is its first seconds, and more if those hold few cells.
	openingTime  = 5 * time.Second
	openingCells = 8
	// Only a few of its times count, and coarsely, since formats round them.
	openingTimes = 8
	timeStep     = time.Millisecond
)

// digests is a sorted set.
type digests []uint64

// TrainedOn reports whether the trace was among those that the model learned from, whatever its
// label. It knows a trace in another format, cut to 5,000 cells, or cut after 5 seconds or more.
// It cannot know one that is both very short and without times.
func (m *Model) TrainedOn(t trace.Trace) bool {
	if len(m.digests) == 0 {
		return false
	}
	return slices.ContainsFunc(appendDigests(make([]uint64, 0, 2), t.Unpack()), func(digest uint64) bool {
		_, found := slices.BinarySearch(m.digests, digest)
		return found
	})
}

// knowWhole adds the digests of the traces that the model knows as cut at limit. Without their
// times, the whole ones would otherwise pass for new.
func (m *Model) knowWhole(traces []trace.Trace, limit time.Duration) {
	if limit > 0 {
		m.digests = m.digests.with(slices.DeleteFunc(slices.Clone(traces), func(t trace.Trace) bool { return !m.TrainedOn(t.Cut(limit)) }))
	}
}

// with returns the set with the digests of the traces added.
func (d digests) with(traces []trace.Trace) digests {
	d = slices.Clone(d)
	for _, t := range traces {
		d = appendDigests(d, t)
	}
	slices.Sort(d)
	return slices.Compact(d)
}

// appendDigests appends up to two digests: one of the directions, which survives the loss of
// times, and one of the opening with its times, which survives a cut and tells stubs apart.
func appendDigests(digests []uint64, t trace.Trace) []uint64 {
	directions := t.FirstDirections(nn.InputSize)
	turns := 0
	for i := 1; i < len(directions) && turns < tellingTurns; i++ {
		if directions[i] != directions[i-1] {
			turns++
		}
	}
	if turns == tellingTurns {
		digests = append(digests, xxhash.Sum64(asBytes(directions)))
	}
	if len(t.Times) < tellingCells {
		return digests
	}
	n := min(openingCells, len(directions))
	for n < len(directions) && t.Times[n].Round(timeStep) < openingTime {
		n++
	}
	opening := binary.LittleEndian.AppendUint64(make([]byte, 0, 8+8*openingTimes), xxhash.Sum64(asBytes(directions[:n])))
	for i := range openingTimes {
		// The odd offset keeps round times away from the edges between steps.
		steps := (t.Times[(n-1)*(i+1)/openingTimes] + 456_789*time.Nanosecond) / timeStep
		opening = binary.LittleEndian.AppendUint64(opening, uint64(steps))
	}
	return append(digests, xxhash.Sum64(opening))
}

func asBytes[T int8 | float32 | time.Duration](values []T) []byte {
	var value T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value)))
}

func (d digests) String() string {
	data := make([]byte, 0, 8*len(d))
	for _, digest := range d {
		data = binary.BigEndian.AppendUint64(data, digest)
	}
	return base64.StdEncoding.EncodeToString(data)
}

func parseDigests(text string) (digests, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(data)%8 != 0 {
		return nil, damaged("its digests are unreadable")
	}
	d := make(digests, len(data)/8)
	for i := range d {
		d[i] = binary.BigEndian.Uint64(data[8*i:])
	}
	slices.Sort(d)
	return d, nil
}
