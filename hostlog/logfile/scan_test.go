package logfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog/internal/scanning"
)

// scan returns each request's further values, joined.
func scan(t *testing.T, files *Files, columns ...string) (rows []string, err error) {
	t.Helper()
	_, err = scanning.Scan(t.Context(), files, columns, func(s scanning.Batch) error {
		for i := range s.Requests {
			rows = append(rows, strings.Join(s.Values[s.Extras[i]], "|"))
		}
		return nil
	})
	return rows, err
}

func TestFurtherColumnsOfEachFormat(t *testing.T) {
	for _, c := range [][3]string{ // the file, the columns, and their values in the first request
		{"clean/squid-combined.log", "method status", "GET|200"},
		{"more/servers/squid-humantime.log", "result Method bytes status", "TCP_MISS|GET|379|200"},
		{"clean/dnsmasq.log", "qtype", "A"},
		{"clean/bind.log", "type", "A"},
		{"clean/unbound.log", "query_type", "A"},
		{"clean/pihole-FTL.db", "type", "1"},
		{"clean/adguard-querylog.json", "QT QC", "A|IN"},
		{"clean/zeek-dns.log", "qtype_name", "A"},
		{"clean/zeek-dns.json", "qtype_name", "A"},
		{"more/servers/bind.dnstap", "type", "A"},
		{"more/servers/powerdns.log", "type", "A"},
		{"more/coredns.log", "rcode type", "NOERROR|A"},
		{"more/blocky.log", "type rcode", "A|NOERROR"},
		{"more/windows-dns-debug.log", "type", "A"},
		{"more/umbrella-dns.csv", "action", "Allowed"},
		{"more/suricata-dns-v3.json", "dns.queries.rrtype proto", "A|UDP"},
		{"more/dnstap-collector.jsonl", "dns.qtype", "A"},
		{"more/panel-with-device-kind.csv", "device wave", "mobile|1"},
		{"fastparquet/hive", "qtype", "A"},
	} {
		rows, err := scan(t, Open([]string{filepath.Join(samples, c[0])}, Options{LastDay: changed}), strings.Fields(c[1])...)
		if err != nil || rows[0] != c[2] {
			t.Errorf("%s: got %q, %v", c[0], rows, err)
		}
	}
}

func TestFurtherColumnsStayWithTheirRequests(t *testing.T) {
	text := "time,user,host,note\n"
	for i := range 3000 { // a third wait for their dates, and a third are left out
		text += fmt.Sprintf("%d/04/2024,avery,%d.%s,%[2]d\n", 12+i%3, i, []string{"a", "a", "ip6.arpa"}[i%3])
	}
	folder(t, "1", text, "2", header+goodRow)
	notes := map[uint32]string{}
	names, err := scanning.Scan(t.Context(), Open([]string{"."}, Options{}), []string{"note"}, func(s scanning.Batch) error {
		for i, r := range s.Requests {
			notes[r.Host] = s.Values[s.Extras[i]][0]
		}
		return nil
	})
	if err != nil || len(notes) != 2001 {
		t.Fatalf("got %d hosts and %v", len(notes), err)
	}
	for host, note := range notes {
		if name := names.Hosts[host]; name != note+".a" && (name != "a.example" || note != "") {
			t.Errorf("%s has the note %q", name, note)
		}
	}
	_, err = scan(t, Open([]string{"."}, Options{}), "nothing")
	wantError(t, err, "its further columns are note")
	_, err = scan(t, Open([]string{"."}, Options{}), "User")
	wantError(t, err, "read already")
}

func TestScanAgain(t *testing.T) {
	const header, row = "time,user,host,note\n", "1709539200,avery,a.example,x\n"
	folder(t, "log", header+row)
	files := Open([]string{"log"}, Options{})
	rescan := func(text string) ([]string, error) {
		if err := os.WriteFile("log", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return scan(t, files, "note")
	}
	for _, text := range []string{header + row, header + row + row} {
		if rows, err := rescan(text); err != nil || len(rows) != 1 {
			t.Errorf("got %q, %v", rows, err)
		}
	}
	_, err := rescan(header + strings.Replace(row, "avery", "blake", 1))
	wantError(t, err, "changed between two readings")
}

func TestAVisitCanEndTheScan(t *testing.T) {
	folder(t, "log", header+strings.Repeat(goodRow, 5*queueRun))
	enough, visits := errors.New("enough"), 0
	_, err := scanning.Scan(t.Context(), Open([]string{"log"}, Options{}), nil, func(scanning.Batch) error { visits++; return enough })
	if !errors.Is(err, enough) || visits != 1 {
		t.Errorf("got %v after %d visits", err, visits)
	}
}
