package command

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/result"
)

// wordings holds, for each type of hint, what to tell the user. Each stands beside the flag that it names.
var wordings = map[reflect.Type]func(*Job, any) string{}

// Word says how to put hints of type H: as a clause for an error or a warning, or as a sentence for advice.
// The job's result is nil for an error.
func Word[H any](wording func(*Job, H) string) {
	wordings[reflect.TypeFor[H]()] = func(j *Job, value any) string {
		h, _ := value.(H)
		return wording(j, h)
	}
}

// Say is [Word] for a fixed text.
func Say[H any](text string) { Word(func(*Job, H) string { return text }) }

func (j *Job) wording(h any) string {
	if wording := wordings[reflect.TypeOf(h)]; wording != nil {
		return wording(j, h)
	}
	return ""
}

// explain adds the hint of err to its text.
func (j *Job) explain(err error) error {
	if text := j.wording(hint.Of(err)); text != "" {
		return fmt.Errorf("%w; %s", err, text)
	}
	return err
}

// WordHints moves the hints of r into its warnings and its advice.
func (j *Job) WordHints(r *result.Result) {
	j.result = r
	for _, h := range r.Hints {
		switch text, i := j.wording(h.Value), slices.Index(r.Warnings, h.Warning); {
		case text == "":
		case h.Warning == "":
			r.Advice = strings.TrimSpace(r.Advice + " " + text)
		case i >= 0:
			r.Warnings[i] += "; " + text
		}
	}
	r.Hints = nil
}
