package format

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
)

// Columns say where the values of a file's records belong in an Entry.
type Columns struct {
	// PathNamesUser is set if the name of the file can be a user's.
	PathNamesUser bool
	// UTC is set if the writer's times are in UTC although they name no zone.
	UTC bool

	names     []string
	at        schema.Layout
	matched   bool  // the roles were found by their common names
	slots     []int // of each column up to the last in use, or -1
	constants []constant
	extras    int // how many slots are further values
	picks     []int
}

// A constant is the value of a column that is the same in the whole file.
type constant struct {
	slot  int
	value string
}

// A partition is a folder named KEY=VALUE, which stands for a column of the files in it, as in Hive.
type partition struct{ key, value string }

func partitionsOf(path string) (all []partition) {
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(path)), "/") {
		key, value, ok := strings.Cut(folder, "=")
		if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		if ok {
			all = append(all, partition{key, value})
		}
	}
	return all
}

// matchColumns finds the roles among the names of a file's own columns and of its partitions.
func matchColumns(own []string, h *Head, o *Options) (Columns, error) {
	names, values := slices.Clone(own), []string(nil)
	for _, p := range h.partitions {
		if schema.Find(names, p.key) < 0 {
			names, values = append(names, p.key), append(values, p.value)
		}
	}
	at, err := schema.Match(names, o.Columns, !o.UserPerFile)
	if err != nil && len(values) > 0 { // a partition by day is no reason to miss a user's column
		if ownAt, ownErr := schema.Match(own, o.Columns, !o.UserPerFile); ownErr == nil && !slices.ContainsFunc(names[len(own):], isNoDate) {
			at, err = ownAt, nil
		}
	}
	c := fixedColumns(names, at, o)
	for i := len(own); i < len(c.slots); i++ {
		if c.slots[i] >= 0 {
			c.constants = append(c.constants, constant{c.slots[i], values[i-len(own)]})
		}
	}
	c.slots = trimSlots(c.slots[:min(len(own), len(c.slots))])
	c.matched, c.PathNamesUser = true, at[schema.User] < 0
	return c, err
}

func isNoDate(key string) bool {
	return !slices.Contains([]string{"year", "month", "day", "hour", "date", "dt"}, strings.ToLower(key))
}

// fixedColumns returns the columns whose roles are known.
func fixedColumns(names []string, at schema.Layout, o *Options) Columns {
	c := Columns{names: names, at: at, slots: slices.Repeat([]int{-1}, len(names))}
	for i, name := range o.Extras {
		if column := schema.Find(names, name); column >= 0 {
			c.slots[column] = int(schema.Roles) + i
		}
		c.picks = append(c.picks, i)
	}
	for role, column := range at {
		if column >= 0 {
			c.slots[column] = role
		}
	}
	for i, column := range o.sampled {
		c.slots[column] = int(schema.Roles) + i
	}
	c.slots, c.extras = trimSlots(c.slots), len(o.Extras)+len(o.sampled)
	return c
}

func trimSlots(slots []int) []int {
	for len(slots) > 0 && slots[len(slots)-1] < 0 {
		slots = slots[:len(slots)-1]
	}
	return slots
}

// FieldColumns returns the columns of a format that puts the named fields in Entry.Extra itself.
func FieldColumns(fields []string, o *Options) Columns {
	c := Columns{names: fields, at: schema.None()}
	for _, name := range o.Extras {
		c.picks = append(c.picks, schema.Find(fields, name))
	}
	return c
}

// begin readies e for a record.
func (c *Columns) begin(e *Entry) {
	if e.Anonymous = c.at[schema.User] < 0; c.extras > 0 {
		clear(e.Extra)
	}
	for _, k := range c.constants {
		*e.slot(k.slot) = k.value
	}
}

// field returns where the value of a column belongs, or nil if it is not used.
func (c *Columns) field(e *Entry, column int) *string {
	if column >= len(c.slots) || c.slots[column] < 0 {
		return nil
	}
	return e.slot(c.slots[column])
}

func (c *Columns) set(e *Entry, column int, value string) {
	if column < len(c.slots) && c.slots[column] >= 0 {
		*e.slot(c.slots[column]) = value
	}
}

// Chosen says which column has which role, or returns "" if there was no choice.
func (c *Columns) Chosen() string {
	if !c.matched {
		return ""
	}
	return c.at.Describe(c.names)
}

// CheckExtra returns an error if a further column is not found here, or has a role.
func (c *Columns) CheckExtra(name string) (found bool, err error) {
	return c.at.CheckExtra(c.names, name)
}

// settle returns the options under which a file's columns are the right ones, where their names leave a doubt.
// Files with the same columns follow the first of them. sample passes on the file's first requests, as read under
// the given options.
func (f *File) settle(c Columns, sample func(*Options, func(*Entry)) error) (*Options, error) {
	if !c.matched {
		return f.Options, nil
	}
	o, key := *f.Options, strings.Join(c.names, "\n")
	if settled, ok := o.Settled[key]; ok {
		o.Columns = settled
		return &o, nil
	}
	var readErr error
	settled, err := c.at.Settle(c.names, o.Columns, func(columns []int) ([][]string, error) {
		sampling, values := o, make([][]string, len(columns))
		sampling.Extras, sampling.sampled = nil, columns
		readErr = sample(&sampling, func(e *Entry) {
			for i := range values {
				values[i] = append(values[i], strings.Clone(e.Extra[i]))
			}
		})
		return values, readErr
	})
	if readErr != nil {
		return nil, readErr
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	o.Columns, o.Settled[key] = settled, settled
	return &o, nil
}

// Settled holds the columns that were chosen so far, by all the names of a file's columns.
type Settled map[string]hostlog.Columns
