package sanitize

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/logfile"
)

// withColumn returns a file of log that has a further column "extra".
func withColumn(t *testing.T, log *hostlog.Log, value func(i int, r hostlog.Request) string) hostlog.Source {
	t.Helper()
	records := [][]string{{"time", "user", "host", "extra"}}
	for i, r := range log.Requests {
		records = append(records, []string{fmt.Sprint(r.Time), log.Users[r.User], log.Hosts[r.Host], value(i, r)})
	}
	var text bytes.Buffer
	path := filepath.Join(t.TempDir(), "log.csv")
	if err := csv.NewWriter(&text).WriteAll(records); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return logfile.Open([]string{path}, logfile.Options{})
}

var keepExtra = Options{NoLimit: true, KeepColumns: []string{"extra"}}

func TestAKeptColumnStaysText(t *testing.T) {
	log, values := office(6, 2), []string{"A", "-1", "-", "", "=1+1", `a,"b"`, "x;@y"}
	rows, _ := sanitizeSource(t, withColumn(t, log, func(i int, r hostlog.Request) string {
		if r.User == 0 && i%2 == 0 {
			return "only theirs"
		}
		return values[i%len(values)]
	}), keepExtra)
	var got []string
	for _, row := range rows {
		got = append(got, row[3])
	}
	want := []string{"", "'=1+1", "(rare)", "-", "-1", "A", `a,"b"`, "x;'@y"}
	if slices.Sort(got); len(rows) != len(log.Requests) || !slices.Equal(slices.Compact(got), want) {
		t.Errorf("got %d rows with %q", len(rows), slices.Compact(slices.DeleteFunc(got, func(s string) bool { return s == "" })))
	}
}

func TestAColumnCannotStandInForTheUserOrTheHost(t *testing.T) {
	log := office(6, 6)
	for name, value := range map[string]func(int, hostlog.Request) string{
		"the user":        func(_ int, r hostlog.Request) string { return log.Users[r.User] },
		"an alias":        func(_ int, r hostlog.Request) string { return fmt.Sprint("device", r.User) },
		"a passing alias": func(_ int, r hostlog.Request) string { return fmt.Sprint("device", (int64(r.User)+r.Time/86400)%6) },
		"the host":        func(_ int, r hostlog.Request) string { return log.Hosts[r.Host] },
		"the exact time":  func(_ int, r hostlog.Request) string { return fmt.Sprint(r.Time) },
		"a referrer":      func(i int, _ hostlog.Request) string { return "https://" + log.Hosts[i%3] + "/" },
		"an owner":        func(i int, _ hostlog.Request) string { return "for " + strings.ToUpper(log.Users[i%2]) },
		"an address":      func(i int, _ hostlog.Request) string { return fmt.Sprint("DIRECT/192.0.2.", i%3) },
		"a device":        func(i int, _ hostlog.Request) string { return fmt.Sprint("00:00:5e:00:53:0", i%3) },
	} {
		_, _, err := FromSource(t.Context(), withColumn(t, log, value), keepExtra)
		if err == nil || !strings.Contains(err.Error(), "will not keep") || strings.Contains(err.Error(), "person0") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheAttackerSeesAKeptColumn(t *testing.T) {
	log := office(40, 5)
	source := withColumn(t, log, func(_ int, r hostlog.Request) string { return fmt.Sprint("team ", r.User%10) })
	options := keepExtra
	options.Remedy = options.Remedy.With("mask", 99).With("time-step", 86400)
	_, with := sanitizeSource(t, source, options)
	options.KeepColumns = nil
	_, without := sanitizeSource(t, source, options)
	if a, b := estimate(with, "link_rate_after"), estimate(without, "link_rate_after"); !(a.Value > b.High) {
		t.Errorf("got %v with the column, and %v without", a, b)
	}
}

func TestALogOfOneUserAndOneDomainKeepsItsColumn(t *testing.T) {
	log := hostlog.NewLog([]string{"carol"}, []string{"a.example.org", "b.example.org"}, []hostlog.Request{{Time: 1e9}, {Time: 1e9, Host: 1}})
	rows, _ := sanitizeSource(t, withColumn(t, log, func(int, hostlog.Request) string { return "AAAA" }), keepExtra)
	if len(rows) != 2 || rows[0][3] != "AAAA" {
		t.Errorf("got %v", rows)
	}
}
