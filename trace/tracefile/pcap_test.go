package tracefile

import (
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/capturegen"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/trace"
)

func TestCapturesOfOneDatasetAreReadAlike(t *testing.T) {
	visit := trace.Trace{Directions: []int8{1, -1}, Times: []time.Duration{0, 1e9}, Sizes: []int32{100, 900}}
	tor := string(capturegen.RawIP.Pcap(capturegen.Open("192.0.2.1:5", "198.51.100.1:9001").SendTrace(visit).Packets))
	vpn := string(capturegen.RawIP.Pcap(capturegen.Datagrams("10.0.0.1:5", "198.51.100.1:51820", visit)))
	local := string(capturegen.RawIP.Pcap(capturegen.Datagrams("10.0.0.1:5", "10.0.0.2:53", visit)))
	_, err := read(Options{}, files{"0-0": vpn, "0-1": local}.save(t))
	wantHint(t, err, hint.ClientAddress{})
	for _, c := range []struct {
		f              files
		cells, warning string
	}{
		{files{"0-0": vpn}, "+0:100 -1:900", "read as packets with sizes"},
		{files{"0-0": tor, "0-1": vpn}, "+0:536 -1:536", "since the traffic is not Tor's: 2"},
		{files{"0-0": local, "0-1": tor, "0-2": tor, "0-3": tor}, "+0 -1", "no Tor cells were left out"},
	} {
		d := must(read(Options{}, c.f.save(t)))
		if wantWarning(t, d.Warnings, c.warning); cellsOf(d.Traces[0]) != c.cells {
			t.Errorf("got %s, want %s", cellsOf(d.Traces[0]), c.cells)
		}
	}
}
