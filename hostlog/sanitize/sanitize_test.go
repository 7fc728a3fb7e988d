package sanitize

import (
	"bytes"
	"encoding/csv"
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
	"github.com/telltale-privacy/telltale/hostlog/linkage"
	"github.com/telltale-privacy/telltale/hostlog/logfile"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/report"
	"github.com/telltale-privacy/telltale/result"
)

// sanitize returns the rows that are written, without their header.
func sanitize(t testing.TB, log *hostlog.Log, options Options) ([][]string, *result.Result) {
	t.Helper()
	safer, r, err := Sanitize(t.Context(), log, options)
	if err != nil {
		t.Fatal(err)
	}
	var text bytes.Buffer
	err = safer.WriteCSV(t.Context(), &text)
	rows, errCSV := csv.NewReader(&text).ReadAll()
	if err := errors.Join(err, errCSV); err != nil || !slices.Equal(rows[0], []string{"time", "user", "host"}) {
		t.Fatal(rows[0], err)
	}
	return rows[1:], r
}

func metric(r *result.Result, name string) result.Estimate {
	m, _ := r.Metric(name)
	return m.Estimate
}

// sizes returns how many rows share each value of some columns, sorted.
func sizes(rows [][]string, columns ...int) (sorted []int) {
	counts := map[string]int{}
	for _, row := range rows {
		key := ""
		for _, c := range columns {
			key += row[c] + ","
		}
		counts[key]++
	}
	for _, n := range counts {
		sorted = append(sorted, n)
	}
	slices.Sort(sorted)
	return sorted
}

func TestTheCopyHasTheSameSessionsUnderNewNames(t *testing.T) {
	log := loggen.Office(12, 4, 1).Log()
	var want [][]string
	for _, r := range log.Requests {
		want = append(want, []string{fmt.Sprint(r.Time / 3600), fmt.Sprint(r.User, r.Time/86400), fmt.Sprint(r.Host)})
	}
	got, r := sanitize(t, log, Options{})
	for _, columns := range [][]int{{0}, {1}, {2}, {1, 2}, {0, 1, 2}} {
		if !slices.Equal(sizes(got, columns...), sizes(want, columns...)) {
			t.Errorf("columns %v group the rows differently", columns)
		}
	}
	for i, row := range got {
		if !strings.HasSuffix(row[0], ":00:00Z") || i > 0 && row[0] < got[i-1][0] {
			t.Fatalf("row %d has the time %s", i, row[0])
		}
	}
	if metric(r, "requests_kept").Value != 1 || !strings.HasPrefix(r.Finding, "Users can still be followed") {
		t.Errorf("got %q", r.Finding)
	}
}

func TestSessionsAreNamedAsTheyAreCut(t *testing.T) {
	log := loggen.Office(6, 4, 1).Log()
	for _, options := range []Options{
		{Cut: hostlog.Cut{Gap: 20 * time.Minute}, Remedy: remedy.Remedy{TimeStep: time.Minute}},
		{Cut: hostlog.Cut{Length: 2 * time.Hour}},
		{Cut: hostlog.Cut{Zone: time.FixedZone("", 12*3600)}},
		{Remedy: remedy.Remedy{Split: 3}},
	} {
		var want []int
		for period, err := range remedy.Study(log).Apply(options.withDefaults().Remedy, options.Cut, 0).Sessions().Periods {
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range period.Sessions {
				want = append(want, s.Requests())
			}
		}
		slices.Sort(want)
		if rows, _ := sanitize(t, log, options); !slices.Equal(sizes(rows, 1), want) {
			t.Errorf("%+v: got sessions of %v, want %v", options, sizes(rows, 1), want)
		}
	}
}

func TestNothingSecretFollowsFromTheSeed(t *testing.T) {
	log := loggen.Office(12, 2, 1).Log()
	secret, _ := ReadSecret(strings.NewReader(NewKeyFile()))
	column := func(rows [][]string, c int) (values []string) {
		for _, row := range rows {
			values = append(values, row[c])
		}
		return values
	}
	overlap := func(a, b []string) bool {
		return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
	}
	a, _ := sanitize(t, log, Options{Seed: 1})
	b, _ := sanitize(t, log, Options{Seed: 1})
	if overlap(column(a, 1), column(b, 1)) || overlap(column(a, 2), column(b, 2)) {
		t.Error("two runs share pseudonyms")
	}
	a, _ = sanitize(t, log, Options{Seed: 1, Secret: secret})
	b, _ = sanitize(t, log, Options{Seed: 1, Secret: secret})
	hostsA, hostsB := column(a, 2), column(b, 2)
	if overlap(column(a, 1), column(b, 1)) || slices.Equal(hostsA, hostsB) {
		t.Error("two runs with a key file share users' pseudonyms, or their order of rows")
	}
	if !slices.Equal(slices.Sorted(slices.Values(hostsA)), slices.Sorted(slices.Values(hostsB))) {
		t.Error("two runs with a key file give hosts different pseudonyms")
	}
}

func TestNoNameGetsOut(t *testing.T) {
	log := loggen.Office(25, 6, 1).Log()
	var out bytes.Buffer
	show := func(r *result.Result, err error) {
		if unmet, ok := errors.AsType[*LimitError](err); ok {
			r = unmet.Result
		}
		fmt.Fprintln(&out, err)
		if r == nil {
			return
		}
		if err := errors.Join(report.JSON(&out, r, ""), report.Terminal(&out, r, report.Screen{})); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&out, "%+v", *r) // and so whatever else a report could show
	}
	oneDay := &hostlog.Log{Users: log.Users, Hosts: log.Hosts, Requests: log.Requests[:100]}
	for _, l := range []*hostlog.Log{log, oneDay} {
		show(linkage.Audit(t.Context(), l.Sessions(hostlog.Cut{}), linkage.Options{}))
		show(linkage.Simulate(t.Context(), l.Source(), linkage.Simulation{Vary: []linkage.Factor{linkage.Duration}, Repeats: 1, Draws: 1}))
		for _, options := range []Options{{}, {Remedy: remedy.Remedy{Domains: true, Split: 2}}, {MaxLinkRate: 0.5}, {MaxLinkRate: 0.001}} {
			safer, r, err := Sanitize(t.Context(), l, options)
			if show(r, err); safer != nil {
				show(nil, safer.WriteCSV(t.Context(), &out))
			}
		}
	}
	// Every user's name has the first of these in it, and every host and domain has the second.
	for stem, names := range map[string][]string{"person0": log.Users, ".example": log.Hosts} {
		if slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(name, stem) }) {
			t.Fatalf("some names lack %q", stem)
		}
		if i := bytes.Index(out.Bytes(), []byte(stem)); i >= 0 {
			t.Errorf("found a name in %.60q", out.Bytes()[max(i-30, 0):])
		}
	}
}

func TestSearchMeetsItsLimit(t *testing.T) {
	log, last := loggen.Office(50, 10, 1).Log(), 1.0
	for _, limit := range []float64{0.99, 0.45, 0.25} {
		rows, r := sanitize(t, log, Options{MaxLinkRate: limit, Seed: 1})
		after, heldOut, kept := metric(r, "link_rate_after"), metric(r, "link_rate_held_out"), metric(r, "total_kept").Value
		if !(after.High <= limit && heldOut.High <= limit && heldOut.N < after.N && kept < last) {
			t.Errorf("limit %v: got %+v", limit, r.Metrics)
		}
		if share := metric(r, "requests_kept").Value; share != float64(len(rows))/float64(len(log.Requests)) || limit == 0.99 && share != 1 {
			t.Errorf("limit %v: %v of the requests are said to be kept, and %d are written", limit, share, len(rows))
		}
		if hosts := len(sizes(rows, 2)); hosts < 100 {
			t.Errorf("limit %v: only %d hosts are left", limit, hosts)
		}
		last = kept
	}
}

func TestTheLastTriesGoToSaferRemedies(t *testing.T) {
	tried := func(requests, rate float64) *trial {
		kept := remedy.Kept{Requests: requests, HostDetail: 1, TimeDetail: 1, Sessions: 1}
		return &trial{kept: kept, rate: result.Estimate{Value: rate, Low: rate - 0.05, High: rate + 0.05, N: 100}}
	}
	mild, safest, harshest := tried(1, 0.4), tried(0.5, 0.1), tried(0.1, 0.2)
	s := &search{treatment: &treatment{Options: Options{MaxLinkRate: 0.5}}, trials: []*trial{mild, safest, harshest}, harshest: harshest}
	for tries, want := range [maxConfirmations]*trial{mild, mild, mild, safest, harshest} {
		if s.tries = tries; s.candidate() != want {
			t.Errorf("after %d tries: got %+v", tries, s.candidate())
		}
	}
}

func TestTheRealLogStaysOfUse(t *testing.T) {
	dir := os.Getenv("TELLTALE_DATA")
	if dir == "" {
		t.Skip("set TELLTALE_DATA to the folder that holds pascal-150.csv.xz")
	}
	log, err := logfile.Open([]string{filepath.Join(dir, "pascal-150.csv.xz")}, logfile.Options{}).Log(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	_, r := sanitize(t, log, Options{MaxLinkRate: 0.1, Seed: 1})
	if metric(r, "link_rate_after").High > 0.1 || metric(r, "requests_kept").Value < 0.1 || metric(r, "hosts").Value < 100 {
		t.Errorf("got %q", r.Finding)
	}
}

func TestSearchFailsBelowChance(t *testing.T) {
	safer, _, err := Sanitize(t.Context(), loggen.Office(6, 24, 1).Log(), Options{MaxLinkRate: 0.05})
	unmet, ok := errors.AsType[*LimitError](err)
	if safer != nil || !ok || !(metric(unmet.Result, "link_rate_after").High > 0.05) || len(unmet.Result.Figures) == 0 {
		t.Errorf("got %v, %v", safer, err)
	}
}

func TestALogWithoutGroundTruth(t *testing.T) {
	log := loggen.Office(1, 9, 1).Log()
	rows, r := sanitize(t, log, Options{})
	if len(rows) != len(log.Requests) || metric(r, "link_rate_after").Defined() || !strings.Contains(fmt.Sprint(r.Warnings), "only one user") {
		t.Errorf("got %d rows and %+v", len(rows), r)
	}
	for _, log := range []*hostlog.Log{log, loggen.Office(20, 3, 1).Log()} {
		if _, _, err := Sanitize(t.Context(), log, Options{MaxLinkRate: 0.9}); !errors.Is(err, linkage.ErrNoGroundTruth) {
			t.Errorf("with a limit: got %v", err)
		}
	}
}

func TestKeyFiles(t *testing.T) {
	// Files that were sanitized with this secret must match those of every later release.
	const want = "bf21d14144f8bd639b54e44cab1811b3"
	for _, text := range []string{
		"telltale-key-v1 a secret\n", "\ufeffa secret\r\n", "\xff\xfea\x00 \x00s\x00e\x00c\x00r\x00e\x00t\x00",
	} {
		secret, err := ReadSecret(strings.NewReader(text))
		if err != nil || secret.key().Of("example.org") != want || !secret.weak {
			t.Errorf("%q: got %v, %v", text, secret.key().Of("example.org"), err)
		}
	}
	for _, text := range []string{"", " \n", "telltale-key-v1 \n", "telltale-key-v2 a secret", strings.Repeat("x", 5000)} {
		if _, err := ReadSecret(strings.NewReader(text)); err == nil {
			t.Errorf("%.30q passed", text)
		}
	}
}

func BenchmarkSanitize(b *testing.B) {
	log := loggen.Office(300, 28, 1).Log()
	for _, limit := range []float64{0, 0.1} {
		b.Run(fmt.Sprint("limit=", limit), func(b *testing.B) {
			for b.Loop() {
				safer, _, err := Sanitize(b.Context(), log, Options{MaxLinkRate: limit})
				if err == nil {
					err = safer.WriteCSV(b.Context(), io.Discard)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestNamesThatChangeHandsMeetNoLimit(t *testing.T) {
	log := loggen.Office(40, 8, 1).Log()
	for i, r := range log.Requests {
		log.Requests[i].User = (r.User + uint32(r.Time/86400)) % 40
	}
	if _, _, err := Sanitize(t.Context(), log, Options{MaxLinkRate: 0.3}); !errors.Is(err, linkage.ErrNoGroundTruth) {
		t.Errorf("with a limit: got %v", err)
	}
	if _, r := sanitize(t, log, Options{}); !strings.Contains(r.Finding, "could not be measured") || r.Inconclusive == "" {
		t.Errorf("without one: got %q", r.Finding)
	}
}

func TestAThinSampleIsReportedAsItCameOut(t *testing.T) {
	rows, r := sanitize(t, loggen.Office(20, 6, 1).Log(), Options{Remedy: remedy.Remedy{Sample: 0.01}})
	if hosts := metric(r, "hosts").Value; int(hosts) != len(sizes(rows, 2)) || !strings.HasPrefix(r.Finding, "Too few users return") {
		t.Errorf("got %v hosts of %d, and %q", hosts, len(sizes(rows, 2)), r.Finding)
	}
}
