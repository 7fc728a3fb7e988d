package capture

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"io"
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

	"github.com/telltale-privacy/telltale/internal/capture/capturetest"
	"github.com/telltale-privacy/telltale/internal/tlscell"
	"github.com/telltale-privacy/telltale/trace"
)

const (
	// The client has a public address and the guard a private one, against the usual guess.
	client, guard = "198.51.100.7:443", "10.0.0.2:50123"
	out, in       = trace.Outgoing, trace.Incoming
)

var (
	raw   = capturetest.RawIP
	visit = trace.Trace{Directions: []int8{out, in, in, out, in, in}, Times: []time.Duration{5, 7e6, 7e6, 9e8, 2e9, 5e9 + 1}}
)

func packets() []capturetest.Packet { return capturetest.Open(client, guard).SendTrace(visit).Packets }

func read(t rapid.TB, data []byte) Visit {
	t.Helper()
	v, err := Read(data, netip.Addr{})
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
	for name, f := range map[string]capturetest.File{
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
				wantCells(t, read(t, f.Pcapng(capturetest.Open("[2001:db8::1]:1", "[2001:db8::2]:2").SendTrace(visit).Packets)), visit)
			}
		})
	}
}

// Retransmissions, also cut differently, and the copies that "tcpdump -i any" records change nothing.
func TestEachByteCountsOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := capturetest.Open(client, guard)
		var stream []byte
		for i, length := range rapid.SliceOfN(rapid.IntRange(531, 16401), 1, 8).Draw(t, "records") {
			stream = append(stream, capturetest.Record(length)...)
			c.Send(time.Duration(i), in, capturetest.Record(length))
		}
		want := read(t, raw.Pcap(c.Packets))
		for range rapid.IntRange(1, 6).Draw(t, "retransmissions") {
			again, from := c.Packets[2], rapid.IntRange(0, len(stream)-1).Draw(t, "from")
			again.At, again.Sequence = time.Hour, again.Sequence+uint32(from)
			again.Payload = stream[from:min(len(stream), from+rapid.IntRange(1, 60000).Draw(t, "size"))]
			c.Packets = append(c.Packets, again)
		}
		var doubled []capturetest.Packet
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
	short := raw
	short.Snaplen = 96
	got := read(t, short.Pcap(packets()))
	if wantCells(t, got, visit); got.Truncated != 6 {
		t.Errorf("headers only: got %+v", got)
	}
	whole := raw.Pcap(packets())
	if got := read(t, whole[:len(whole)-9]); !got.CutOff || len(got.Trace.Directions) != 5 {
		t.Errorf("a cut file: got %+v", got)
	}
}

func TestBusiestConnectionIsTheVisit(t *testing.T) {
	other := capturetest.Open(client, "10.0.0.3:443").SendTrace(visit.Cut(time.Second))
	plain := capturetest.Open(client, "10.0.0.4:80")
	plain.Send(0, in, []byte(strings.Repeat("HTTP", 5000)))
	got := read(t, raw.Pcap(slices.Concat(other.Packets, plain.Packets, packets())))
	if wantCells(t, got, visit); got.OtherConnections != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestWithoutHandshakesTheClientMustBeNamed(t *testing.T) {
	data := raw.Pcap(packets()[2:])
	if _, err := Read(data, netip.Addr{}); !errors.Is(err, ErrNoClient) {
		t.Errorf("got %v", err)
	}
	got, _ := Read(data, netip.MustParseAddrPort(client).Addr())
	wantCells(t, got, visit)
}

func TestPluggableTransportIsRefused(t *testing.T) {
	noise := make([]byte, 1<<16)
	_, _ = mathrand.NewChaCha8([32]byte{}).Read(noise)
	copy(noise[9000:], capturetest.Record(531)[:5]) // as chance has it now and then
	c := capturetest.Open(client, guard)
	c.Send(0, in, noise)
	if _, err := Read(raw.Pcap(c.Packets), netip.Addr{}); !errors.Is(err, ErrNoTLS) {
		t.Errorf("got %v", err)
	}
}

// A tap records what one end of a real TLS connection writes.
type tap struct {
	net.Conn
	direction int8
	mu        *sync.Mutex
	to        *capturetest.Connection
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
		c, mu := capturetest.Open(client, guard), new(sync.Mutex)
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
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Read(data, netip.Addr{})
		if err == nil && (len(v.Trace.Times) != len(v.Trace.Directions) || slices.Min(append(v.Trace.Times, 0)) < 0) {
			t.Fatalf("got %+v", v)
		}
	})
}
