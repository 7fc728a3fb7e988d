// Package digest recognizes the traces that a model was trained on.
package digest

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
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

// A Set holds the digests of traces, sorted.
type Set []uint64

// Has reports whether the set has a digest of the trace.
func (s Set) Has(t trace.Trace) bool {
	return len(s) > 0 && slices.ContainsFunc(appendDigests(make([]uint64, 0, 2), t.Unpack()), func(digest uint64) bool {
		_, found := slices.BinarySearch(s, digest)
		return found
	})
}

// With returns the set with the digests of the traces added.
func (s Set) With(traces []trace.Trace) Set {
	s = slices.Clone(s)
	for _, t := range traces {
		s = appendDigests(s, t.Unpack())
	}
	slices.Sort(s)
	return slices.Compact(s)
}

// appendDigests appends up to two digests: one of the directions, which survives the loss of
// times, and one of the opening with its times, which survives a cut and tells stubs apart.
// It leaves out those that a fixed schedule would give other visits too. Where a schedule hides only the opening,
// the second digest covers as many cells as the first.
func appendDigests(digests []uint64, t trace.Trace) []uint64 {
	directions := t.FirstDirections(nn.InputSize)
	turns := 0
	for i := 1; i < len(directions) && turns < tellingTurns; i++ {
		if directions[i] != directions[i-1] {
			turns++
		}
	}
	if turns == tellingTurns && irregular(directions) {
		digests = append(digests, xxhash.Sum64(Bytes(directions)))
	}
	if len(t.Times) < tellingCells {
		return digests
	}
	n := min(openingCells, len(directions))
	for n < len(directions) && t.Times[n].Round(timeStep) < openingTime {
		n++
	}
	if scheduled, _ := clocked(t, n); scheduled && !irregular(directions[:n]) {
		n = len(directions)
		if _, steady := clocked(t, n); steady || n < shortSchedule {
			return digests
		}
	}
	opening := binary.LittleEndian.AppendUint64(make([]byte, 0, 8+8*openingTimes), xxhash.Sum64(Bytes(directions[:n])))
	for i := range openingTimes {
		// The odd offset keeps round times away from the edges between steps.
		steps := (t.Times[(n-1)*(i+1)/openingTimes] + 456_789*time.Nanosecond) / timeStep
		opening = binary.LittleEndian.AppendUint64(opening, uint64(steps))
	}
	return append(digests, xxhash.Sum64(opening))
}

// Bytes returns the memory of values, to hash it.
func Bytes[T int8 | int32 | float32 | time.Duration](values []T) []byte {
	var value T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value)))
}

func (s Set) String() string {
	data := make([]byte, 0, 8*len(s))
	for _, digest := range s {
		data = binary.BigEndian.AppendUint64(data, digest)
	}
	return base64.StdEncoding.EncodeToString(data)
}

// Parse reads what [Set.String] wrote.
func Parse(text string) (Set, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(data)%8 != 0 {
		return nil, errors.New("not a list of digests")
	}
	d := make(Set, len(data)/8)
	for i := range d {
		d[i] = binary.BigEndian.Uint64(data[8*i:])
	}
	slices.Sort(d)
	return d, nil
}
