package logfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

// fuzzFormat reads each input as the given format or else by a pattern, and as whichever it looks like. Nothing may panic or hang,
// and where the chunks are cut must make no difference.
func fuzzFormat(f *testing.F, format string, seeds ...string) {
	for _, pattern := range seeds {
		paths, _ := filepath.Glob(filepath.Join(samples, pattern))
		if len(paths) == 0 {
			f.Fatalf("no sample matches %s", pattern)
		}
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err != nil {
				f.Fatal(err)
			}
			f.Add(content, uint8(20))
		}
	}
	path := filepath.Join(f.TempDir(), "log")
	f.Fuzz(func(t *testing.T, content []byte, size uint8) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		options := Options{Format: format, LastDay: changed}
		if format == "" {
			options.LinePattern = splunk
		}
		outcome := func(options Options, size int) string {
			defer func(size int) { chunkSize = size }(chunkSize)
			chunkSize = size
			requests, warnings, err := read(t.Context(), options, path)
			return fmt.Sprint(requests, warnings, err)
		}
		if whole, cut := outcome(options, 1<<16), outcome(options, 8+int(size)); whole != cut {
			t.Errorf("in one chunk:\n%s\nin many:\n%s", whole, cut)
		}
		outcome(Options{LastDay: changed}, 1<<16)
	})
}

func FuzzCSV(f *testing.F) {
	f.Add([]byte("x\ntime,note,user,host\n1709539200,\"a,\n\"\"b\nc\",d,e\nhost,user,time\ne,\"f,1709539200\ne,f,3/14/2024\n"), uint8(0))
	fuzzFormat(f, "csv", "*.csv", "clean/*.csv", "more/panel*")
}

func FuzzTSV(f *testing.F)       { fuzzFormat(f, "tsv", "clean/*.tsv") }
func FuzzJSONLines(f *testing.F) { fuzzFormat(f, "jsonl", "*.jsonl", "clean/*.json*", "more/*.jsonl") }
func FuzzAdGuard(f *testing.F)   { fuzzFormat(f, "adguard", "adguard*") }
func FuzzZeekJSON(f *testing.F)  { fuzzFormat(f, "zeek-json", "clean/zeek*.json") }
func FuzzZeek(f *testing.F)      { fuzzFormat(f, "zeek", "zeek*.log", "clean/zeek*.log") }
func FuzzSquid(f *testing.F)     { fuzzFormat(f, "squid", "squid*", "more/servers/squid-[nh]*") }
func FuzzCommon(f *testing.F)    { fuzzFormat(f, "common", "clean/*-com*.log") }
func FuzzPrivoxy(f *testing.F)   { fuzzFormat(f, "privoxy", "clean/privoxy*") }
func FuzzDnsmasq(f *testing.F) {
	fuzzFormat(f, "dnsmasq", "dnsmasq*", "clean/dnsmasq*", "more/syslog*")
}
func FuzzBIND(f *testing.F) { fuzzFormat(f, "bind", "bind*", "clean/bind*") }
func FuzzUnbound(f *testing.F) {
	fuzzFormat(f, "unbound", "unbound*", "clean/unbound*", "more/servers/unbound*")
}
func FuzzParquet(f *testing.F) {
	fuzzFormat(f, "parquet", "clean/*.parquet", "more/*.parquet", "fastparquet/*.parquet")
}
func FuzzDnstap(f *testing.F)      { fuzzFormat(f, "dnstap", "more/servers/*.dnstap") }
func FuzzCoreDNS(f *testing.F)     { fuzzFormat(f, "coredns", "more/coredns*", "more/servers/coredns*") }
func FuzzPowerDNS(f *testing.F)    { fuzzFormat(f, "powerdns", "more/servers/powerdns*") }
func FuzzSuricata(f *testing.F)    { fuzzFormat(f, "suricata", "more/suricata*") }
func FuzzWindowsDNS(f *testing.F)  { fuzzFormat(f, "windows-dns", "more/windows*") }
func FuzzUmbrella(f *testing.F)    { fuzzFormat(f, "umbrella", "more/umbrella*") }
func FuzzBlocky(f *testing.F)      { fuzzFormat(f, "blocky", "more/blocky*") }
func FuzzLinePattern(f *testing.F) { fuzzFormat(f, "", "more/servers/squid-splunk.log") }
func FuzzPihole(f *testing.F)      { fuzzFormat(f, "pihole", "clean/*.db") }

// FuzzLine shows one line to every format. It touches no file, and so tries far more inputs than the others.
func FuzzLine(f *testing.F) {
	for _, pattern := range []string{"more/*.log", "more/*.csv", "more/*.json", "more/servers/*.log"} {
		paths, _ := filepath.Glob(filepath.Join(samples, pattern))
		for _, path := range paths {
			content, _ := os.ReadFile(path)
			lines := strings.Split(strings.TrimSpace(string(content)), "\n")
			f.Add(lines[len(lines)/2])
			f.Add(lines[len(lines)-1])
		}
	}
	f.Fuzz(func(t *testing.T, line string) {
		head := &format.Head{Text: line, Lines: []string{format.TrimLine(line)}}
		for _, each := range formats {
			if score, _ := each.Match(head, &format.Options{Extras: []string{"type"}}); score < 0 {
				t.Errorf("%s scores %d", each.Name, score)
			}
		}
	})
}
