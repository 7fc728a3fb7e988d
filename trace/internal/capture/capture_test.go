package capture

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	mathrand "math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/capturegen"
	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/tlscell"
)

const (
	// The client has a public address and the guard a private one, against the usual guess.
	client, guard = "198.51.100.7:443", "10.0.0.2:50123"
	out, in       = trace.Outgoing, trace.Incoming
)

var (
	raw   = capturegen.RawIP
	visit = trace.Trace{Directions: []int8{out, in, in, out, in, in}, Times: []time.Duration{5, 7e6, 7e6, 9e8, 2e9, 5e9 + 1}}
)

func packets() []capturegen.Packet { return capturegen.Open(client, guard).SendTrace(visit).Packets }

func read(t rapid.TB, data []byte) Visit {
	t.Helper()
	v, err := Read(data, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func wantCells(t rapid.TB, got Visit, want trace.Trace) {
	t.Helper()
	if !slices.Equal(got.Trace.Directions, want.Directions) || !slices.Equal(got.Trace.Times, want.Times) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestFilesAndLinkTypes(t *testing.T) {
	pad := func(n int) string { return strings.Repeat("\x00", n) }
	for name, f := range map[string]capturegen.File{
		"ethernet":  {Link: 1, Header: pad(12) + "\x08\x00"},
		"two vlans": {Link: 1, Header: pad(12) + "\x88\xa8\x00\x01\x81\x00\x00\x02\x86\xdd"},
		"cooked":    {Link: 113, Header: pad(14) + "\x08\x00"},
		"cooked v2": {Link: 276, Header: "\x08\x00" + pad(18)},
		"loopback":  {Link: 0, Header: "\x02" + pad(3)},
		"raw":       {Link: 101},
	} {
		t.Run(name, func(t *testing.T) {
			f.Snaplen = raw.Snaplen
			for _, f.Order = range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
				wantCells(t, read(t, f.Pcap(packets())), visit)
				wantCells(t, read(t, f.Pcapng(capturegen.Open("[2001:db8::1]:1", "[2001:db8::2]:2").SendTrace(visit).Packets)), visit)
			}
		})
	}
}

// Retransmissions, also cut differently, and the copies that "tcpdump -i any" records change nothing.
func TestEachByteCountsOnce(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c := capturegen.Open(client, guard)
		var stream []byte
		for i, length := range rapid.SliceOfN(rapid.IntRange(531, 16401), 1, 8).Draw(t, "records") {
			stream = append(stream, capturegen.Record(length)...)
			c.Send(time.Duration(i), in, capturegen.Record(length))
		}
		c.SendTrace(trace.Trace{Directions: slices.Repeat([]int8{out}, 8), Times: make([]time.Duration, 8)}) // or it would not be Tor
		want := read(t, raw.Pcap(c.Packets))
		for range rapid.IntRange(1, 6).Draw(t, "retransmissions") {
			again, from := c.Packets[2], rapid.IntRange(0, len(stream)-1).Draw(t, "from")
			again.At, again.Sequence = time.Hour, again.Sequence+uint32(from)
			again.Payload = stream[from:min(len(stream), from+rapid.IntRange(1, 60000).Draw(t, "size"))]
			c.Packets = append(c.Packets, again)
		}
		var doubled []capturegen.Packet
		for _, p := range c.Packets {
			doubled = append(doubled, p, p)
		}
		wantCells(t, read(t, raw.Pcap(doubled)), want.Trace)

		shuffled := slices.Concat(c.Packets[:2], rapid.Permutation(c.Packets[2:]).Draw(t, "order"))
		if got := read(t, raw.Pcap(shuffled)); len(got.Trace.Directions) != len(want.Trace.Directions) || got.Gaps > 0 {
			t.Fatalf("out of order: got %+v, want %+v", got, want)
		}
	})
}

func TestLossIsEstimatedAndReported(t *testing.T) {
	if got := read(t, raw.Pcap(slices.Delete(packets(), 4, 5))); got.Gaps != 1 || len(got.Trace.Directions) != 6 {
		t.Errorf("a lost packet: got %+v", got)
	}
	whole := raw.Pcap(packets())
	if got := read(t, whole[:len(whole)-9]); !got.CutOff || len(got.Trace.Directions) != 5 {
		t.Errorf("a cut file: got %+v", got)
	}
}

// Tor writes several cells at once, and TLS splits them into records that TCP splits again.
func TestHeadersAloneGiveTheCells(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c, overhead := capturegen.Open(client, guard), rapid.SampledFrom([]int{17, 24}).Draw(t, "overhead")
		c.Send(0, out, handshake(clientHello, 512))
		c.Send(0, in, handshake(serverHello, 1190))
		want := map[int8]int{}
		for i, cells := range append([]int{1, 1, 1, 1}, rapid.SliceOfN(rapid.IntRange(1, 60), 0, 8).Draw(t, "writes")...) {
			var data []byte
			for part := range slices.Chunk(make([]byte, cells*tlscell.CellSize), 4048) {
				data = append(data, capturegen.Record(len(part)+overhead)...)
			}
			direction := []int8{out, in}[i%2]
			c.Send(time.Duration(i), direction, data)
			want[direction] += cells
		}
		short := raw
		short.Snaplen = rapid.SampledFrom([]int{40, 42, 54, 68, 96}).Draw(t, "snaplen")
		got := map[int8]int{}
		for _, direction := range read(t, short.Pcap(c.Packets)).Trace.Directions {
			got[direction]++
		}
		if !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

// handshake returns a record that begins with the given message, and names no cipher suite.
func handshake(message byte, length int) []byte {
	record := slices.Concat(capturegen.Record(length)[:5], slices.Repeat([]byte{0x20}, length))
	record[0], record[5] = handshakeRecord, message
	return record
}

// https returns a connection with records of any length.
func https(client, server string, records int, rng *mathrand.Rand) []capturegen.Packet {
	c := capturegen.Open(client, server)
	for i := range records {
		c.Send(time.Duration(i), []int8{out, in, in}[i%3], capturegen.Record(20+rng.IntN(1400)))
	}
	return c.Packets
}

func TestAVisitIsAllTorConnectionsOfOneClient(t *testing.T) {
	long := trace.Trace{Directions: slices.Repeat([]int8{out, in, in}, 4), Times: make([]time.Duration, 12)}
	var all []capturegen.Packet
	guards := []*capturegen.Connection{
		capturegen.Open(client, guard), capturegen.Open("198.51.100.7:5", "10.0.0.3:443"), capturegen.Open("[2001:db8::1]:1", "[2001:db8::2]:2"),
	}
	for i, direction := range long.Directions {
		long.Times[i] = time.Duration(i)
		guards[max(i%4-1, 0)].Send(long.Times[i], direction, capturegen.Record(531))
	}
	for _, c := range guards {
		all = append(all, c.Packets...)
	}
	slices.SortStableFunc(all, func(a, b capturegen.Packet) int { return int(a.At - b.At) })
	neighbor := capturegen.Open("198.51.100.8:5", guard).SendTrace(visit)
	got := read(t, raw.Pcap(slices.Concat(neighbor.Packets, https(client, "10.0.0.4:443", 300, mathrand.New(mathrand.NewPCG(1, 1))), all)))
	if wantCells(t, got, long); got.OtherClients != 1 || got.NotTor != 1 || got.Trace.Sizes != nil {
		t.Errorf("got %+v", got)
	}
}

func TestFindingTheClientWithoutAHandshake(t *testing.T) {
	for _, c := range []struct {
		client, guard, named string
		found                bool
	}{
		{"172.19.0.3:1", "198.51.100.1:2", "", true},
		{"100.64.1.1:1", "198.51.100.1:2", "", true},
		{"[fd00::1]:1", "[2001:db8::2]:2", "", true},
		{"10.0.0.1:1", "10.0.0.2:2", "", false},
		{"192.0.2.1:1", "198.51.100.1:2", "", false},
		{"192.0.2.1:1", "198.51.100.1:2", "203.0.113.0/24", false},
		{"192.0.2.1:1", "198.51.100.1:2", "203.0.113.1/32 192.0.2.0/24", true},
		{client, guard, "198.51.100.7/32", true},
	} {
		var o Options
		for prefix := range strings.FieldsSeq(c.named) {
			o.Clients = append(o.Clients, netip.MustParsePrefix(prefix))
		}
		got, err := Read(raw.Pcap(capturegen.Open(c.client, c.guard).SendTrace(visit).Packets[2:]), o)
		if errors.Is(err, ErrNoClient) == c.found || c.found && !slices.Equal(got.Trace.Directions, visit.Directions) {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

func TestOtherTrafficIsReadAsPackets(t *testing.T) {
	want := visit
	want.Sizes = []int32{1250, 1400, 90, 64, 1400, 1400}
	rng := mathrand.NewChaCha8([32]byte{})
	tcp := func(payload func(size int) []byte) []capturegen.Packet {
		c := capturegen.Open(client, guard)
		for i, size := range want.Sizes {
			c.Send(want.Times[i], want.Directions[i], payload(int(size)))
		}
		return append(c.Packets, c.Packets[3]) // and a retransmission
	}
	quic := capturegen.Datagrams("192.0.2.1:5", "198.51.100.1:443", want)
	copy(quic[0].Payload, "\xc3\x00\x00\x00\x01")
	vpn := capturegen.Datagrams("10.0.0.1:5", "198.51.100.1:51820", want)
	for name, packets := range map[string][]capturegen.Packet{
		"https": tcp(func(size int) []byte { return capturegen.Record(size - 5) }),
		"obfs4": tcp(func(size int) []byte {
			noise := make([]byte, size)
			_, _ = rng.Read(noise)
			return noise
		}),
		"quic": quic,
		"vpn":  slices.Concat(vpn[:2], vpn[1:], capturegen.Datagrams("10.0.0.1:5353", "224.0.0.251:5353", want.Cut(5))),
	} {
		t.Run(name, func(t *testing.T) {
			cooked := capturegen.File{Link: 113, Header: strings.Repeat("\x00", 14) + "\x08\x00", Order: raw.Order}
			for _, cooked.Snaplen = range []int{raw.Snaplen, 60} {
				got := read(t, cooked.Pcap(packets))
				if wantCells(t, got, want); !slices.Equal(got.Trace.Sizes, want.Sizes) {
					t.Errorf("got the sizes %v", got.Trace.Sizes)
				}
			}
		})
	}
}

func TestHTTPSIsNotTakenForTorByChance(t *testing.T) {
	rng, short := mathrand.New(mathrand.NewPCG(1, 2)), raw
	short.Snaplen = 40
	for range 100 {
		var all []capturegen.Packet
		for port := range 20 {
			all = append(all, https(client, fmt.Sprint("10.0.0.4:", port), 1+rng.IntN(20), rng)...)
		}
		if read(t, raw.Pcap(all)).Trace.Sizes == nil || read(t, short.Pcap(all)).Trace.Sizes == nil {
			t.Fatal("got cells")
		}
	}
}

// A tap records what one end of a real TLS connection writes.
type tap struct {
	net.Conn
	direction int8
	mu        *sync.Mutex
	to        *capturegen.Connection
}

func (t tap) Write(p []byte) (int, error) {
	t.mu.Lock()
	t.to.Send(0, t.direction, slices.Clone(p))
	t.mu.Unlock()
	return t.Conn.Write(p)
}

func TestRealTLS(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	for name, config := range map[string]*tls.Config{
		"1.3":        {},
		"1.2 GCM":    {MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384}},
		"1.2 ChaCha": {MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256}},
	} {
		config.Certificates = []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}
		config.InsecureSkipVerify, config.SessionTicketsDisabled = true, true
		const cells = 1000 // enough that an overhead off by one byte changes the count
		c, mu := capturegen.Open(client, guard), new(sync.Mutex)
		near, far := net.Pipe()
		go func() {
			server := tls.Server(tap{far, in, mu, c}, config)
			for range cells {
				_, _ = server.Write(make([]byte, tlscell.CellSize)) // the reader notices a failure
			}
			far.Close()
		}()
		if _, err := io.ReadFull(tls.Client(tap{near, out, mu, c}, config), make([]byte, cells*tlscell.CellSize)); err != nil {
			t.Fatal(err)
		}
		got := read(t, raw.Pcap(c.Packets[2:])).Trace.Directions // the hello alone tells the client
		if !slices.Equal(got, slices.Repeat([]int8{in}, cells)) {
			t.Errorf("TLS %s: got %d cells, want %d incoming ones", name, len(got), cells)
		}
	}
}

func FuzzRead(f *testing.F) {
	short := raw
	short.Snaplen = 64
	f.Add(short.Pcap(packets()))
	f.Add(short.Pcapng(packets()))
	f.Add(raw.Pcap(packets()[:4]))
	sized := visit
	sized.Sizes = []int32{148, 92, 7, 6, 5, 4}
	f.Add(raw.Pcap(capturegen.Datagrams(client, guard, sized)))
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Read(data, Options{})
		if err == nil && (len(v.Trace.Times) != len(v.Trace.Directions) || slices.Min(append(v.Trace.Times, 0)) < 0) {
			t.Fatalf("got %+v", v)
		}
	})
}
