package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/hint"
)

// SampleRows is how many rows are enough for Settle.
const SampleRows = 1000

// Settle looks at values where the names of columns leave a doubt about the host or the user. It returns asked with
// the columns that Match would miss. sample returns the first values of each of some columns.
func (l Layout) Settle(names []string, asked hostlog.Columns, sample func([]int) ([][]string, error)) (hostlog.Columns, error) {
	for _, doubt := range []struct {
		candidates []int
		choose     func([]string, []int, [][]string) (int, error)
		name       *string
	}{
		{l.hostCandidates(names, asked), chooseHost, &asked.Host},
		{l.userCandidates(names, asked), chooseUser, &asked.User},
	} {
		if doubt.candidates == nil {
			continue
		}
		values, err := sample(doubt.candidates)
		if err != nil {
			return asked, err
		}
		column, err := doubt.choose(names, doubt.candidates, values)
		if err != nil {
			return asked, err
		} else if column != doubt.candidates[0] {
			*doubt.name = names[column]
		}
	}
	return asked, nil
}

// synonyms are other names for the fields of the line formats.
var synonyms = map[string]string{"qtype": "type", "querytype": "type", "responsecode": "rcode", "size": "bytes"}

// Find returns the position of a column that was asked for by name, or -1.
func Find(names []string, asked string) int {
	i := slices.Index(names, asked)
	for _, folded := range []string{fold(asked), synonyms[fold(asked)]} {
		if i < 0 && folded != "" {
			i = slices.IndexFunc(names, func(name string) bool { return fold(name) == folded })
		}
	}
	return i
}

// CheckExtra returns an error if a further column that was asked for is none, or has a role.
func (l Layout) CheckExtra(names []string, asked string) (found bool, err error) {
	switch i := Find(names, asked); {
	case i >= 0 && !slices.Contains(l[:], i):
		return true, nil
	case i >= 0:
		return true, hint.Wrap(fmt.Errorf("the column %q is read already, and cannot be a further one", asked), hint.KeptColumn{})
	}
	var free []string
	for i, name := range names {
		if name != "" && !slices.Contains(l[:], i) && len(free) < 30 {
			free = append(free, name)
		}
	}
	offer := "it has no further columns"
	if len(free) > 0 {
		offer = "its further columns are " + strings.Join(free, ", ")
	}
	return false, hint.Wrap(fmt.Errorf("the log has no column %q; %s", asked, offer), hint.KeptColumn{})
}
