package filegen

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	dnstap "github.com/dnstap/golang-dnstap"
	"github.com/miekg/dns"
	"github.com/ncruces/go-sqlite3"
	"github.com/parquet-go/parquet-go"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/internal/output"
)

// A textLog is a format with a line for each request. The line takes 1: the time as text, 2: the time in Unix seconds,
// 3: the user's name, 4: the user's address, 5: the host and 6: the host in counted labels.
type textLog struct{ header, clock, line string }

var textLogs = map[string]textLog{
	"tsv":     {"time\tuser\thost\n", time.DateTime, "%[1]s\t%[3]s\t%[5]s\n"},
	"jsonl":   {"", time.RFC3339, `{"time":%[1]q,"user":%[3]q,"host":%[5]q}` + "\n"},
	"squid":   {"", "", "%[2]d.208     40 %[4]s TCP_MISS/200 1396 GET http://%[5]s/page.html %[3]s HIER_DIRECT/192.0.2.200 text/html\n"},
	"common":  {"", "02/Jan/2006:15:04:05 -0700", `%[4]s - %[3]s [%[1]s] "CONNECT %[5]s:443 HTTP/1.1" 200 701` + "\n"},
	"privoxy": {"", time.DateTime, "%[1]s.100 7f3a5c7fe6c0 Request: %[5]s/index.html\n"},
	"dnsmasq": {"", time.Stamp, "%[1]s dnsmasq[612]: query[A] %[5]s from %[4]s\n%[1]s dnsmasq[612]: forwarded %[5]s to 192.0.2.53\n"},
	"unbound": {"", "", "[%[2]d] unbound[733:0] info: %[4]s %[5]s. A IN\n"},
	"bind":    {"", "02-Jan-2006 15:04:05.000", "%[1]s queries: info: client %[4]s#41000 (%[5]s): query: %[5]s IN A +E(0)K (192.0.2.53)\n"},
	"adguard": {"", time.RFC3339,
		`{"T":%[1]q,"QH":%[5]q,"QT":"A","QC":"IN","CP":"","Upstream":"192.0.2.53:53","IP":%[4]q,"Result":{},"Elapsed":1843200}` + "\n"},
	"zeek": {
		"#separator \\x09\n#unset_field\t-\n#path\tdns\n#fields\tts\tuid\tid.orig_h\tid.orig_p\tid.resp_h\tid.resp_p\tquery\tqtype_name\n",
		"", "%[2]d.250000\tCc500638f43fZq\t%[4]s\t47249\t192.0.2.53\t53\t%[5]s\tA\n"},
	"coredns": {"", time.RFC3339, `%[1]s [INFO] %[4]s:53246 - 9440 "A IN %[5]s. udp 44 false 1232" NOERROR qr,rd,ra 92 0.0021s` + "\n"},
	"powerdns": {"", time.Stamp, `%[1]s msg="Question" subsystem="syncres" level="0" prio="Info" tid="1" ts="%[2]d.735" ecs="" mtid="1" ` +
		`proto="udp" qname=%[5]q qtype="A" remote="%[4]s:56405"` + "\n"},
	"suricata": {"", "2006-01-02T15:04:05.000000-0700", `{"timestamp":%[1]q,"flow_id":61650736850986,"event_type":"dns","src_ip":%[4]q,` +
		`"src_port":51303,"dest_ip":"192.0.2.53","dest_port":53,"dns":{"type":"query","id":0,"rrname":%[5]q,"rrtype":"A"}}` + "\n"},
	"windows-dns": {"DNS Server log file creation at 2026-03-02 00:00:00\n\n", time.DateTime,
		"%[1]s 0A1C PACKET  000001D2A4C0F000 UDP Rcv %-15[4]s 1000   Q [0001   D   NOERROR] A      %[6]s\n\n"},
	"umbrella": {"", time.DateTime,
		`%[1]q,%[3]q,"%[3]s,Office",%[4]q,"203.0.113.5","Allowed","1 (A)","NOERROR","%[5]s.","News","AD Users","AD Users,Networks",""` + "\n"},
	"blocky": {"", time.DateTime, "%[1]s\t%[4]s\t%[3]s\t12\tCACHED\t%[5]s.\tA (203.0.113.8)\tNOERROR\tCACHED\tA\tdns1\n"},
	"zeek-json": {"", "",
		`{"ts":%[2]d.25,"uid":"Cc500633465eZq","id.orig_h":%[4]q,"id.resp_h":"192.0.2.53","query":%[5]q,"qtype_name":"A"}` + "\n"},
}

// LogFormats lists what [WriteLog] can write.
func LogFormats() []string {
	return append([]string{"csv", "parquet", "pihole", "dnstap"}, slices.Sorted(maps.Keys(textLogs))...)
}

// WriteLog writes a log from package loggen to a new file.
func WriteLog(format, path string, log *hostlog.Log) error {
	switch format {
	case "csv":
		return output.File(path, func(w io.Writer) error { return loggen.WriteCSV(w, log) })
	case "parquet":
		return writeParquet(path, log)
	case "dnstap":
		return output.File(path, func(w io.Writer) error { return writeDnstap(w, log) })
	case "pihole":
		return writePihole(path, log)
	}
	text, ok := textLogs[format]
	if !ok {
		return fmt.Errorf("cannot make up a log in the format %q", format)
	}
	return buffered(path, func(w *bufio.Writer) {
		fmt.Fprint(w, text.header)
		for _, r := range log.Requests {
			host := log.Hosts[r.Host]
			fmt.Fprintf(w, text.line, time.Unix(r.Time, 0).UTC().Format(text.clock), r.Time, log.Users[r.User], address(r.User), host, counted(host))
		}
	})
}

func address(user uint32) string {
	return fmt.Sprintf("10.%d.%d.%d", byte(user>>16), byte(user>>8), byte(user))
}

// A counted host prints as (3)www(7)example(0).
type counted string

func (c counted) String() string {
	var b strings.Builder
	for label := range strings.SplitSeq(string(c), ".") {
		fmt.Fprintf(&b, "(%d)%s", len(label), label)
	}
	return b.String() + "(0)"
}

func writeDnstap(w io.Writer, log *hostlog.Log) error {
	frames, err := dnstap.NewWriter(w, nil)
	if err != nil {
		return err
	}
	encoder := dnstap.NewEncoder(frames)
	for _, r := range log.Requests {
		query, err := (&dns.Msg{Question: []dns.Question{{Name: log.Hosts[r.Host] + ".", Qtype: dns.TypeA, Qclass: dns.ClassINET}}}).Pack()
		if err != nil {
			return err
		}
		if err := encoder.Encode(&dnstap.Dnstap{Type: dnstap.Dnstap_MESSAGE.Enum(), Message: &dnstap.Message{
			Type: dnstap.Message_CLIENT_QUERY.Enum(), QueryTimeSec: new(uint64(r.Time)), QueryMessage: query,
			QueryAddress: netip.MustParseAddr(address(r.User)).AsSlice(),
		}}); err != nil {
			return err
		}
	}
	return frames.Close()
}

func writeParquet(path string, log *hostlog.Log) error {
	type row struct {
		Time int64  `parquet:"time,timestamp(millisecond)"`
		User string `parquet:"user,dict"`
		Host string `parquet:"host,dict"`
	}
	rows := make([]row, len(log.Requests))
	for i, r := range log.Requests {
		rows[i] = row{1000 * r.Time, log.Users[r.User], log.Hosts[r.Host]}
	}
	return parquet.WriteFile(path, rows, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(1<<18))
}

const piholeSchema = `
CREATE TABLE domain_by_id (id INTEGER PRIMARY KEY, domain TEXT);
CREATE TABLE client_by_id (id INTEGER PRIMARY KEY, ip TEXT, name TEXT);
CREATE TABLE query_storage (id INTEGER PRIMARY KEY, timestamp INTEGER, type INTEGER, status INTEGER, domain INTEGER, client INTEGER);
CREATE VIEW queries AS SELECT q.id, timestamp, type, status, d.domain, c.ip AS client
	FROM query_storage q JOIN domain_by_id d ON d.id = q.domain JOIN client_by_id c ON c.id = q.client;`

func writePihole(path string, log *hostlog.Log) error {
	db, err := sqlite3.Open(path)
	if err != nil {
		return err
	}
	insert := func(query string, rows int, bind func(*sqlite3.Stmt, int) error) error {
		statement, _, err := db.Prepare(query)
		for i := 0; i < rows && err == nil; i++ {
			err = errors.Join(bind(statement, i), statement.Exec())
		}
		return errors.Join(err, statement.Close())
	}
	return errors.Join(
		db.Exec("BEGIN;"+piholeSchema),
		insert("INSERT INTO domain_by_id VALUES (?, ?)", len(log.Hosts), func(s *sqlite3.Stmt, i int) error {
			return errors.Join(s.BindInt(1, i), s.BindText(2, log.Hosts[i]))
		}),
		insert("INSERT INTO client_by_id VALUES (?, ?, '')", len(log.Users), func(s *sqlite3.Stmt, i int) error {
			return errors.Join(s.BindInt(1, i), s.BindText(2, address(uint32(i))))
		}),
		insert("INSERT INTO query_storage VALUES (NULL, ?, 1, 2, ?, ?)", len(log.Requests), func(s *sqlite3.Stmt, i int) error {
			r := log.Requests[i]
			return errors.Join(s.BindInt64(1, r.Time), s.BindInt(2, int(r.Host)), s.BindInt(3, int(r.User)))
		}),
		db.Exec("COMMIT"),
		db.Close())
}
