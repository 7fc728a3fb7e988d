package logfile

import (
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/telltale-privacy/telltale/hostlog"
)

func inUTF16(text string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

func TestTables(t *testing.T) {
	try(t, []trial{
		{name: "UTF-16", text: inUTF16(strings.ReplaceAll(header+goodRow, ",", "\t")), want: byName},
		{name: "old Mac", text: strings.ReplaceAll(header+goodRow, "\n", "\r"), want: byName},
		{name: "title and empty rows", text: "sep=;\nLog, March\n\nTIME;User;Host;\n;;;\n \n1709539200;avery;a.example;\n", want: byName},
		{name: "spaces and quotes", text: "\"time\", \"user\", \"host\"\n\"1709539200\", avery , \"a.example\" \n", want: byName},
		{name: "common names", text: "Query Name|Client IP|@timestamp\nA.example.|192.0.2.1:5353|1709539200000\n", want: byAddress},
		{name: "name before address", text: "ts,login,ip,url\n1709539200,avery,192.0.2.1,a.example\n1709539200,-,192.0.2.1,a.example\n",
			want: byAddress + "\n" + byName, warning: "1 of 2 users are addresses"},
		{name: "a database's null", text: "ts,login,ip,url\n1709539200,\\N,192.0.2.1,a.example\n1709539200,avery,\\N,\\N\n",
			want: byAddress, warning: "no host: 1"},
		{name: "no year, and outside the range", text: header + "Mar  4 08:00:00,avery,a.example\n", warning: "hint.TimeRange",
			options: Options{Span: hostlog.Span{From: changed}}},
		{name: "date and time apart", text: "date,time,user,host\n2024-03-04,08:00:00,avery,a.example\n", want: byName},
		{name: "named columns", text: "a,b,c,user\n1709539200,avery,a.example,x\n", want: byName,
			options: Options{Columns: hostlog.Columns{Time: "a", User: "B", Host: "c"}}},
		{name: "numbered columns", text: goodRow, want: byName, options: Options{Columns: hostlog.Columns{Time: "1", User: "2", Host: "3"}}},
		{name: "line break in quotes", text: "time,note,user,host\n1709539200,\"a,\n\"\"b\"\"\nc\",avery,a.example\nx\n",
			want: byName, warning: "at log:5"},
		{name: "line break in quotes, then a stray quote", want: byName + "\n" + byName,
			text: "time,note,size,user,host\n1709539200,\"a\nb\",5\",avery,a.example\n1709539200,\"c\",5,avery,a.example\n"},
		{name: "quote that never closes", text: header + "1709539200,\"avery,b.example\n" + goodRow,
			want: byName, warning: "not closed: 1, at log:2"},
		{name: "two stray quotes", text: header + "1709539200,avery,\"b\n" + goodRow + "1709539200,avery,\"\n" + goodRow,
			want: byName + "\n" + byName, warning: "not closed: 2, at log:2"},
		{name: "the proxy as host", want: byName + "\n" + byOther,
			text: "time,user,host,url\n1709539200,avery,proxy.example,http://a.example/\n1709539200,avery,proxy.example,b.example:443\n"},
		{name: "a host with paths and queries", want: byName + "\n" + byName,
			text: "time,user,host,url,query\n1709539200,avery,a.example,/1.html,v=1.0\n1709539200,avery,a.example,/2.html,v=2.0\n"},
		{name: "quote inside a value", text: "time,note,user,host\n1709539200,5\" disk,avery,a.example\n", want: byName},
		{name: "joined with another order", text: header + goodRow + "\ufeffhost,time,user\na.example,1709539200,avery\n",
			want: byName + "\n" + byName},
		{name: "unquoted separator", text: header + goodRow + "1709539200,avery, q,a.example\n", want: byName, warning: "more fields"},
		{name: "reverse lookups", text: header + goodRow + "1709539200,b,1.2.0.192.IN-ADDR.ARPA.\n", want: byName, warning: "reverse lookups"},
		{name: "header alone", text: header},
		{name: "no header", text: goodRow, refusal: "a table needs a header"},
		{name: "unknown user column", text: "time,employee,host\n" + goodRow, refusal: "{Role:user}"},
		{name: "wrong column",
			text: header + goodRow, options: Options{Columns: hostlog.Columns{Time: "at"}}, refusal: `no column is named "at"`},
		{name: "two hosts", text: "time,user,host,query\n1709539200,avery,a.example,b.example\n", refusal: "{Role:host}"},
		{name: "a firewall as host", want: byName + "\n" + byOther,
			text: "time,user,host,sni\n1709539200,avery,wall.example,a.example\n1709539200,avery,wall.example,b.example\n"},
		{name: "a host and its domain", text: "time,user,host,domain\n1709539200,avery,www.a.example,a.example\n",
			want: "2024-03-04 08:00:00 avery www.a.example"},
		{name: "a host and its address", text: "time,user,host,destination\n1709539200,avery,a.example,192.0.2.9\n", want: byName},
		{name: "missing values", text: header + goodRow + "1709539200,NA,a.example\n1709539200,avery,NULL\n1709539200,avery,#N/A\n",
			want: byName, warning: "no host: 2"},
		{name: "Windows-1252", text: header + "1709539200,Zo\xeb,b\xfccher.example\n", want: "2024-03-04 08:00:00 Zoë xn--bcher-kva.example"},
		{name: "UTF-16 without a mark", text: inUTF16(header + goodRow)[2:], refusal: "UTF-16 without a byte order mark"},
		{name: "rounded times", text: header + "1.70954E+09,avery,a.example\n00:53.1,avery,a.example\n",
			refusal: "2 of 2 lines cannot be read: times"},
		{name: "rounded users", text: header + "1709539200,1.23457E+15,a.example\n", refusal: "a spreadsheet has rounded"},
		{name: "cut off in the host", text: header + goodRow + "1709539200,avery,a.ex", want: byName, warning: "cut off or in another format: 1"},
		{name: "no last line end", text: header + goodRow + "1709539200,avery,b.example", want: byName + "\n" + byOther},
	})
}

func TestJSON(t *testing.T) {
	const good = `{"time":"2024-03-04T08:00:00Z","user":"avery","host":"a.example"}` + "\n"
	try(t, []trial{
		{name: "the resolver as host", want: byName + "\n" + byOther,
			text: `{"ts":1709539200,"user":"avery","host":"dns1","query":"a.example"}` +
				"\n" + `{"ts":1709539200,"user":"avery","host":"dns1","query":"b.example"}`},
		{name: "long numbers", text: `{"host":"a.example","user":9007199254740993,"time":1709539200999999999}`,
			want: "2024-03-04 08:00:00 9007199254740993 a.example"},
		{name: "missing and null", text: `{"time":1709539200,"user":null}` + "\n" + good, want: byName, warning: "no host: 1, at log:1"},
		{name: "Python's NaN", text: `{"time": 1709539200, "rtt":NaN, "user": NaN, "ip": "192.0.2.1", "host": "a.example"}`, want: byAddress},
		{name: "escapes", text: `{ "time" : 1709539200, "note":"\"host\":\\", "x":{"host":"b"}, ` +
			`"y":[1,"]"], "user":"\u0061very", "host":"http:\/\/a.example\/" }`,
			want: byName},
		{name: "nested", text: `{"@timestamp":1709539200,"source":{"ip":"192.0.2.1"},"dns":{"question":{"name":"a.example"}}}`,
			want: byAddress},
		{name: "deep", text: good + `{"time":1,"x":` + strings.Repeat("[", 500_000) + "}\n", want: byName, warning: "log:2"},
		{name: "cut off", text: good + `{"time":1709539200,"user":"avery","host":"a.exa`, want: byName, warning: "cut off"},
		{name: "array", text: "[\n" + good + "]\n", refusal: "one JSON document"},
		{name: "AdGuard's client id", text: `{"T":"2024-03-04T09:00:00+01:00","QH":"a.example","CID":"avery","IP":"192.0.2.1"}`, want: byName},
		{name: "Zeek's logs mixed",
			want: byAddress + "\n" + byAddress, text: `{"ts":1.7095392000005e9,"id.orig_h":"192.0.2.1","query":"a.example"}
{"ts":1709539200000,"id.orig_h":"192.0.2.1","username":"avery","host":"a.example:8080"}
{"ts":"2024-03-04T08:00:00.5Z","id.orig_h":"192.0.2.1"}`},
	})
}

func TestZeek(t *testing.T) {
	try(t, []trial{
		{name: "every #fields line counts",
			want: byAddress + "\n" + byAddress, text: "#fields\tts\tid.orig_h\tquery\n1709539200.5\t192.0.2.1\ta.example\n" +
				"#fields\tts\tid.orig_h\tservice\n1709539200.5\t192.0.2.1\tdns\n" +
				"#fields\thost\tusername\tid.orig_h\tts\na.example:80\tavery\t192.0.2.1\t1709539200\n"},
		{name: "other marks and escapes", want: "2024-03-04 08:00:00 192.0.2.1 xn--bcher-kva.example", warning: "no host: 1",
			text: "#separator \\x7c\n#unset_field|?\n#fields|ts|id.orig_h|query\n" +
				"1709539200|192.0.2.1|b\\xc3\\xbccher.example\n1709539200|192.0.2.1|?\n"},
		{name: "cut off", text: "#fields\tts\tid.orig_h\tquery\trcode\n1709539200\t192.0.2.1\ta.example\t0\n1709539200\t192.0.2.1\ta.ex",
			want: byAddress, warning: "log:3"},
	})
}

func TestProxies(t *testing.T) {
	squid := func(status, target, user string) string {
		return "1709539200.208     40 192.0.2.1 " + status + " 1396 GET " + target + " " + user + " HIER_DIRECT/192.0.2.200 text/html\n"
	}
	common := func(asked string) string {
		return `192.0.2.1 - - [04/Mar/2024:03:00:00 -0500] "` + asked + `" 200 700` + "\n"
	}
	privoxy := func(message string) string { return "2024-03-04 08:00:00.100 7f3a5c7fe6c0 " + message + "\n" }
	const byFile = "2024-03-04 08:00:00 log a.example"
	try(t, []trial{
		{name: "no scheme", text: squid("TCP_TUNNEL/200", "://a.example:443", "-"), want: byAddress},
		{name: "IPv6", text: strings.Replace(squid("TCP_HIT/200", "http://[2001:db8::1]:8080/", "-"), "192.0.2.1", "2001:db8::2", 1),
			want: "2024-03-04 08:00:00 2001:db8::2 2001:db8::1"},
		{name: "a call to log in", text: squid("TCP_DENIED/407", "a.example:443", "-") + squid("TCP_DENIED/403", "a.example:443", "avery"),
			want: byName, warning: "status 407"},
		{name: "a very long URL", want: byName + "\n" + byName,
			text: squid("TCP_MISS/200", "a.example", "avery") + squid("TCP_MISS/200", "http://a.example/"+strings.Repeat("x", 300_000), "avery")},
		{name: "a phrase for a request", text: common("Invalid request") + common("-") + common("NONE error:invalid-request HTTP/1.1") +
			common("GET http://a.example/ HTTP/1.1"), want: byAddress},
		{name: "a web server", text: common("GET /index.html HTTP/1.1"), refusal: "web server"},
		{name: "Privoxy's tags", text: privoxy("Info: Listening on port 8118") + privoxy("Header: scan: X: Request: b.example/") +
			privoxy("Request: https://a.example/") + privoxy("Crunch: Blocked: https://a.example/"), want: byFile,
			warning: "each file counts as one user"},
		{name: "Privoxy's two levels", text: strings.Repeat(privoxy("Request: a.example:443/"), 30) + common("CONNECT a.example:443 HTTP/1.1"),
			want: byAddress},
	})
}

var in2024 = Options{LastDay: time.Date(2024, 12, 31, 0, 0, 0, 0, time.UTC)}

func TestResolvers(t *testing.T) {
	try(t, []trial{
		{name: "dnsmasq's other lines", options: in2024,
			want: byAddress, text: `Mar  4 08:00:00 box dnsmasq-dhcp[6]: DHCPACK(eth0) 192.0.2.1 laptop
Mar  4 08:00:00 box cron[9]: session opened
Mar  4 08:00:00 box dnsmasq[6]: UDP 17 192.0.2.1/5353 query[AAAA] A.example from 192.0.2.1
Mar  4 08:00:00 box dnsmasq[6]: UDP 17 192.0.2.1/5353 gravity blocked a.example is 0.0.0.0
Mar  4 08:00:00 box dnsmasq[6]: dnssec-query[DS] b.example to 192.0.2.53
Mar  4 08:00:00 box dnsmasq[6]: query[NS] . from 192.0.2.1`},
		{name: "dnsmasq with full dates", text: "2024-03-04T09:00:00.123456+01:00 box dnsmasq[6]: query[A] a.example from 192.0.2.1",
			want: byAddress},
		{name: "each query counts, local ones too", options: in2024,
			want: byAddress + "\n" + byAddress + "\n2024-03-04 08:00:00 192.0.2.1 printer.local",
			text: each("Mar  4 08:00:00 dnsmasq[6]: query[A] a.example,Mar  4 08:00:00 dnsmasq[6]: query[AAAA] a.example,"+
				"Mar  4 08:00:00 dnsmasq[6]: query[A] printer.local", " from 192.0.2.1")},
		{name: "cut off in the client", options: in2024, want: byAddress, warning: "log:2",
			text: "Mar  4 08:00:00 dnsmasq[6]: query[A] a.example from 192.0.2.1\n" +
				"Mar  4 08:00:00 dnsmasq[6]: query[A] a.example from 192."},
		{name: "a privacy level", text: "Mar  4 08:00:00 dnsmasq[6]: query[A] hidden from 0.0.0.0", refusal: "privacy level"},
		{name: "BIND through syslog", options: in2024, want: byAddress,
			text: `Mar  4 08:00:00 box named[7]: client @0x7f 192.0.2.1#41000/key k (a.example): view v: query: a.example IN A + (192.0.2.53)
Mar  4 08:00:00 box named[7]: client @0x7f 192.0.2.1#41000 (b.example): query (cache) 'b.example/A/IN' denied`},
		{name: "old BIND with ISO dates", text: "2024-03-04T08:00:00.000 client 192.0.2.1#41000: query: a.example IN A +", want: byAddress},
		{name: "BIND with no times", text: "client 192.0.2.1#41000: query: a.example IN A +", refusal: "print-time"},
		{name: "Unbound's tags", options: in2024, want: byAddress, text: `Mar 04 08:00:00 unbound[7:a] query: 192.0.2.1 A.eXample. A IN
Mar 04 08:00:00 unbound[7:a] reply: 192.0.2.1 A.eXample. A IN NOERROR 0.02 0 61
Mar 04 08:00:00 unbound[7:a] info: validated DS example. DS IN
Mar 04 08:00:00 unbound[7:a] info: validating b.example. A IN`},
		{name: "Unbound through syslog", text: "2024-03-04T08:00:00.1+00:00 box unbound: [7:0] info: 192.0.2.1 a.example. A IN",
			want: byAddress},
	})
}
