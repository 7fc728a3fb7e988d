package logfile

import (
	"encoding/binary"
	"hash/maphash"
	"unsafe"
)

// A name is a user or a host with its hash.
type name struct {
	text string
	hash uint32
}

// nameSeed keeps a log from choosing its collisions. The numbers of names do not depend on it.
var nameSeed = maphash.MakeSeed()

func newName(text string) name { return name{text, uint32(maphash.String(nameSeed, text))} }

// A nameTable numbers names in the order in which they first appear.
//
// A log has millions of hosts, so a lookup is mostly a wait for memory. Unlike a Go map, this table takes hashes that
// other cores have computed, overlaps the waits of many lookups, and has no pointers for the collector to follow.
type nameTable struct {
	slots   []uint64 // 0, or a hash above the position of a record in units of recordAlign; at most half are in use
	records []byte   // each is a 4-byte number, a 2-byte length and the text
	count   uint32
	warmed  byte // keeps the compiler from dropping the loads of warm
}

const (
	recordHead  = 6
	recordAlign = 8
)

func newNameTable() *nameTable {
	return &nameTable{slots: make([]uint64, 1024), records: make([]byte, recordAlign)}
}

// warm starts to load all that looking up names will need. The loads of a loop don't depend on each other,
// so the processor waits for them at once.
func (t *nameTable) warm(names []name) {
	mask, sum := uint32(len(t.slots)-1), byte(0)
	for _, n := range names {
		sum += byte(t.slots[n.hash&mask])
	}
	for _, n := range names {
		sum += t.records[int(uint32(t.slots[n.hash&mask]))*recordAlign]
	}
	t.warmed = sum
}

// number returns the number of n, and gives it one if it is new.
func (t *nameTable) number(n name) uint32 {
	mask := uint32(len(t.slots) - 1)
	for i := n.hash & mask; ; i = (i + 1) & mask {
		slot := t.slots[i]
		if slot == 0 {
			return t.insert(i, n)
		}
		if uint32(slot>>32) == n.hash {
			if number, text := t.record(int(uint32(slot)) * recordAlign); text == n.text {
				return number
			}
		}
	}
}

func (t *nameTable) record(position int) (number uint32, text string) {
	record := t.records[position:]
	return binary.LittleEndian.Uint32(record), view(record[recordHead:][:binary.LittleEndian.Uint16(record[4:])])
}

func (t *nameTable) insert(slot uint32, n name) uint32 {
	t.slots[slot] = uint64(n.hash)<<32 | uint64(len(t.records)/recordAlign)
	t.records = binary.LittleEndian.AppendUint32(t.records, t.count)
	t.records = binary.LittleEndian.AppendUint16(t.records, uint16(len(n.text)))
	t.records = append(t.records, n.text...)
	t.records = append(t.records, make([]byte, -len(t.records)&(recordAlign-1))...)
	if t.count++; int(t.count) > len(t.slots)/2 {
		t.grow()
	}
	return t.count - 1
}

func (t *nameTable) grow() {
	slots := make([]uint64, 2*len(t.slots))
	mask := uint32(len(slots) - 1)
	for _, slot := range t.slots {
		if slot != 0 {
			i := uint32(slot>>32) & mask
			for slots[i] != 0 {
				i = (i + 1) & mask
			}
			slots[i] = slot
		}
	}
	t.slots = slots
}

// take returns the names by number, and empties the table for good.
func (t *nameTable) take() []string {
	names := make([]string, t.count)
	position := recordAlign
	for i := range names {
		_, names[i] = t.record(position)
		position += (recordHead + len(names[i]) + recordAlign - 1) &^ (recordAlign - 1)
	}
	*t = nameTable{}
	return names
}

// view returns b as a string without copying it. The bytes must not change while the string is in use.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
