package fingerprint

import (
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"unsafe"

	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/result"
)

// A screen keeps out the traces that would flatter the attacker, and counts them.
type screen struct {
	models      []Model
	skipRepeats bool
	repeatHint  string

	hashSeed         maphash.Seed
	whole, sequences recentSet

	seen, trained, copies, repeats int
}

// newScreen returns a screen that remembers at least the given number of traces.
func newScreen(remember int, models ...Model) *screen {
	return &screen{
		models: models, hashSeed: maphash.MakeSeed(),
		whole: recentSet{size: remember}, sequences: recentSet{size: remember},
	}
}

// skipping applies the user's choice on repeats, in an experiment that offers it.
func (s *screen) skipping(skipRepeats bool) *screen {
	s.skipRepeats, s.repeatHint = skipRepeats, "; --skip-repeats scores each sequence once"
	return s
}

// filter removes from visits those that must not be scored.
func (s *screen) filter(visits []Visit) []Visit {
	identities := make([]identity, len(visits))
	_ = parallel.Chunks(context.Background(), len(visits), 64, func(from, to int) { // it fails only with its context
		for i := from; i < to; i++ {
			identities[i] = s.identify(visits[i])
		}
	})
	kept := visits[:0]
	for i, v := range visits {
		if s.admits(identities[i]) {
			kept = append(kept, v)
		}
	}
	clear(visits[len(kept):])
	return kept
}

// An identity is what a screen knows a visit by.
type identity struct {
	trained         bool
	sequence, whole uint64
}

func (s *screen) identify(v Visit) identity {
	t := v.Unpack()
	// The two sides of one visit are no copies of each other, however alike.
	type sequence struct {
		directions uint64
		atEntry    bool
	}
	type whole struct {
		sequence
		times     uint64
		site      string
		collected int64
	}
	seq := sequence{hashValues(s.hashSeed, t.Directions), v.Role == AtEntry}
	return identity{
		trained:  slices.ContainsFunc(s.models, func(m Model) bool { return m.trainedOn(t) }),
		sequence: maphash.Comparable(s.hashSeed, seq),
		whole:    maphash.Comparable(s.hashSeed, whole{seq, hashValues(s.hashSeed, t.Times), t.Site, t.Collected.UnixMicro()}),
	}
}

func (s *screen) admits(id identity) bool {
	if s.seen++; id.trained {
		s.trained++
		return false
	}
	repeat, copied := s.sequences.add(id.sequence), s.whole.add(id.whole)
	if repeat {
		s.repeats++
	}
	if copied {
		s.copies++
		return false
	}
	return !repeat || !s.skipRepeats
}

func hashValues[T ~int8 | ~int64](seed maphash.Seed, values []T) uint64 {
	var value T
	return maphash.Bytes(seed, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value))))
}

// check returns an error if the model knew every trace.
func (s *screen) check() error {
	if s.seen > 0 && s.trained == s.seen {
		return errors.New("the model was trained on all of these traces, which would flatter the attacker; give other traces, or another --model")
	}
	return nil
}

// knewNearlyAll reports whether the rest may be no more than training traces that were too short to recognize.
func (s *screen) knewNearlyAll() bool { return s.trained > 20*(s.seen-s.trained) }

func (s *screen) report(r *result.Result) {
	r.AddCount("training_traces", "Left out: the model was trained on them", s.trained)
	r.AddCount("exact_copies", "Left out: exact copies", s.copies)
	r.AddCount("repeated_sequences", "Repeats of an earlier direction sequence", s.repeats)
	if s.trained > 0 {
		r.Warnf("left out %s that the model was trained on, which would flatter the attacker", prose.Count(s.trained, "trace"))
	}
	if s.copies > 0 {
		r.Warnf("left out %s with the site, cells and times of an earlier one; exact copies are scored once", prose.Count(s.copies, "trace"))
	}
	switch others := s.repeats - s.copies; {
	case others == 0:
	case s.skipRepeats:
		r.Warnf("left out %s with the direction sequence of an earlier one", prose.Count(others, "more trace"))
	default:
		r.Warnf("%s of %s traces repeat an earlier one's direction sequence, which can flatter the attacker%s",
			prose.Number(s.repeats), prose.Number(s.seen), s.repeatHint)
	}
}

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
