package column

import (
	"cmp"
	"slices"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/record"
	"github.com/telltale-privacy/telltale/trace/internal/tlscell"
)

// The sizes by which FRONT and Glue mark dummy cells.
const (
	FrontMark = 888
	glueMark  = 999
)

// MaxPacketSize is far above a link's, since offloading joins packets.
const MaxPacketSize = 1 << 20

// IsMark reports whether a size may mark a dummy.
func IsMark(size int32) bool { return size == FrontMark || size == glueMark }

// cellSizes are what writers put down for one Tor cell: its payload, itself, or its TLS record or packet.
var cellSizes = []int32{498, 509, 512, 514, 536, 543, 565, 586}

// SettleSizes tells cells from packets. Cells all have one size, and keep none. With marks, 888 and 999 may stand for dummies.
func SettleSizes(r *record.Record, marks bool) {
	if r.Sizes == nil {
		return
	}
	const mostCodes = 4
	var (
		distinct     []int32 // the first few
		ones, others int
		marked       [2]int // in each direction
	)
	for i, size := range r.Sizes {
		switch {
		case marks && IsMark(size):
			marked[(r.Directions[i]+1)/2]++
			continue
		case size == 1:
			ones++
		default:
			others++
		}
		if len(distinct) <= mostCodes && !slices.Contains(distinct, size) {
			distinct = append(distinct, size)
		}
	}
	oneSize := len(distinct) == 0 || len(distinct) == 1 && slices.Contains(cellSizes, distinct[0])
	codes := len(distinct) <= mostCodes && 16*ones >= ones+others // such as 1 for a cell and 2 for a dummy
	// Among real sizes, 888 is one like any other, but never a frequent one in both directions.
	if marked != [2]int{} && (oneSize || codes || min(marked[0], marked[1]) >= max(3, len(r.Sizes)/200) || areMultiples(r.Sizes)) {
		r.Padding = make([]bool, len(r.Sizes))
		for i, size := range r.Sizes {
			r.Padding[i] = IsMark(size)
		}
	}
	switch {
	case oneSize:
		r.CellSize, r.Sizes = append(distinct, r.Sizes[0])[0], nil
	case codes:
		r.Sizes = nil
	case marks && r.Padding != nil:
		sizeDummies(r.Trace)
	}
}

// areMultiples reports whether all sizes, but for marks, are whole cells.
func areMultiples(sizes []int32) bool {
	return slices.ContainsFunc(cellSizes, func(cell int32) bool {
		return !slices.ContainsFunc(sizes, func(size int32) bool { return size%cell != 0 && !IsMark(size) })
	})
}

// sizeDummies gives dummy packets the size that is most common in their direction, in place of their marks.
func sizeDummies(t trace.Trace) {
	type kind struct {
		direction int8
		size      int32
	}
	counts, common := map[kind]int{}, map[int8]int32{}
	for i, direction := range t.Directions {
		if k := (kind{direction, t.Sizes[i]}); !t.Padding[i] {
			if counts[k]++; counts[k] > counts[kind{direction, common[direction]}] {
				common[direction] = k.size
			}
		}
	}
	for i, direction := range t.Directions {
		if t.Padding[i] {
			t.Sizes[i] = cmp.Or(common[direction], common[-direction])
		}
	}
}

// AreSizes tells the sizes in an unnamed column from counters, codes and flags.
func AreSizes(column []int32) bool {
	const smallestPacket = 20
	small := 0
	for _, size := range column {
		if size < smallestPacket {
			small++
		}
	}
	return 2*small < len(column) && !slices.IsSorted(column)
}

const cellsAmongPackets record.Problem = "traces without sizes, among others that have them, were given the size of a Tor cell"

// SizeAll gives all records sizes if any has them. Otherwise, their lack would tell some traces from the others.
func SizeAll(records []*record.Record, notes *record.Notes) {
	if !slices.ContainsFunc(records, func(r *record.Record) bool { return r.Summary.Sized }) {
		return
	}
	for _, r := range records {
		if r.Summary.Sized {
			continue
		}
		if r.CellSize == 0 {
			notes.Add(cellsAmongPackets, 1, r.File.Path, 0)
		}
		r.SetSizes(slices.Repeat([]int32{cmp.Or(r.CellSize, tlscell.CellSize)}, r.Len()))
	}
}
