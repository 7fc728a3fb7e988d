package logfile

import (
	"math/rand/v2"
	"unsafe"

	"github.com/zeebo/xxh3"
)

// A digest stands for a name. With 96 bits, the chance that two of a billion names share one is below 1 in 10¹¹.
type digest struct {
	high uint64
	low  uint32
}

// digestSeed keeps a log from choosing its collisions. The numbers of names do not depend on it.
var digestSeed = rand.Uint64()

func digestOf(name string) digest {
	sum := xxh3.HashString128Seed(name, digestSeed)
	return digest{sum.Hi | 1, uint32(sum.Lo)} // never zero, which marks a free slot
}

// A nameTable numbers names in the order in which they first appear.
//
// A log has millions of hosts, so a lookup is mostly a wait for memory. Unlike a Go map, this table takes digests that
// other cores have computed, touches one cache line for a lookup, and overlaps the waits of many lookups.
type nameTable struct {
	slots  []slot // a power of two of them, at most half in use
	text   []byte // all names, one after another
	ends   []int  // of each name in text
	warmed uint32 // keeps the compiler from dropping the loads of warm
}

type slot struct {
	high        uint64
	low, number uint32
}

func newNameTable() *nameTable { return &nameTable{slots: make([]slot, 1<<13)} }

// warm loads the slots of the rows' hosts. The loads don't depend on each other, so the processor waits for all at once.
func (t *nameTable) warm(rows []row) {
	slots, sum := t.slots, uint32(0)
	for i := range rows {
		sum += slots[int(rows[i].hostDigest.low)&(len(slots)-1)].low
	}
	t.warmed = sum
}

// number returns the number of a name, and gives it one if it is new.
func (t *nameTable) number(name string, d digest) uint32 {
	s := t.find(d)
	if s.high != 0 {
		return s.number
	}
	number := uint32(len(t.ends))
	*s = slot{d.high, d.low, number}
	t.text = append(t.text, name...)
	if t.ends = append(t.ends, len(t.text)); len(t.ends) > len(t.slots)/2 {
		old := t.slots
		t.slots = make([]slot, 2*len(old))
		for _, s := range old {
			if s.high != 0 {
				*t.find(digest{s.high, s.low}) = s
			}
		}
	}
	return number
}

// find returns the slot of d, or the free one where it belongs.
func (t *nameTable) find(d digest) *slot {
	for i := int(d.low); ; i++ {
		if s := &t.slots[i&(len(t.slots)-1)]; s.high == d.high && s.low == d.low || s.high == 0 {
			return s
		}
	}
}

// take returns the names by number, and empties the table for good.
func (t *nameTable) take() []string {
	names := make([]string, len(t.ends))
	text, start := view(t.text), 0
	for i, end := range t.ends {
		names[i], start = text[start:end], end
	}
	*t = nameTable{}
	return names
}

// view returns b as a string without copying it. The bytes must not change while the string is in use.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
