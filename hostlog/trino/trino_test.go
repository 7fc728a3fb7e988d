package trino

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/logtest"
	"github.com/telltale-privacy/telltale/hostlog/linkage"
	"github.com/telltale-privacy/telltale/hostlog/logfile"
	"github.com/telltale-privacy/telltale/internal/input"
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/result"
)

func paris(t *testing.T) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func lines(ctx context.Context, source hostlog.Source, cut hostlog.Cut) ([]string, error) {
	sessions, err := source.Sessions(ctx, cut)
	if err != nil {
		return nil, err
	}
	return logtest.Lines(sessions)
}

func (c *cluster) wantSame(table, file hostlog.Source, cut hostlog.Cut) {
	c.Helper()
	got, err := lines(c.Context(), table, cut)
	want, fileErr := lines(c.Context(), file, cut)
	if err != nil || fileErr != nil || len(want) == 0 {
		c.Fatalf("%+v: table: %v; file: %d sessions, %v", cut, err, len(want), fileErr)
	}
	if difference := logtest.Difference(got, want); difference != "" {
		c.Errorf("%+v: %s", cut, difference)
	}
}

// madeUp is a month of CSV in which Paris changes its clocks, with names that only normalization makes equal.
func madeUp(t *testing.T) []byte {
	t.Helper()
	crowd := loggen.Office(24, 30, 1)
	crowd.Routine, crowd.Pages = false, 5
	var csv bytes.Buffer
	if err := loggen.WriteCSV(&csv, crowd.Log()); err != nil {
		t.Fatal(err)
	}
	csv.WriteString(`2026-03-03 10:00:00,192.0.2.1:5353,WWW.Site1.example.
2026-03-03T10:20:00.999999Z,192.0.2.1,1.2.0.192.in-addr.arpa
2026-03-03T12:40:00+02:00,192.0.2.1:1024,https://www.site1.example:443/page
1772534460,192.0.2.1,bücher.example
2026-03-03 10:00:00,,www.site1.example
2026-03-03 10:00:00,NULL,www.site1.example
2026-03-03 10:00:00,person0001,-
`)
	return csv.Bytes()
}

func TestTableGivesTheSessionsOfItsFile(t *testing.T) {
	c := connect(t)
	address, path := c.overCSV("made_up", madeUp(t))
	table, file := c.open(address, Options{}), logfile.Open([]string{path}, logfile.Options{})
	for _, cut := range []hostlog.Cut{
		{},
		{Zone: paris(t), Length: 7 * time.Hour},
		{Zone: paris(t), Gap: 30 * time.Minute},
		{Zone: time.FixedZone("-09:30", -34200), Length: time.Hour, Gap: 5 * time.Hour},
	} {
		c.wantSame(table, file, cut)
	}
	var r result.Result
	table.Annotate(&r)
	for _, want := range []string{"no user: 2", "no host: 1", "not visits: 1"} {
		if !strings.Contains(strings.Join(r.Warnings, "\n"), want) {
			t.Errorf("the warnings %q lack %q", r.Warnings, want)
		}
	}

	options := linkage.Simulation{Seed: 1}
	got, err := linkage.Simulate(t.Context(), table, options)
	if err != nil {
		t.Fatal(err)
	}
	want, err := linkage.Simulate(t.Context(), file, options)
	if err != nil {
		t.Fatal(err)
	}
	if fmt.Sprint(got.Metrics) != fmt.Sprint(want.Metrics) {
		t.Errorf("the simulation gives %v, but on the file %v", got.Metrics, want.Metrics)
	}
}

func TestPascal(t *testing.T) {
	data := os.Getenv("TELLTALE_DATA")
	if data == "" {
		t.Skip("TELLTALE_DATA is not set")
	}
	c := connect(t)
	var content []byte
	err := input.Walk(t.Context(), []string{filepath.Join(data, "pascal-150.csv.xz")}, func(f *input.File) (err error) {
		content, err = io.ReadAll(f)
		return err
	})
	expected, expectedErr := os.ReadFile(filepath.Join(data, "pascal-150.expected.json"))
	var peer map[linkage.Transform]struct{ Cases []float64 }
	if err := errors.Join(err, expectedErr, json.Unmarshal(expected, &peer)); err != nil {
		t.Fatal(err)
	}
	address, path := c.overCSV("pascal", content)
	table, file := c.open(address, Options{}), logfile.Open([]string{path}, logfile.Options{})

	for _, cut := range []hostlog.Cut{{}, {Zone: paris(t), Length: 6 * time.Hour}} {
		fromTable, fromFile := casesByTransform(t, table, cut), casesByTransform(t, file, cut)
		for _, transform := range linkage.Transforms() {
			if !slices.Equal(fromTable[transform], fromFile[transform]) {
				t.Errorf("%+v, %s: got %v, but the file gives %v", cut, transform, fromTable[transform], fromFile[transform])
			}
			if cut == (hostlog.Cut{}) && !slices.Equal(fromTable[transform], peer[transform].Cases) {
				t.Errorf("%s: got %v, want %v", transform, fromTable[transform], peer[transform].Cases)
			}
		}
	}
}

// casesByTransform reads the source once, and audits it with each transform.
func casesByTransform(t *testing.T, source hostlog.Source, cut hostlog.Cut) map[linkage.Transform][]float64 {
	t.Helper()
	sessions, err := source.Sessions(t.Context(), cut)
	if err != nil {
		t.Fatal(err)
	}
	var periods []*hostlog.Period
	for p, err := range sessions.Periods {
		if err != nil {
			t.Fatal(err)
		}
		periods = append(periods, p)
	}
	sessions.Periods = func(yield func(*hostlog.Period, error) bool) {
		for i := 0; i < len(periods) && yield(periods[i], nil); {
			i++
		}
	}
	cases := map[linkage.Transform][]float64{}
	for _, transform := range linkage.Transforms() {
		r, err := linkage.Audit(t.Context(), sessions, linkage.Options{Attacker: linkage.Attacker{Transform: transform}})
		if err != nil {
			t.Fatal(err)
		}
		for i := range 6 {
			m, _ := r.Metric(fmt.Sprint("case_", i+1))
			cases[transform] = append(cases[transform], m.Value)
		}
	}
	return cases
}

func TestKindsOfTime(t *testing.T) {
	c := connect(t)
	const instant = 1709596799 // 2024-03-04 23:59:59 UTC
	span := hostlog.Span{From: time.Unix(instant-86400, 0), Until: time.Unix(instant+1, 0)}
	for _, test := range []struct {
		value string
		zone  *time.Location
		want  int64
	}{
		{"TIMESTAMP '2024-03-04 23:59:59.999999999'", nil, instant},
		{"TIMESTAMP '2024-03-05 00:59:59'", paris(t), instant},
		{"TIMESTAMP '2024-03-05 08:59:59.999 Asia/Tokyo'", paris(t), instant},
		{"DATE '2024-03-04'", nil, instant - 86399},
		{"1709596799999", nil, instant},
		{"DOUBLE '1709596799.75'", nil, instant},
		{"'2024-03-05 00:59:59'", paris(t), instant},
	} {
		address := c.view("times", "SELECT "+test.value+" AS ts, 7 AS user_id, 'a.example' AS qname")
		got, err := lines(t.Context(), c.open(address, Options{Zone: test.zone, Span: span}), hostlog.Cut{})
		if want := fmt.Sprintf("19786 7 %d-%[1]d a.example*1", test.want); err != nil || len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("%s: got %q, %v; want %q", test.value, got, err, want)
		}
	}
}

func TestOffsetsOverTheEndOfALeapYear(t *testing.T) {
	const december, april = 2239000000, 2250000000 // of 2040 and 2041
	var q query
	addOffset(&q, paris(t), december, april)
	if got := q.text.String(); !strings.HasSuffix(got, " 2248304400 THEN 3600 ELSE 7200 END") {
		t.Errorf("got %s, want summer time from 2041-03-31 01:00 UTC", got)
	}
}

func TestNullsAndQuotes(t *testing.T) {
	c := connect(t)
	address := c.create("memory.default.awkward", `("when?" , "the ""user""; --", "host's") AS VALUES
		(TIMESTAMP '2024-03-04 08:00:00', 'o''brien', 'a.example'), (NULL, 'o''brien', 'a.example'),
		(TIMESTAMP '2024-03-04 08:00:00', NULL, 'a.example'), (TIMESTAMP '2024-03-04 08:00:00', 'o''brien', NULL)`)
	table := c.open(address, Options{Columns: hostlog.Columns{Time: "when?", User: `the "user"; --`, Host: "host's"}})
	r, err := hostlog.Inspect(t.Context(), table, hostlog.InspectOptions{})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"left out rows whose time is null or not understood: 1", "left out requests with no user: 1", "left out rows with no host: 1",
	}
	if m, _ := r.Metric("requests"); m.Value != 1 || !slices.Equal(r.Warnings, want) {
		t.Errorf("got %v requests and the warnings %q", m.Value, r.Warnings)
	}
}

func TestDoubtfulHost(t *testing.T) {
	c := connect(t)
	view := func(queries string) *Table {
		return c.open(c.view("doubtful", `SELECT 1709539200 AS time, 'NA' AS "user", 'a' AS client, 'dns.example' AS host, query,
			ARRAY['x'] AS url FROM (VALUES `+queries+`) t(query)`), Options{})
	}
	got, err := lines(t.Context(), view("'a.example', 'b.example'"), hostlog.Cut{})
	if err != nil || len(got) != 1 || !strings.HasPrefix(got[0], "19786 a ") || !strings.Contains(got[0], "b.example") {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := lines(t.Context(), view("'a.example'"), hostlog.Cut{}); err == nil || !strings.Contains(err.Error(), "the host could be in") {
		t.Errorf("got %v", err)
	}
}

func TestRepliesAndKindsOfDevice(t *testing.T) {
	c := connect(t)
	requests := func(user, operations string) (float64, error) {
		view := c.view("kinds", `SELECT 1709539200 AS time, '`+user+`' AS device, 7 AS hh_id, 'a.example' AS qname, operation
			FROM (VALUES `+operations+`) t(operation)`)
		r, err := hostlog.Inspect(t.Context(), c.open(view, Options{Zone: time.Local}), hostlog.InspectOptions{})
		if err != nil {
			return 0, err
		}
		m, _ := r.Metric("requests")
		return m.Value, nil
	}
	for _, operations := range []string{"'CLIENT_QUERY', 'CLIENT_RESPONSE'", "'CLIENT_RESPONSE', 'FORWARDER_QUERY'"} {
		if n, err := requests("avery", operations); n != 1 || err != nil {
			t.Errorf("%s: got %v requests and %v", operations, n, err)
		}
	}
	if _, err := requests("mobile", "'CLIENT_QUERY'"); err == nil || !strings.Contains(err.Error(), "the user could be in") {
		t.Errorf("got %v", err)
	}
}

func TestEmptyTable(t *testing.T) {
	c := connect(t)
	table := c.open(c.create("memory.default.empty", `(time timestamp, "user" varchar, host varchar)`), Options{})
	r, err := hostlog.Inspect(t.Context(), table, hostlog.InspectOptions{})
	if err != nil || r.Finding != "The log holds no requests." {
		t.Errorf("got %+v, %v", r, err)
	}
	if _, err := auditTable(t.Context(), table); !errors.Is(err, linkage.ErrNoGroundTruth) {
		t.Errorf("the audit gives %v", err)
	}
}

func auditTable(ctx context.Context, table *Table) (*result.Result, error) {
	sessions, err := table.Sessions(ctx, hostlog.Cut{})
	if err != nil {
		return nil, err
	}
	return linkage.Audit(ctx, sessions, linkage.Options{Attacker: linkage.Attacker{Linker: linkage.Paper}})
}

func TestRefusals(t *testing.T) {
	c := connect(t)
	view := c.view("refused", `SELECT 'yesterday' AS time, 'secret' AS "user", 'secret.example' AS host, true AS flag`)
	failing := c.view("failing", `SELECT CAST(h AS bigint) AS time, 'a' AS "user", h AS host FROM (VALUES 'secret.example', 'b') t(h)`)
	for _, test := range []struct {
		address string
		columns hostlog.Columns
		want    string
	}{
		{c.address + "/hive/logs/missing", hostlog.Columns{}, "has no table hive.logs.missing"},
		{c.address + "/nowhere/logs/t", hostlog.Columns{}, "has no table nowhere.logs.t"},
		{view, hostlog.Columns{Host: "qname"}, `no column is named "qname" (its columns are time, user, host, flag)`},
		{view, hostlog.Columns{Time: "flag"}, "of type boolean"},
		{view, hostlog.Columns{}, "not understood in 1 of 1 rows"},
		{failing, hostlog.Columns{}, "INVALID_CAST_ARGUMENT"},
		{strings.Replace(view, "trino+http", "trino", 1), hostlog.Columns{}, "does not speak TLS"},
	} {
		_, err := lines(t.Context(), c.open(test.address, Options{Columns: test.columns}), hostlog.Cut{})
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", test.address, err, test.want)
		}
	}
}

func TestTimeRangeSkipsPartitions(t *testing.T) {
	c := connect(t)
	address := c.create("hive.logs.parted", `WITH (format = 'PARQUET', partitioned_by = ARRAY['dt']) AS
		SELECT 1709510400 + 86400 * n AS time, 'a' AS "user", 'a.example' AS host, CAST(DATE '2024-03-04' + n * INTERVAL '1' DAY AS varchar) AS dt
		FROM UNNEST(ARRAY[0, 1, 5]) t(n)`)
	files, _ := filepath.Glob(filepath.Join(clusterDir, "tables/logs/parted/dt=2024-03-09/[^.]*"))
	if len(files) != 1 || os.WriteFile(files[0], bytes.Repeat([]byte("damaged"), 100), 0o600) != nil {
		t.Fatalf("cannot damage the last partition, %q", files)
	}
	if _, err := lines(t.Context(), c.open(address, Options{}), hostlog.Cut{}); err == nil {
		t.Error("the whole table was read, although a partition is damaged")
	}
	span := hostlog.Span{From: time.Unix(1709510401, 0), Until: time.Unix(1709510400+2*86400, 0)}
	if got, err := lines(t.Context(), c.open(address, Options{Span: span}), hostlog.Cut{}); err != nil || len(got) != 1 {
		t.Errorf("got %q, %v; want the second day alone", got, err)
	}
}

func TestSample(t *testing.T) {
	c := connect(t)
	var csv bytes.Buffer
	if err := loggen.WriteCSV(&csv, loggen.Office(100, 8, 1).Log()); err != nil {
		t.Fatal(err)
	}
	address, _ := c.overCSV("crowd", csv.Bytes())
	audit := func(users int, seed uint64) (*result.Result, []string) {
		table := c.open(address, Options{Users: users, Seed: seed})
		r, err := auditTable(t.Context(), table)
		if err != nil {
			t.Fatal(err)
		}
		table.Annotate(r)
		return r, table.survey.users
	}
	large, largeUsers := audit(80, 1)
	small, smallUsers := audit(40, 1)
	if _, otherUsers := audit(40, 2); len(largeUsers) != 80 || len(smallUsers) != 40 || slices.Equal(smallUsers, otherUsers) {
		t.Errorf("the samples are %q, %q and, with another seed, %q", largeUsers, smallUsers, otherUsers)
	}
	if !strings.Contains(strings.Join(large.Warnings, "\n"), "80 of 100 users; a smaller crowd makes linking easier") {
		t.Errorf("the warnings are %q", large.Warnings)
	}
	rate, _ := small.Metric("link_rate")
	trend := large.Tables[0].Rows
	if half := trend[len(trend)-2]; len(trend) != 4 || half[0] != 40 || half[1].(result.Estimate).Value != rate.Value {
		t.Errorf("the trend is %v, but a sample of 40 gives %v", trend, rate.Value)
	}
}

// slowTable has 20,000 rows for each n up to the one given, all made by the worker, and as many pairs as rows.
func (c *cluster) slowTable(name string, n int) string {
	c.create("memory.default.numbers", "AS SELECT n FROM UNNEST(sequence(1, 10000)) t(n)")
	return c.view(name, fmt.Sprintf(`SELECT 1709510400 + 3600 * a.n AS time, b.n AS "user", rpad(h, 200, h) AS host
		FROM memory.default.numbers a, memory.default.numbers b, (VALUES 'a', 'b') t(h) WHERE a.n <= %d`, n))
}

// running counts Telltale's queries that have not ended.
func (c *cluster) running() (n int) {
	const query = "SELECT count(*) FROM system.runtime.queries WHERE source = 'telltale' AND state NOT IN ('FINISHED', 'FAILED')"
	if err := c.db.QueryRow(query).Scan(&n); err != nil {
		c.Fatal(err)
	}
	return n
}

func (c *cluster) awaitRunning(want int) {
	c.Helper()
	for deadline := time.Now().Add(time.Minute); c.running() != want; time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("%d queries are running, want %d", c.running(), want)
		}
	}
}

func TestCancelEndsTheQuery(t *testing.T) {
	c := connect(t)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	table := c.open(c.slowTable("endless", 10000), Options{})
	go func() {
		_, err := table.Sessions(ctx, hostlog.Cut{})
		done <- err
	}()
	time.Sleep(time.Second) // past the query for the columns
	c.awaitRunning(1)
	if cancel(); !errors.Is(<-done, context.Canceled) {
		t.Error("the reading did not end as canceled")
	}
	c.awaitRunning(0)

	// Now while counts arrive. Left alone, the cluster would keep the query for five minutes.
	ctx, cancel = context.WithCancel(t.Context())
	defer cancel()
	sessions, err := c.open(c.slowTable("long", 30), Options{}).Sessions(ctx, hostlog.Cut{Length: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	for _, err = range sessions.Periods {
		cancel()
	}
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the periods end with %v", err)
	}
	c.awaitRunning(0)
}

// This test comes last, because it leaves the cluster without its worker.
func TestKilledWorker(t *testing.T) {
	c := connect(t)
	table := c.open(c.slowTable("long", 50), Options{})
	sessions, err := table.Sessions(t.Context(), hostlog.Cut{Length: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	periods := 0
	for _, err = range sessions.Periods {
		if periods++; periods == 1 {
			if _, err := script("kill-worker"); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err == nil || periods < 2 || !strings.Contains(err.Error(), "no result") {
		t.Errorf("after %d periods, got %v", periods-1, err)
	}
}
