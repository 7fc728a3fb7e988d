package attack

import "math"

// A vocabulary numbers some of the hosts densely, as words. Emptying it costs nothing, whatever the log's size.
type vocabulary struct {
	// marks holds, by host, one more than its word plus spent. A mark of spent or less is from before a reset.
	marks       []uint32
	spent, used uint32
}

func (v *vocabulary) reset() {
	if v.spent, v.used = v.spent+v.used, 0; v.spent > math.MaxUint32/2 {
		v.marks, v.spent = nil, 0
	}
}

func (v *vocabulary) size() int { return int(v.used) }

// find returns the word of host, if it has one. It is safe for concurrent use.
func (v *vocabulary) find(host uint32) (word uint32, ok bool) {
	if int(host) >= len(v.marks) {
		return 0, false
	}
	return v.marks[host] - v.spent - 1, v.marks[host] > v.spent
}

// add returns the word of host, which is the next free one if the host is new.
func (v *vocabulary) add(host uint32) uint32 {
	if int(host) >= len(v.marks) {
		v.marks = extend(v.marks, int(host)+1)
	}
	if v.marks[host] <= v.spent {
		v.used++
		v.marks[host] = v.spent + v.used
	}
	return v.marks[host] - v.spent - 1
}
