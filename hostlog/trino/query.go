package trino

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	driver "github.com/trinodb/trino-go-client/trino"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/missing"
)

// A query is SQL with its values written out. Bound values would need either a header as long as the query or
// EXECUTE IMMEDIATE, which servers before 418 lack.
type query struct {
	text strings.Builder
	err  error
}

// add appends SQL whose last question marks stand for the values. Earlier ones can be part of a name.
func (q *query) add(sql string, values ...any) *query {
	var filled string
	for _, value := range slices.Backward(values) {
		literal, err := driver.Serial(value)
		mark := strings.LastIndexByte(sql, '?')
		sql, filled, q.err = sql[:mark], literal+sql[mark+1:]+filled, cmp.Or(q.err, err)
	}
	q.text.WriteString(sql + filled)
	return q
}

// requests starts a query with the relation requests (t, who, host). t is Unix seconds, or null if it is not understood.
func (t *Table) requests() *query {
	c := t.columns
	who := "CAST(" + c.user.sql() + " AS varchar)"
	if c.client.name != "" {
		who = "IF(" + isThere(who) + ", " + who + ", CAST(" + c.client.sql() + " AS varchar))"
	}
	q := new(query).add("WITH raw AS (SELECT " + c.seconds(t.options.Zone) + " AS t, coalesce(" + who + ", '') AS who, " +
		"coalesce(CAST(" + c.host.sql() + " AS varchar), '') AS host")
	if t.addScan(q, c); c.kind.name != "" {
		q.add(" AND coalesce(lower(TRY_CAST(" + c.kind.sql() + " AS varchar)), '') NOT IN ('" + strings.Join(c.skipped, "', '") + "')")
	}
	span := t.options.Span
	q.add("), requests AS (SELECT IF(t BETWEEN 0 AND 4102444799, t) AS t, who, host FROM raw WHERE true")
	if !span.From.IsZero() {
		q.add(" AND coalesce(t >= ?, true)", span.From.Unix())
	}
	if !span.Until.IsZero() {
		q.add(" AND coalesce(t < ?, true)", span.Until.Unix())
	}
	return q.add(") ")
}

// addScan adds the table, less what the cluster can tell to be outside the span.
func (t *Table) addScan(q *query, c *columns) *query {
	q.add(" FROM " + t.address.table() + " WHERE true")
	c.prune(q, ">=", t.options.Span.From, -1)
	c.prune(q, "<=", t.options.Span.Until, +1)
	return q
}

// isThere returns the condition that a value is no spelling of a missing one.
func isThere(value string) string {
	return "trim(" + value + ") NOT IN ('" + strings.Join(missing.Spellings, "', '") + "')"
}

// seconds returns the time column in Unix seconds. The session's zone is that of times that name none.
func (c *columns) seconds(zone *time.Location) string {
	instant := func(sql string) string { return "CAST(to_unixtime(date_trunc('second', " + sql + ")) AS bigint)" }
	epoch := func(n string) string {
		return "CASE WHEN " + n + " < 315532800 THEN NULL WHEN " + n + " < 1e11 THEN " + n + " WHEN " + n + " < 1e14 THEN " + n +
			" / 1000 WHEN " + n + " < 1e17 THEN " + n + " / 1000000 ELSE " + n + " / 1000000000 END"
	}
	switch value := c.time.sql(); {
	case c.time.kind == number:
		return epoch("TRY_CAST(floor(" + value + ") AS bigint)")
	case c.time.kind == text:
		return "IF(regexp_like(" + value + `, '^ *[0-9]+(\.[0-9]*)? *$'), ` + epoch("TRY_CAST(trim(split_part("+value+", '.', 1)) AS bigint)") +
			", " + instant("TRY_CAST(regexp_replace(trim("+value+"), '^(.{10})T', '$1 ') AS timestamp(9) with time zone)") + ")"
	case c.time.kind == timestamp && zone.String() == "UTC": // the common case, without the cost of a zone
		return "date_diff('second', TIMESTAMP '1970-01-01 00:00:00', date_trunc('second', " + value + "))"
	default:
		return instant("CAST(" + value + " AS timestamp(9) with time zone)")
	}
}

// prune adds conditions on bare columns, by which the cluster can skip partitions and files. They are wider than the
// bound by a day in the given direction, since the columns may follow any zone.
func (c *columns) prune(q *query, comparison string, bound time.Time, direction int) {
	if bound.IsZero() {
		return
	}
	wide := bound.UTC().AddDate(0, 0, direction)
	day := driver.Date(wide.Year(), wide.Month(), wide.Day())
	switch condition := " AND " + c.time.sql() + " " + comparison + " ?"; c.time.kind {
	case timestamp:
		q.add(condition, driver.Timestamp(wide.Year(), wide.Month(), wide.Day(), wide.Hour(), 0, 0, 0))
	case zonedTimestamp:
		q.add(condition, bound.UTC())
	case date:
		q.add(condition, day)
	}
	if c.day.name != "" {
		q.add(" AND coalesce(TRY_CAST("+c.day.sql()+" AS date) "+comparison+" ?, true)", day)
	}
}

// addRank adds a user's place in the seeded order from which samples are taken.
func (t *Table) addRank(q *query) *query {
	return q.add("from_big_endian_64(xxhash64(to_utf8(? || who)))", strconv.FormatUint(t.options.Seed, 10)+":")
}

// countQuery returns the query for [hostlog.Sum]s, in the order of their bins.
func (t *Table) countQuery(cut hostlog.Cut) *query {
	length := int64(cut.Length / time.Second)
	q := t.requests().add(", placed AS (SELECT t, who, host, t + ")
	addOffset(q, cut.Zone, t.survey.first, t.survey.last)
	// Adding whole periods keeps the clock above zero, where SQL's division rounds down.
	q.add(" + ? AS clock FROM requests WHERE t BETWEEN ? AND ?", (24*60*60/length+1)*length, t.survey.first, t.survey.last)
	if t.survey.sampled {
		t.addRank(q.add(" AND ")).add(" <= ?", t.survey.lastRank)
	}
	q.add("), binned AS (SELECT t, who, host, bitwise_left_shift(BIGINT '1', CAST(clock % ? * 24 / ? AS integer)) AS slot, ", length, length)
	if cut.Gap == 0 {
		q.add("clock / ?", length)
	} else {
		q.add("t / ?", int64(cut.Gap/time.Second))
	}
	// Hosts are numbered as they arrive, so their order must not be left to chance.
	return q.add(" AS bin FROM placed) SELECT who, host, count(*), min(t), max(t), bitwise_or_agg(slot) " +
		"FROM binned GROUP BY bin, who, host ORDER BY bin, who, host")
}

// addOffset adds a zone's offset at t, for t from first to last. Spelling it out makes the cluster cut time by our
// edition of the zone rules, exactly as a file is cut.
func addOffset(q *query, zone *time.Location, first, last int64) {
	q.add("CASE WHEN false THEN 0")
	for at := time.Unix(first, 0).In(zone); ; {
		_, offset := at.Zone()
		_, next := at.ZoneBounds()
		if next.IsZero() || next.Unix() > last {
			q.add(" ELSE ? END", offset)
			return
		}
		if !next.After(at) { // Go ends a leap year's last stretch a day early
			next = at.Add(24 * time.Hour)
		}
		at = next
		q.add(" WHEN t < ? THEN ?", at.Unix(), offset)
	}
}
