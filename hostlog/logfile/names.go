package logfile

import (
	"hash/maphash"
	"math"
	"strings"
	"sync/atomic"
)

// digestSeed keeps a log from choosing its collisions. The numbers of names do not depend on it.
var digestSeed = maphash.MakeSeed()

// digestOf returns what stands for a name. The chance that any two of a million names share a digest is 1 in 37 million.
func digestOf(name string) uint64 {
	return max(maphash.String(digestSeed, name), 1) // zero marks a free slot
}

// unknown is the number of a name that has none yet.
const unknown = math.MaxUint32

// A nameTable numbers names in the order in which they are added. One goroutine may add while any number look up.
//
// A log has millions of hosts, so a lookup is mostly a wait for memory. Unlike a Go map, this table touches one cache
// line for a lookup, and can overlap the waits of many.
type nameTable struct {
	index atomic.Pointer[nameIndex]
	text  []byte // all names, one after another
	ends  []int  // of each name in text
}

// A nameIndex has a power of two of slots, at most half of them in use. One that was outgrown only lacks newer names.
type nameIndex []slot

type slot struct {
	digest atomic.Uint64 // set last
	number uint32
}

func newNameTable() *nameTable {
	t := new(nameTable)
	t.index.Store(new(make(nameIndex, 1<<15)))
	return t
}

// warm loads the slots of digests. The loads don't depend on each other, so the processor waits for all at once.
func (x nameIndex) warm(digests []uint64) {
	for _, d := range digests {
		x[d&uint64(len(x)-1)].digest.Load()
	}
}

// number returns the number of the name with digest d, or unknown.
func (x nameIndex) number(d uint64) uint32 {
	for i := d; ; i++ {
		switch s := &x[i&uint64(len(x)-1)]; s.digest.Load() {
		case d:
			return s.number
		case 0:
			return unknown
		}
	}
}

func (x nameIndex) put(d uint64, number uint32) {
	for i := d; ; i++ {
		if s := &x[i&uint64(len(x)-1)]; s.digest.Load() == 0 {
			s.number = number
			s.digest.Store(d)
			return
		}
	}
}

// add returns the number of a name, and gives it one if it is new.
func (t *nameTable) add(name string) uint32 {
	index, d := *t.index.Load(), digestOf(name)
	number := index.number(d)
	if number != unknown {
		return number
	}
	number = uint32(len(t.ends))
	t.text = append(t.text, name...)
	t.ends = append(t.ends, len(t.text))
	if index.put(d, number); len(t.ends) > len(index)/2 {
		t.grow(2 * len(index))
	}
	return number
}

// grow indexes the names anew. The oldest tend to be the busiest, so they go first and get the slots of their choice.
func (t *nameTable) grow(slots int) {
	digests := make([]uint64, len(t.ends))
	for i := range digests {
		digests[i] = digestOf(t.name(i))
	}
	index := make(nameIndex, slots)
	for i, d := range digests {
		index.put(d, uint32(i))
	}
	t.index.Store(&index)
}

func (t *nameTable) name(number int) string {
	if number == 0 {
		return view(t.text[:t.ends[0]])
	}
	return view(t.text[t.ends[number-1]:t.ends[number]])
}

// isCutOff reports whether a line ends in a name that the table lacks, but has as the start of a longer one.
func (t *nameTable) isCutOff(name, line string) bool {
	if !strings.HasSuffix(line, name) && !strings.HasSuffix(line, name+".") || t.index.Load().number(digestOf(name)) != unknown {
		return false
	}
	for i := range t.ends {
		if strings.HasPrefix(t.name(i), name) {
			return true
		}
	}
	return false
}

// take returns the names by number, and empties the table for good.
func (t *nameTable) take() []string {
	names := make([]string, len(t.ends))
	for i := range names {
		names[i] = t.name(i)
	}
	*t = nameTable{}
	return names
}
