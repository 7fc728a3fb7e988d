package visit

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"unsafe"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/parallel"
)

// A Filter leaves out the traces that would flatter the attacker: exact copies, and those that a model was trained on.
// The attacker may still learn from its own crawl when a model was trained on that.
type Filter struct {
	Filtered

	models           []Model
	hashSeed         maphash.Seed
	whole, sequences recentSet
}

// Filtered counts what a Filter has met.
type Filtered struct {
	Seen, Crawled int // all traces, and the crawled ones among them
	Trained       int // a model was trained on them
	Copies        int // with the site, cells and times of an earlier one
	Repeats       int // with the direction sequence of an earlier one, copies included
	SkipRepeats   bool
}

// NewFilter returns a filter that remembers at least the given number of traces.
// With skipRepeats, it lets each direction sequence through once.
func NewFilter(remember int, skipRepeats bool, models ...Model) *Filter {
	return &Filter{
		Filtered: Filtered{SkipRepeats: skipRepeats}, models: models, hashSeed: maphash.MakeSeed(),
		whole: recentSet{size: remember}, sequences: recentSet{size: remember},
	}
}

// Keep removes from visits those that must not be scored. Of equal ones it keeps the first.
func (f *Filter) Keep(visits []Visit) []Visit {
	kept := visits[:0]
	for i, passes := range f.Passes(visits) {
		if passes {
			kept = append(kept, visits[i])
		}
	}
	clear(visits[len(kept):])
	return kept
}

// Passes reports of each visit whether Keep would keep it.
func (f *Filter) Passes(visits []Visit) []bool {
	digests := make([]digest, len(visits))
	_ = parallel.Chunks(context.Background(), len(visits), 64, func(from, to int) { // it fails only with its context
		for i := from; i < to; i++ {
			digests[i] = f.digest(visits[i])
		}
	})
	passes := make([]bool, len(visits))
	for i, d := range digests {
		if f.Seen++; visits[i].Role == Crawled {
			f.Crawled++
		}
		passes[i] = f.admits(d)
	}
	return passes
}

// A digest is what a filter knows a visit by.
type digest struct {
	trained         bool
	sequence, whole uint64
}

func (f *Filter) digest(v Visit) digest {
	t := v.Unpack()
	// The two sides of one visit are no copies of each other, however alike.
	type sequence struct {
		directions uint64
		atEntry    bool
	}
	type whole struct {
		sequence
		times, sizes uint64
		site         string
		collected    int64
	}
	seq := sequence{hashValues(f.hashSeed, t.Directions), v.Role == AtEntry}
	all := whole{seq, hashValues(f.hashSeed, t.Times), hashValues(f.hashSeed, t.Sizes), t.Site, t.Collected.UnixMicro()}
	return digest{
		trained:  v.Role != Crawled && slices.ContainsFunc(f.models, func(m Model) bool { return m.trainedOn(t) }),
		sequence: maphash.Comparable(f.hashSeed, seq),
		whole:    maphash.Comparable(f.hashSeed, all),
	}
}

func (f *Filter) admits(d digest) bool {
	if d.trained {
		f.Trained++
		return false
	}
	repeat, copied := f.sequences.add(d.sequence), f.whole.add(d.whole)
	if repeat {
		f.Repeats++
	}
	if copied {
		f.Copies++
		return false
	}
	return !repeat || !f.SkipRepeats
}

func hashValues[T ~int8 | ~int32 | ~int64](seed maphash.Seed, values []T) uint64 {
	var value T
	return maphash.Bytes(seed, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value))))
}

// Check returns an error if a model was trained on every trace that could have been scored.
func (f Filtered) Check() error {
	if f.Trained > 0 && f.Trained == f.Seen-f.Crawled {
		return errTrainedOn("all")
	}
	return nil
}

// Explain takes an error that too few traces are left, and returns the cause in its place if that is the model.
func (f Filtered) Explain(tooFew error) error {
	if f.NearlyAllTrained() {
		return errTrainedOn("nearly all")
	}
	return tooFew
}

func errTrainedOn(share string) error {
	return hint.Wrap(fmt.Errorf("the model was trained on %s of these traces, which would flatter the attacker", share),
		hint.ModelKnowsTraces{})
}

// NearlyAllTrained reports whether the rest may be no more than training traces that were too short to recognize.
func (f Filtered) NearlyAllTrained() bool { return f.Trained > 20*(f.Seen-f.Crawled-f.Trained) }

// A recentSet remembers at least its last size digests, and at most twice as many.
type recentSet struct {
	size              int
	current, previous map[uint64]struct{}
}

// add reports whether the digest was there already.
func (s *recentSet) add(digest uint64) bool {
	if s.current == nil || len(s.current) > s.size {
		s.previous, s.current = s.current, map[uint64]struct{}{}
	}
	_, old := s.previous[digest]
	before := len(s.current)
	s.current[digest] = struct{}{}
	return old || len(s.current) == before
}
