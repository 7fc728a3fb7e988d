package logfile

import (
	"cmp"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

// extras numbers the distinct rows of the further columns that were asked for.
type extras struct {
	numbers map[string]uint32
	values  [][]string
	batch   []uint32
	found   []bool  // by column: some file has it
	missing []error // by column: why the first file that lacks it does
}

// number returns the numbers of joined rows, which are valid until the next call, or nil if there are none.
func (x *extras) number(rows []string) []uint32 {
	if len(rows) == 0 {
		return nil
	}
	x.batch = x.batch[:0]
	for _, row := range rows {
		n, known := x.numbers[row]
		if !known {
			row, n = strings.Clone(row), uint32(len(x.values))
			x.numbers[row], x.values = n, append(x.values, strings.Split(row[:len(row)-1], "\x00"))
		}
		x.batch = append(x.batch, n)
	}
	return x.batch
}

// checkExtras refuses a further column that has a role in this file. One that the file lacks is empty in it,
// and an error only if no file has it.
func (r *reading) checkExtras(c *format.Columns) error {
	for i, name := range r.asked.Extras {
		found, err := c.CheckExtra(name)
		if err != nil && (found || r.onePlainFile) {
			return err
		}
		r.extras.found[i], r.extras.missing[i] = r.extras.found[i] || found, cmp.Or(r.extras.missing[i], err)
	}
	return nil
}

func (x *extras) check() error {
	for i, found := range x.found {
		if !found && x.missing[i] != nil {
			return x.missing[i]
		}
	}
	return nil
}
