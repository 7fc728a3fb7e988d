// Package hint lets a library say which choice gets past a problem, without knowing how users make that choice.
// A hint is a value of one of this package's types. The command line words it with its flags and commands.
package hint

import (
	"errors"

	"github.com/telltale-privacy/telltale/result"
)

type hinted struct {
	error
	hint any
}

func (h hinted) Unwrap() error { return h.error }

// Wrap returns err with a hint. The text of err stays as it is.
func Wrap(err error, hint any) error { return hinted{err, hint} }

// Of returns the hint of err, or nil.
func Of(err error) any {
	h, _ := errors.AsType[hinted](err)
	return h.hint
}

// Warn adds a warning to r, with a hint.
func Warn(r *result.Result, hint any, format string, args ...any) {
	r.Warnf(format, args...)
	r.Hints = append(r.Hints, result.Hint{Warning: r.Warnings[len(r.Warnings)-1], Value: hint})
}

// Advise adds a next step to the advice of r.
func Advise(r *result.Result, hint any) { r.Hints = append(r.Hints, result.Hint{Value: hint}) }
