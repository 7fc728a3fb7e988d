package logfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/logtime"
	"github.com/telltale-privacy/telltale/internal/input"
)

// Where each file is one user's, its name is likely that user's. Messages then number the files.

// hidePaths returns what replaces the path of each file so far with its number.
func (r *reading) hidePaths() *strings.Replacer {
	var pairs []string
	for i, path := range r.paths {
		pairs = append(pairs, " "+path+":", fmt.Sprintf(" file %d:", i+1))
	}
	return strings.NewReplacer(pairs...)
}

// pathsNameUsers reports whether the files so far are likely named for their users.
func (r *reading) pathsNameUsers() bool {
	return r.private || r.anonymous || r.options.UserPerFile || r.files > 1 && r.oneAddress
}

// withoutPaths hides the files that err names, if they are named for their users. An error can come before any
// file has shown that, so it looks at the start of some of the others.
func (r *reading) withoutPaths(ctx context.Context, err error, unread []input.Source) error {
	for _, source := range unread[:min(len(unread), 20)] {
		if r.files > 0 || r.private || source.IsStream() {
			break
		}
		_ = source.Walk(ctx, func(in *input.File) error { // one that cannot be read says nothing
			f := &format.File{File: in, Head: format.NewHead(in), Options: &r.asked}
			if found, err := format.Recognize(formats, f.Head, f.Options); err == nil {
				_ = found.Read(ctx, f, preview{&r.private})
			}
			r.private = r.private || f.Head.InNamedPartition()
			return errPreviewed
		})
	}
	if text := r.hidePaths().Replace(" " + err.Error())[1:]; r.pathsNameUsers() && text != err.Error() {
		return &privateError{text + " (files are numbered in the order of their names, which may be users')", err}
	}
	return err
}

type privateError struct {
	text  string
	cause error
}

func (e *privateError) Error() string { return e.text }

func (e *privateError) Unwrap() error { return e.cause }

// notePath adds a file to those that are numbered.
func (r *reading) notePath(path string) {
	if !slices.Contains(r.paths[max(len(r.paths)-1, 0):], path) {
		r.paths = append(r.paths, path)
	}
}

// A preview is a sink that only learns whether a file's path names its user.
type preview struct{ private *bool }

var errPreviewed = errors.New("previewed")

func (p preview) Lines(l format.Layout) error { return p.Begin(l.Columns, false) }

func (p preview) Begin(c format.Columns, _ bool) error {
	*p.private = c.PathNamesUser
	return errPreviewed
}

func (preview) Add(*format.Entry, format.Outcome)                                 {}
func (preview) AddAt(logtime.Stamp, logtime.Fault, *format.Entry, format.Outcome) {}
func (preview) Local(int64) (at logtime.Stamp, fault logtime.Fault)               { return }
func (preview) Commit() error                                                     { return nil }
