package sanitize

import (
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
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
	return sanitizeSource(t, log.Source(), options)
}

func sanitizeSource(t testing.TB, source hostlog.Source, options Options) ([][]string, *result.Result) {
	t.Helper()
	safer, r, err := FromSource(t.Context(), source, options)
	if err != nil {
		t.Fatal(err)
	}
	var text bytes.Buffer
	err = safer.WriteCSV(t.Context(), &text)
	rows, errCSV := csv.NewReader(&text).ReadAll()
	header := append([]string{"time", "user", "host"}, options.KeepColumns...)
	if err := errors.Join(err, errCSV); err != nil || !slices.Equal(rows[0], header) {
		t.Fatal(rows[0], err)
	}
	return rows[1:], r
}

func estimate(r *result.Result, name string) result.Estimate {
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
	log := office(12, 4)
	var want [][]string
	for _, r := range log.Requests {
		want = append(want, []string{fmt.Sprint(r.Time / 3600), fmt.Sprint(r.User, r.Time/86400), fmt.Sprint(r.Host)})
	}
	got, r := sanitize(t, log, Options{NoLimit: true})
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
	if estimate(r, "requests_kept").Value != 1 || !strings.HasPrefix(r.Finding, "Users can still be followed") {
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
		options.NoLimit = true
		sessions, err := options.withDefaults().Remedy.Apply(log, options.Cut, 0)
		if err != nil {
			t.Fatal(err)
		}
		for period, err := range sessions.Periods {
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
	log := office(12, 2)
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
	a, _ := sanitize(t, log, Options{Seed: 1, NoLimit: true, Remedy: remedy.Remedy{}.With("mask", 2)})
	b, _ := sanitize(t, log, Options{Seed: 1, NoLimit: true, Remedy: remedy.Remedy{}.With("mask", 2)})
	if overlap(column(a, 1), column(b, 1)) || overlap(column(a, 2), column(b, 2)) {
		t.Error("two runs share pseudonyms")
	}
	a, _ = sanitize(t, log, Options{Seed: 1, NoLimit: true, Secret: secret})
	b, _ = sanitize(t, log, Options{Seed: 1, NoLimit: true, Secret: secret})
	hostsA, hostsB := column(a, 2), column(b, 2)
	if overlap(column(a, 1), column(b, 1)) || slices.Equal(hostsA, hostsB) {
		t.Error("two runs with a key file share users' pseudonyms, or their order of rows")
	}
	if !slices.Equal(slices.Sorted(slices.Values(hostsA)), slices.Sorted(slices.Values(hostsB))) {
		t.Error("two runs with a key file give hosts different pseudonyms")
	}
}

func TestNoNameGetsOut(t *testing.T) {
	log := office(15, 4)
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
		for _, options := range []Options{
			{}, {NoLimit: true, Remedy: remedy.Remedy{Domains: true, Split: 2}}, {MaxLinkRate: 0.7}, {MaxLinkRate: 0.001},
			{NoLimit: true, NameHosts: true},
		} {
			safer, r, err := Sanitize(t.Context(), l, options)
			if show(r, err); safer == nil {
				continue
			}
			copied := io.Writer(&out)
			if options.NameHosts {
				copied = io.Discard // the copy has domains, but its report and record have none
			}
			show(nil, errors.Join(safer.WriteCSV(t.Context(), copied), safer.WriteRecord(&out, "v1")))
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

func TestOnlySharedPublicDomainsAreNamed(t *testing.T) {
	hosts := []string{
		"www.shared.org", "mail.shared.org", "alone.org", "198.51.100.7", "printer", "phone.lan", "phone.fritz.box",
		"7.100.51.198.in-addr.arpa", "www.carol.net", "=cmd|x.org", "-1+2.org",
	}
	var requests []hostlog.Request
	for host := range uint32(len(hosts)) {
		if requests = append(requests, hostlog.Request{Host: host}); hosts[host] != "alone.org" {
			requests = append(requests, hostlog.Request{User: 1, Host: host})
		}
	}
	log := hostlog.NewLog([]string{"Carol", "dave"}, hosts, requests)
	rows, r := sanitize(t, log, Options{NoLimit: true, NameHosts: true})
	named := slices.DeleteFunc(rows, func(row []string) bool { return len(row[2]) == 32 })
	if len(named) != 4 || len(sizes(named, 2)) != 1 || named[0][2] != "shared.org" || estimate(r, "requests_named").Value != 4.0/21 {
		t.Errorf("got %v, and %v named", named, estimate(r, "requests_named").Value)
	}
}

func TestANewAddressDoesNotMakeADomainShared(t *testing.T) {
	log := office(12, 6)
	own, shared, renamed := uint32(len(log.Hosts)), uint32(len(log.Hosts)+1), uint32(len(log.Users))
	change := log.Requests[len(log.Requests)/2].Time
	var requests []hostlog.Request
	for _, r := range log.Requests {
		if r.User == 0 && r.Time > change {
			r.User = renamed
		}
		requests = append(requests, r, hostlog.Request{Time: r.Time, User: r.User, Host: shared})
		if r.User == 0 || r.User == renamed {
			requests = append(requests, hostlog.Request{Time: r.Time, User: r.User, Host: own})
		}
	}
	log = hostlog.NewLog(append(log.Users, "renamed"), append(log.Hosts, "own.org", "shared.org"), requests)
	rows, r := sanitize(t, log, Options{NoLimit: true, NameHosts: true})
	has := func(host string) bool {
		return slices.ContainsFunc(rows, func(row []string) bool { return row[2] == host })
	}
	if r.Inconclusive != "" || has("own.org") || !has("shared.org") {
		t.Errorf("in clear: one person's domain %v, everybody's %v; doubt: %q", has("own.org"), has("shared.org"), r.Inconclusive)
	}
}

// A pseudonym that outlasted a fragment would put the fragments together, and one that outlasted a day would follow its user.
func TestAMaskedPseudonymStaysInOneSession(t *testing.T) {
	log := loggen.Office(6, 3, 1).Log()
	rows, _ := sanitize(t, log, Options{NoLimit: true, Remedy: remedy.Remedy{Split: 3}.With("mask", 99)})
	if len(rows) != len(log.Requests) || !slices.Equal(sizes(rows, 2), sizes(rows, 1, 2)) {
		t.Error("two sessions share the pseudonym of a masked host")
	}
}

func TestRowsOfAStepComeInAnyOrder(t *testing.T) {
	parts := []grouped.Part{{Session: 0, Rows: []grouped.Row{{Count: 2}}}, {Session: 1, Rows: []grouped.Row{{Count: 3}}}}
	for _, atOnce := range []int{1, 100} {
		s, orders := shuffler{random: rand.New(rand.NewPCG(1, 2)), atOnce: atOnce}, map[string]int{}
		for range 10_000 {
			order := ""
			for r := range s.rows(parts) {
				order += fmt.Sprint(r.session)
			}
			orders[order]++
		}
		for order, n := range orders { // each of the ten has 1,000, give or take 30
			if len(order) != 5 || strings.Count(order, "0") != 2 || n < 850 || n > 1150 {
				t.Errorf("holding %d: the order %s came %d times", atOnce, order, n)
			}
		}
	}
}

func TestTheRecordDescribesWhatWasWritten(t *testing.T) {
	safer, _, err := Sanitize(t.Context(), office(12, 4), Options{NoLimit: true, Remedy: remedy.Remedy{MaxHosts: 5}})
	if err != nil || safer.WriteRecord(io.Discard, "v1") == nil {
		t.Fatal("a record needs a copy:", err)
	}
	var copied, record bytes.Buffer
	if err := errors.Join(safer.WriteCSV(t.Context(), &copied), safer.WriteRecord(&record, "v1")); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		fmt.Sprintf("%x", sha256.Sum256(copied.Bytes())), "personal data", "at most 5 hosts", "NO LIMIT", "from 2026-03-02 to 2026-03-05",
	} {
		if !strings.Contains(strings.Join(strings.Fields(record.String()), " "), want) {
			t.Errorf("the record lacks %q:\n%s", want, &record)
		}
	}
}

func TestACopyIsNotReadWithItsOriginal(t *testing.T) {
	log, dir := office(12, 4), t.TempDir()
	safer, _, err := Sanitize(t.Context(), log, Options{NoLimit: true})
	if err != nil {
		t.Fatal(err)
	}
	var copied, original bytes.Buffer
	if err := errors.Join(safer.WriteCSV(t.Context(), &copied), loggen.WriteCSV(&original, log)); err != nil {
		t.Fatal(err)
	}
	for i, text := range []bytes.Buffer{copied, copied, original} {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".csv")), text.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := logfile.Open([]string{dir}, logfile.Options{}).Log(t.Context()); (err != nil) != (i == 2) {
			t.Errorf("with %d files: %v", i+1, err)
		}
	}
}

func TestAThinSampleIsReportedAsItCameOut(t *testing.T) {
	rows, r := sanitize(t, loggen.Office(20, 6, 1).Log(), Options{NoLimit: true, Remedy: remedy.Remedy{Sample: 0.002}})
	if hosts := estimate(r, "hosts").Value; int(hosts) != len(sizes(rows, 2)) || int(estimate(r, "requests").Value) != len(rows) {
		t.Errorf("got %v hosts of %d, and %q", hosts, len(sizes(rows, 2)), r.Finding)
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
	for name, options := range map[string]Options{"none": {NoLimit: true}, "default": {}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				safer, _, err := Sanitize(b.Context(), log, options)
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
