// Package scratch reuses memory in the inner loops of the linkers.
package scratch

import (
	"slices"
	"sync"
)

// Extend pads s with zeros to at least n elements.
func Extend[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	if n > cap(s) { // append adds only a quarter to a long slice, and so would copy it five times over
		s = slices.Grow(s, max(n-len(s), len(s)))
	}
	return append(s, make([]T, n-len(s))...)
}

// Resized returns a slice of n elements, in the memory of s if that has room. Their values are undefined.
func Resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Zeroed is Resized for a slice of zeros.
func Zeroed[T any](s []T, n int) []T {
	s = Resized(s, n)
	clear(s)
	return s
}

// A Pool lends values to whichever core needs one.
type Pool[T any] struct{ pool sync.Pool }

// Get returns a value that was put back, or a new zero value.
func (p *Pool[T]) Get() *T {
	if spare, ok := p.pool.Get().(*T); ok {
		return spare
	}
	return new(T)
}

// Put gives a value back.
func (p *Pool[T]) Put(spare *T) { p.pool.Put(spare) }
