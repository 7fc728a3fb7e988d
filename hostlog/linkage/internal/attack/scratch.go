package attack

import (
	"slices"
	"sync"
)

// extend pads s with zeros to at least n elements.
func extend[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	return append(s, make([]T, n-len(s))...)
}

// resized returns a slice of n elements, in the memory of s if that has room. What it holds is left to chance.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// zeroed is resized for a slice of zeros.
func zeroed[T any](s []T, n int) []T {
	s = resized(s, n)
	clear(s)
	return s
}

// spares lends scratch space to whichever core needs it.
type spares[T any] struct{ pool sync.Pool }

func (s *spares[T]) get() *T {
	if spare, ok := s.pool.Get().(*T); ok {
		return spare
	}
	return new(T)
}

func (s *spares[T]) put(spare *T) { s.pool.Put(spare) }

// lookups lends tables from words to positions that count from 1. They are all zero between uses.
var lookups spares[[]int32]
