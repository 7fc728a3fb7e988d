package logfile

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
)

func times(n int, request string) string { return strings.Repeat(request+"\n", n-1) + request }

func TestRepeatedMessages(t *testing.T) {
	const (
		syslog = "Mar  4 08:00:00 box dnsmasq[6]: "
		query  = "query[A] a.example from 192.0.2.1"
		squid  = "1709539200.208     40 192.0.2.1 TCP_MISS/200 1396 GET http://a.example/ - HIER_DIRECT/192.0.2.200 text/html"
	)
	defer func(size int) { chunkSize = size }(chunkSize)
	for _, chunkSize = range []int{20, 1 << 16} {
		try(t, []trial{
			{name: "rsyslog", text: syslog + query + "\n" + syslog + "message repeated 3 times: [ " + query + "]", options: in2024,
				want: times(4, byAddress)},
			{name: "rsyslog and Squid", text: syslog + "message repeated 2 times: [ " + squid + "]", want: times(2, byAddress)},
			{name: "sysklogd", options: in2024, want: times(6, byAddress), text: syslog + query + "\n" +
				"Mar  4 08:00:30 box last message repeated 3 times\nMar  4 08:02:30 box last message repeated 2 times\n" +
				syslog + "cached a.example is 192.0.2.9\nMar  4 08:03:00 box last message repeated 9 times\n"},
			{name: "beyond belief", text: syslog + query + "\n" + syslog + "message repeated 2000000000 times: [ " + query + "]",
				options: in2024, want: byAddress, warning: "log:2"},
		})
	}
}

func TestRepliesCountOnlyWithoutQueries(t *testing.T) {
	const (
		query = "[1709539200] unbound[7:0] info: 192.0.2.1 a.example. A IN\n"
		reply = "[1709539200] unbound[7:0] reply: 192.0.2.1 a.example. A IN NOERROR 0.02 0 61\n"
		table = "time,client,qname,operation\n"
		row   = "1709539200,192.0.2.1,a.example,"
	)
	eve := func(from, to, event string) string {
		return `{"timestamp":"2024-03-04T09:00:00.1+0100","flow_id":1,"src_ip":` + from + `,"dest_ip":` + to + `,"event_type":` + event + "}\n"
	}
	const client, server = `"192.0.2.1","src_port":4000`, `"192.0.2.53","src_port":53`
	tls := eve(client, `"192.0.2.9"`, `"tls","tls":{"sni":"a.example"}`)
	type kinded struct{ Time, Client, Qname, Operation string }
	try(t, []trial{
		{name: "Unbound's replies alone", text: reply + reply, want: times(2, byAddress)},
		{name: "a reply to the file before", text: reply + query + reply, want: byAddress},
		{name: "queries turned on later", text: strings.Repeat(reply, 5000) + strings.Repeat(query+reply, 5000), want: times(10_000, byAddress)},
		{name: "queries turned off later", text: query + strings.Repeat(reply, 200), want: byAddress, warning: "200 replies but only 1"},
		{name: "a table", text: table + row + "CLIENT_QUERY\n" + row + "FORWARDER_QUERY\n" + row + "CLIENT_RESPONSE\n", want: byAddress},
		{name: "a table of replies", text: table + row + "CLIENT_RESPONSE\n", want: byAddress},
		{name: "Parquet", want: byAddress, text: parquetOf(t,
			kinded{"1709539200", "192.0.2.1", "a.example", "CLIENT_RESPONSE"}, kinded{"1709539200", "192.0.2.1", "a.example", "CLIENT_QUERY"})},
		{name: "Suricata's other events", want: byAddress,
			text: `{"timestamp":"2024-03-04T08:00:00.1+0000","event_type":"stats","stats":{"uptime":8}}` + "\n" + tls +
				eve(client, `"192.0.2.53"`, `"dns","dns":{"type":"query","rrname":"a.example"}`) +
				eve(client, `"192.0.2.53"`, `"alert","dns":{"query":[{"type":"query","rrname":"a.example"}]}`)},
		{name: "Suricata's responses alone", want: byAddress,
			text: eve(server, `"192.0.2.1"`, `"dns","dns":{"version":3,"type":"response","queries":[{"rrname":"a.example"}]}`)},
		{name: "Suricata without DNS", text: tls + eve(client, `"192.0.2.9"`, `"flow"`), want: byAddress},
	})
}

func TestMoreServers(t *testing.T) {
	squid := func(when, user string) string {
		return when + "     40 192.0.2.1 TCP_MISS/200 1396 GET http://a.example/ " + user + " HIER_DIRECT/192.0.2.200 text/html\n"
	}
	windows := func(packet string) string {
		return "04.03.2024 08:00:00 0A1C PACKET  000001D2A4C0F000 " + packet + " [0001   D   NOERROR] A      (1)a(7)example(0)\r\n\r\n"
	}
	umbrella := func(identity, rest string) string {
		return `"2024-03-04 08:00:00","` + identity + `","Office","192.0.2.1","192.0.2.9",` +
			`"Allowed","1 (A)","NOERROR","a.example.",""` + rest + "\n"
	}
	const oldPowerDNS = "Mar  4 08:00:00 box pdns_recursor[7]: 1 "
	const cached = oldPowerDNS + "question answered from packet cache tag=0 from 192.0.2.1:4000\n"
	const asked = oldPowerDNS + "[1/1] question for 'a.example|A' from 192.0.2.1:4000\n"
	tap, err := os.ReadFile(samples + "/more/servers/bind.dnstap")
	if err != nil {
		t.Fatal(err)
	}
	once, _, _ := read(t.Context(), Options{}, samples+"/more/servers/bind.dnstap")
	try(t, []trial{
		{name: "Squid's logins", text: squid("1709539200.208", "avery q r") + squid("1709539200.208", "avery q/r"),
			want: "2024-03-04 08:00:00 avery q r a.example\n2024-03-04 08:00:00 avery q/r a.example"},
		{name: "Squid's times", want: times(4, byName), text: squid("04/Mar/2024:09:00:00 +0100.208", "avery") +
			squid("[04/Mar/2024:08:00:00 +0000]", "avery") + squid("2024-03-04 08:00:00", "avery") + squid("Mon Mar  4 08:00:00 2024", "avery")},
		{name: "Windows", want: byAddress, text: windows("TCP Rcv 192.0.2.1  1000   Q") + "UDP question info at 000002DAEC36D650\r\n" +
			windows("UDP Snd 192.0.2.53 1001   Q") + windows("UDP Rcv 192.0.2.53 1001 R Q") + windows("TCP Snd 192.0.2.1  1000 R Q") +
			windows("UDP Rcv 192.0.2.1  1002   U")},
		{name: "Umbrella without a header", options: Options{Zone: time.FixedZone("", 3600)}, want: byAddress + "\n" + byName,
			text: umbrella("avery", `,"AD Users","AD Users,Networks",""`) + umbrella("Office", `,"Networks","Networks",""`)},
		{name: "Umbrella through a spreadsheet", want: byName, text: "March\nDomain;Timestamp;Internal IP;Most Granular Identity;" +
			"Most Granular Identity Type\na.example.;2024-03-04 08:00:00;192.0.2.1;avery;Roaming Computers\n"},
		{name: "Umbrella's first version", text: umbrella("Office", ""), want: byAddress},
		{name: "old blocky", want: byAddress,
			text: "2024-03-04 08:00:00\t192.0.2.1\tavery\t3\tCACHED\tTXT (a.example.)\t\"TXT (\"\"x\"\")\"\tNOERROR\n"},
		{name: "CoreDNS without times", text: `[INFO] 192.0.2.1:4000 - 9 "A IN a.example. udp 44 false 1232" NOERROR qr 92 0.1s`,
			refusal: "--timestamps"},
		{name: "old PowerDNS", text: asked + cached, options: in2024, want: byAddress, warning: "packet cache"},
		{name: "old PowerDNS, mostly cached", text: asked + cached + cached, options: in2024, refusal: "structured-logging"},
		{name: "PowerDNS as JSON, behind a proxy", want: byAddress,
			text: `{"msg":"Question","subsystem":"in","ts":"1709539200.1","qname":"a.example","remote":"[::1]:1","source":"192.0.2.1:1"}` + "\n" +
				`{"msg":"Answer","subsystem":"in","ts":"1709539200.1","qname":"a.example","remote":"[::1]:1","source":"192.0.2.1:1"}`},
		{name: "dnstap that is still written", text: string(tap[:len(tap)-20]), want: once, warning: "cut off"},
		{name: "a resolver's own lookups", text: header + goodRow + "1709539200,::,a.example\n", want: byName},
	})
	folder(t, "joined", string(tap)+string(tap))
	if twice, _, err := read(t.Context(), Options{}, "joined"); err != nil || len(twice) != 2*len(once)+1 {
		t.Errorf("joined dnstap files give %q, %v", twice, err)
	}
}

var splunk = regexp.MustCompile(`^(?P<time>\S+) .*src_ip=(?P<client>\S+) .* user="(?P<user>[^"]*)" .* url="(?P<host>[^"]*)"`)

func TestLinePattern(t *testing.T) {
	options := Options{LinePattern: regexp.MustCompile(`^at (?P<time>\d+) (?:as (?P<user>\w+)|from (?P<user>\S+)) to (?P<host>\S+)`)}
	try(t, []trial{
		{name: "alternatives", text: "at 1709539200 as avery to a.example\nstarted\nat 1709539200 from 192.0.2.1 to a.example\n",
			options: options, want: byAddress + "\n" + byName, warning: "do not match the pattern: 1, at log:2"},
		{name: "no match", text: goodRow, options: options, refusal: "hint.LinePattern"},
	})
}

func TestUserColumn(t *testing.T) {
	rows := func(header string, values ...string) string {
		text := "time,host," + header + "\n"
		for _, v := range values {
			text += "1709539200,a.example," + v + "\n"
		}
		return text
	}
	type panel struct{ Time, Host, Device, HouseID string }
	const doubt = "the user could be in the column"
	try(t, []trial{
		{name: "kinds beside an unknown id", text: rows("device,pid", "Desktop,1", "Mobile,1"), refusal: doubt},
		{name: "kinds alone", text: rows("device,who", "desktop,1", "mobile,2"), refusal: "kinds of device"},
		{name: "kinds beside the address", text: rows("device,ip", "desktop,192.0.2.1"), want: byAddress},
		{name: "models beside an id", text: rows("device,member_no", "Pixel 8,1", "Pixel 8,2", "iPad 9,3"), refusal: doubt},
		{name: "a proxy's address", refusal: doubt,
			text: rows("client_ip,x_forwarded_for", "192.0.2.9,192.0.2.1", "192.0.2.9,192.0.2.2", "192.0.2.9,192.0.2.3")},
		{name: "named", text: rows("device,pid", "desktop,avery"), options: Options{Columns: hostlog.Columns{User: "pid"}}, want: byName},
		{name: "devices with names", text: rows("device,session_id,user_agent", "avery,1,x", "avery,2,y", "avery,3,z"), want: times(3, byName)},
		{name: "JSON", text: `{"time":1709539200,"host":"a.example","device":"mobile","who":{"id":7}}`, refusal: doubt},
		{name: "Parquet", text: parquetOf(t, panel{"1709539200", "a.example", "mobile", "7"}), refusal: doubt},
	})
}

func TestPartitionsAreColumns(t *testing.T) {
	folder(t,
		"csv/day=2024-03-04/user=avery/part-0.csv", "time,host,status\n08:00:00,a.example,200\n",
		"json/user=avery%20q/part-0.json", `{"time":1709539200,"host":"a.example"}`+"\n"+`{"time":1709539200}`,
		"json/user=__HIVE_DEFAULT_PARTITION__/part-0.json", `{"time":1709539200,"host":"a.example"}`,
	)
	got, warnings, err := read(t.Context(), Options{}, ".")
	if err != nil || got != byName+"\n2024-03-04 08:00:00 avery q a.example" || !strings.Contains(warnings, "no host: 1, at file 3:2") {
		t.Errorf("got %q, %q, %v", got, warnings, err)
	}
}

func TestErrorsHideFilesThatAreNamedForUsers(t *testing.T) {
	const line = "2024-03-04 08:00:00.100 7f3a5c7fe6c0 Request: a.example/\n"
	for name, files := range map[string][]string{
		"bad lines":            {"al.log", line, "avery.log", line + strings.Repeat("cut off\n", 9)},
		"the first is cut off": {"avery.log.gz", compressed(line)[:20], "blake.log", line},
		"a partition":          {"employee=avery/part", "time,host\n1709539200,a.example\n"},
		"a late doubt":         {"avery.csv", "time,host\n03/04/2024,a.example\n"},
	} {
		folder(t, files...)
		if _, _, err := read(t.Context(), Options{}, "."); err == nil || strings.Contains(err.Error(), "avery") || err.Error()[:5] != "file " {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if folder(t, "blake.log", line); os.Symlink("nowhere", "avery.log") == nil {
		_, _, err := read(t.Context(), Options{}, ".")
		wantError(t, err, "file 1: ")
	}
}
