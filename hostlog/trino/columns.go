package trino

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
	"github.com/telltale-privacy/telltale/internal/hint"
)

// A column has a name, which is empty if there is no such column, and a type without its parameters.
type column struct{ name, kind string }

func (c column) sql() string { return quote(c.name) }

// The kinds of time column.
const (
	timestamp      = "timestamp"
	zonedTimestamp = "timestamp with time zone"
	date           = "date"
	number         = "number"
	text           = "varchar"
)

// columns are those of a table that hold the log.
type columns struct {
	time, user, client, host column
	day                      column   // the date by which the table is partitioned
	kind                     column   // tells a query from a reply
	skipped                  []string // the kinds that are no requests
	description              string
}

func (c *columns) zoneless() bool { return c.time.kind != zonedTimestamp && c.time.kind != number }

func (t *Table) describe(ctx context.Context) (*columns, error) {
	var all []column
	var names []string
	var partitions []bool
	var name, kind, extra string
	var comment any
	parameters := regexp.MustCompile(`\([0-9, ]+\)`)
	for err := range t.client.rows(ctx, "Connecting", new(query).add("SHOW COLUMNS FROM "+t.address.table()), &name, &kind, &extra, &comment) {
		if err != nil {
			return nil, err
		}
		switch kind = parameters.ReplaceAllString(kind, ""); kind {
		case "integer", "bigint", "double", "decimal":
			kind = number
		}
		all, names = append(all, column{name, kind}), append(names, name)
		partitions = append(partitions, extra == "partition key")
	}

	table := strings.Join(t.address.names, ".")
	at, err := schema.Match(names, t.options.Columns, true)
	if err == nil && at[schema.User] < 0 {
		err = schema.Missing(schema.User)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w (its columns are %s)", table, err, strings.Join(names, ", "))
	}
	c := &columns{time: all[at[schema.Time]]}
	if i := at[schema.Date]; i >= 0 && partitions[i] && (all[i].kind == date || all[i].kind == text) {
		c.day = all[i]
	}
	if !slices.Contains([]string{timestamp, zonedTimestamp, date, number, text}, c.time.kind) {
		return nil, hint.Wrap(fmt.Errorf("%s: the column %s is of type %s, which is no point in time", table, c.time.sql(), c.time.kind),
			hint.LogColumn{Role: "time"})
	}
	if err := t.settle(ctx, c, all, names, at); err != nil {
		return nil, fmt.Errorf("%s: %w", table, err)
	}
	return c, nil
}

// settle completes c with the columns that values must decide.
func (t *Table) settle(ctx context.Context, c *columns, all []column, names []string, at schema.Layout) error {
	sample := func(candidates []int) ([][]string, error) { return t.sample(ctx, c, all, candidates) }
	settled, err := at.Settle(names, t.options.Columns, sample)
	if err != nil {
		return err
	}
	at, _ = schema.Match(names, settled, true)
	if i := at[schema.Client]; i >= 0 {
		c.client = all[i]
	}
	at[schema.Date] = -1
	c.user, c.host, c.description = all[at[schema.User]], all[at[schema.Host]], at.Describe(names)
	if i := at[schema.Kind]; i >= 0 {
		kinds, err := sample([]int{i})
		if err != nil {
			return err
		}
		c.kind, c.skipped = all[i], schema.Upstream
		noQueries := slices.Concat(schema.Upstream, schema.Replies)
		if slices.ContainsFunc(kinds[0], func(kind string) bool { return !slices.Contains(noQueries, strings.ToLower(kind)) }) {
			c.skipped = noQueries
		}
		if strings.Contains(c.kind.kind, "(") || c.kind.kind == "varbinary" {
			c.kind = column{}
		}
	}
	return nil
}

// sample returns some values of each of some columns.
func (t *Table) sample(ctx context.Context, c *columns, all []column, candidates []int) ([][]string, error) {
	selected, row, values := make([]string, len(candidates)), make([]any, len(candidates)), make([][]string, len(candidates))
	for i, candidate := range candidates {
		selected[i], row[i] = "''", new(string)
		if column := all[candidate]; !strings.Contains(column.kind, "(") && column.kind != "varbinary" { // which have no text
			selected[i] = "coalesce(TRY_CAST(" + column.sql() + " AS varchar), '')"
		}
	}
	q := t.addScan(new(query).add("SELECT "+strings.Join(selected, ", ")), c).add(" LIMIT ?", schema.SampleRows)
	for err := range t.client.rows(ctx, "Choosing columns", q, row...) {
		if err != nil {
			return nil, err
		}
		for i, value := range row {
			values[i] = append(values[i], *value.(*string))
		}
	}
	return values, nil
}
