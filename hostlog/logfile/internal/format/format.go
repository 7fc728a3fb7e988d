// Package format says what a format of logs is, and holds those with named columns. Package server has the others.
//
// Each is one file, and one line of the list in package logfile. A format finds the fields of records as the file spells them.
// Its caller reads the times, normalizes the names and counts.
package format

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/logtime"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/input"
)

// A Format is one way of writing a log down.
type Format struct {
	Name string
	// Match says how much the start of a file looks like this format, from 0 for not at all.
	// A file that looks like it but cannot be read gets an error as well.
	Match func(*Head, *Options) (score int, err error)
	// Read passes the records of a file to the sink.
	Read func(context.Context, *File, Sink) error
}

// Scores. A line that holds a request outweighs any number of other messages, and a header outweighs any lines.
const (
	hintScore    = 1
	requestScore = 1 << 16
	headerScore  = 1 << 29
	magicScore   = 1 << 30
	sampleSize   = 20 // requests that settle a format
)

const (
	// MaxLine is the length of the longest line or record.
	MaxLine = 1 << 20
	// BatchRows is how many records to add between commits.
	BatchRows = 4096
)

// Options settle what the files cannot say.
type Options struct {
	Format      string
	Pattern     *regexp.Regexp // describes the lines, in place of a Format
	Columns     hostlog.Columns
	UserPerFile bool
	Extras      []string // further columns
	Settled     Settled

	sampled []int // columns to put in Entry.Extra, whatever their roles
}

// A File is one of a log's files.
type File struct {
	*input.File
	Head    *Head
	Options *Options
}

// A Sink takes the records of a file.
type Sink interface {
	// Lines reads the whole of a text file. A format of another kind calls the other methods.
	Lines(Layout) error
	// Begin comes first. hasQueries says that the file starts with queries, and not with replies alone.
	Begin(c Columns, hasQueries bool) error
	// Add takes the next record. The texts of e must not change before the next Commit.
	Add(e *Entry, v Outcome)
	// AddAt is Add for a record whose time is no text.
	AddAt(at logtime.Stamp, fault logtime.Fault, e *Entry, v Outcome)
	// Local returns the stamp of the time at which the log's clocks show these seconds since 1970.
	Local(seconds int64) (logtime.Stamp, logtime.Fault)
	// Commit passes on what was added.
	Commit() error
}

// NotALog marks the error of a file that may be skipped if it was only found in a folder or an archive.
type NotALog struct{ Err error } //nolint:errname // reads as a statement where it is used

func (e NotALog) Error() string { return e.Err.Error() }

func (e NotALog) Unwrap() error { return e.Err }

// ErrUnknown says that a file is in no known format.
var ErrUnknown = hint.Wrap(errors.New("not in a known log format; a table needs a header that names its time, user and host"),
	hint.LogFormat{})

// Recognize returns the format of the file that starts with h. The first that is certain wins, or else the first of the best.
func Recognize(formats []Format, h *Head, o *Options) (Format, error) {
	if o.Pattern != nil {
		return pattern, nil
	}
	if i := slices.IndexFunc(formats, func(f Format) bool { return f.Name == o.Format }); i >= 0 {
		_, err := formats[i].Match(h, o)
		return formats[i], err
	}
	best, bestScore, bestErr := Format{}, 0, ErrUnknown
	for _, f := range formats {
		if score, err := f.Match(h, o); score > bestScore {
			best, bestScore, bestErr = f, score, err
		}
		if bestScore >= sampleSize*requestScore {
			break
		}
	}
	// A stray word, such as "client" in a README, does not make a log.
	if bestErr == nil && bestScore < requestScore && bestScore*2 < len(h.Lines)-1 {
		return best, ErrUnknown
	}
	return best, bestErr
}

// ByMagic matches the files that start in one of the given ways.
func ByMagic(what string, starts ...string) func(*Head, *Options) (int, error) {
	return func(h *Head, _ *Options) (int, error) {
		if !slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(h.Text, start) }) {
			return 0, hint.Wrap(errors.New("not "+what), hint.LogFormat{})
		}
		return magicScore, nil
	}
}
