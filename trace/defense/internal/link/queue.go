package link

import "time"

// An entry is a packet, or a shift of n nanoseconds. A packet's n is twice its number, plus 1 if it is padding.
type entry struct {
	at time.Duration
	n  int64
}

func (e entry) padding() bool { return e.n&1 == 1 }

func (e entry) before(other entry) bool { return e.at < other.at || e.at == other.at && e.n < other.n }

var none = entry{at: Never}

// A queue holds entries in a ring, whose length is a power of two.
type queue struct {
	ring      []entry
	head, len int
}

func (q *queue) emptied() queue { return queue{ring: q.ring} }

// at returns the entry at position i, or none.
func (q *queue) at(i int) entry {
	if i >= q.len {
		return none
	}
	return q.ring[(q.head+i)&(len(q.ring)-1)]
}

func (q *queue) push(e entry) {
	if q.len == len(q.ring) {
		q.grow()
	}
	q.ring[(q.head+q.len)&(len(q.ring)-1)] = e
	q.len++
}

func (q *queue) pushFront(e entry) {
	if q.len == len(q.ring) {
		q.grow()
	}
	q.head = (q.head - 1) & (len(q.ring) - 1)
	q.ring[q.head] = e
	q.len++
}

func (q *queue) pop() entry {
	e := q.ring[q.head]
	q.head, q.len = (q.head+1)&(len(q.ring)-1), q.len-1
	return e
}

func (q *queue) grow() {
	ring := make([]entry, max(4, 2*len(q.ring)))
	copy(ring[copy(ring, q.ring[q.head:]):], q.ring[:q.head])
	q.ring, q.head = ring, 0
}

// A heap gives entries back earliest first. Package container/heap would allocate for each.
type heap []entry

func (h heap) first() entry {
	if len(h) == 0 {
		return none
	}
	return h[0]
}

func (h *heap) push(e entry) {
	*h = append(*h, e)
	for all, i := *h, len(*h)-1; i > 0 && e.before(all[(i-1)/2]); i = (i - 1) / 2 {
		all[i], all[(i-1)/2] = all[(i-1)/2], e
	}
}

func (h *heap) pop() entry {
	first, last, all := (*h)[0], (*h)[len(*h)-1], (*h)[:len(*h)-1]
	i := 0
	for child := 1; child < len(all); i, child = child, 2*child+1 {
		if child+1 < len(all) && all[child+1].before(all[child]) {
			child++
		}
		if !all[child].before(last) {
			break
		}
		all[i] = all[child]
	}
	(*h)[i] = last
	*h = all
	return first
}
