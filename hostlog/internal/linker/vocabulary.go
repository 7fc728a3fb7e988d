package linker

import (
	"math"

	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
)

// A Vocabulary numbers some of a log's hosts densely, as words. Emptying it costs nothing, whatever the log's size.
type Vocabulary struct {
	// marks holds, by host, one more than its word plus spent. A mark of spent or less is from before a reset.
	marks       []uint32
	spent, used uint32
}

// Reset empties the vocabulary.
func (v *Vocabulary) Reset() {
	if v.spent, v.used = v.spent+v.used, 0; v.spent > math.MaxUint32/2 {
		v.marks, v.spent = nil, 0
	}
}

// Size returns the number of words.
func (v *Vocabulary) Size() int { return int(v.used) }

// Find returns the word of host, if it has one. It is safe for concurrent use.
func (v *Vocabulary) Find(host uint32) (word uint32, ok bool) {
	if int(host) >= len(v.marks) {
		return 0, false
	}
	return v.marks[host] - v.spent - 1, v.marks[host] > v.spent
}

// Add returns the word of host, which is the next free one if the host is new.
func (v *Vocabulary) Add(host uint32) uint32 {
	if int(host) >= len(v.marks) {
		v.marks = scratch.Extend(v.marks, int(host)+1)
	}
	if v.marks[host] <= v.spent {
		v.used++
		v.marks[host] = v.spent + v.used
	}
	return v.marks[host] - v.spent - 1
}
