package visit

import (
	"context"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/trace/internal/digest"
)

// A Filter leaves out the traces that would flatter the attacker: exact copies, and those that a model was trained on.
// The attacker may still learn from its own crawl when a model was trained on that.
//
// Under a defense with a fixed schedule, different visits are equal, and leaving them out would flatter the defense.
// So a trace is no copy if it shows such a schedule, or if over a tenth of the distinct traces equal one of another site.
type Filter struct {
	Filtered

	models                    []Model
	hashSeed                  maphash.Seed
	sequences, cells, labeled recentSet
	distinct, shared          int // traces that are new to their site, and those of them that another site has
}

// Filtered counts what a Filter has met.
type Filtered struct {
	Seen, Crawled int // all traces, and the crawled ones among them
	Trained       int // a model was trained on them
	Copies        int // with the site, cells and times of an earlier one
	Repeats       int // with the direction sequence of an earlier one, copies included
	Scheduled     int // equal to an earlier one, yet taken for another visit
	SkipRepeats   bool
}

// Whole is how much a filter remembers that gets a dataset in one call. It judges each trace by all others,
// and not only by the earlier ones.
const Whole = math.MaxInt

// NewFilter returns a filter that remembers at least the given number of traces.
// With skipRepeats, it lets each direction sequence through once.
func NewFilter(remember int, skipRepeats bool, models ...Model) *Filter {
	return &Filter{
		Filtered: Filtered{SkipRepeats: skipRepeats}, models: models, hashSeed: maphash.MakeSeed(),
		sequences: recentSet{size: remember}, cells: recentSet{size: remember}, labeled: recentSet{size: remember},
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
	records := make([]record, len(visits))
	_ = parallel.Chunks(context.Background(), len(visits), 64, func(from, to int) { // it fails only with its context
		for i := from; i < to; i++ {
			records[i] = f.record(visits[i])
		}
	})
	for i := range records {
		if f.Seen++; visits[i].Role == Crawled {
			f.Crawled++
		}
		f.compare(&records[i])
	}
	passes := make([]bool, len(visits))
	for i, r := range records {
		if f.labeled.size == Whole {
			r.manyShared = f.manyShared()
		}
		passes[i] = f.admits(r)
	}
	return passes
}

// A record is what a filter knows of a visit.
type record struct {
	trained, scheduled bool
	dated              bool // two visits would differ in their collection time, whatever their cells

	sequence, cells, labeled   uint64
	repeat, copied, manyShared bool
}

func (f *Filter) record(v Visit) record {
	t := v.Unpack()
	// The two sides of one visit are no copies of each other, however alike.
	type sequence struct {
		directions uint64
		atEntry    bool
	}
	type cells struct {
		sequence
		times, sizes uint64
	}
	type labeled struct {
		cells
		site      string
		collected int64
	}
	s := sequence{hashValues(f.hashSeed, t.Directions), v.Role == AtEntry}
	c := cells{s, hashValues(f.hashSeed, t.Times), hashValues(f.hashSeed, t.Sizes)}
	return record{
		trained:   v.Role != Crawled && slices.ContainsFunc(f.models, func(m Model) bool { return m.trainedOn(t) }),
		scheduled: digest.Scheduled(t),
		dated:     !t.Collected.IsZero(),
		sequence:  maphash.Comparable(f.hashSeed, s),
		cells:     maphash.Comparable(f.hashSeed, c),
		labeled:   maphash.Comparable(f.hashSeed, labeled{c, t.Site, t.Collected.UnixMicro()}),
	}
}

// compare notes what a visit has in common with the earlier ones.
func (f *Filter) compare(r *record) {
	if r.trained {
		return
	}
	r.repeat, r.copied = f.sequences.add(r.sequence), f.labeled.add(r.labeled)
	if !r.copied && !r.dated {
		if f.distinct++; f.cells.add(r.cells) {
			f.shared++
		}
	}
	r.manyShared = f.manyShared()
}

func (f *Filter) manyShared() bool { return 10*f.shared > f.distinct }

func (f *Filter) admits(r record) bool {
	switch {
	case r.trained:
		f.Trained++
		return false
	case r.copied && !r.dated && !f.SkipRepeats && (r.scheduled || r.manyShared):
		f.Scheduled++
		return true
	case r.repeat:
		f.Repeats++
	}
	if r.copied {
		f.Copies++
		return false
	}
	return !r.repeat || !f.SkipRepeats
}

func hashValues[T int8 | int32 | time.Duration](seed maphash.Seed, values []T) uint64 {
	return maphash.Bytes(seed, digest.Bytes(values))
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
