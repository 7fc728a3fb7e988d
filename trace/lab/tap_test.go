package lab

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/telltale-privacy/telltale/trace/internal/tlscell"
)

// tlsRecord returns a TLS 1.3 record that carries so many bytes.
func tlsRecord(size int) []byte {
	length := size + tlscell.OverheadTLS13
	return append(binary.BigEndian.AppendUint16([]byte{23, 3, 3}, uint16(length)), make([]byte, length)...)
}

func TestTapDelaysButKeepsOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		taps := newTaps([nodes]string{}, latency{Delay: time.Second, Jitter: time.Second})
		src, near := io.Pipe()
		far, dst := io.Pipe()
		go taps.carry(src, dst, nil)
		start, sent := time.Now(), []byte("each letter is a burst of its own")
		for i := range sent {
			_, _ = near.Write(sent[i : i+1])
		}
		_ = near.Close()
		got, _ := io.ReadAll(far)
		if took := time.Since(start); !bytes.Equal(got, sent) || took <= time.Second || took > 2*time.Second {
			t.Errorf("got %q after %s", got, took)
		}
	})
}

func TestTapLeadsToRelaysOnly(t *testing.T) {
	relay, _ := hangingUp(t)
	other, _ := hangingUp(t)
	taps := newTaps([nodes]string{entryNode: relay}, latency{})
	for address, want := range map[string]string{relay: tunnelGranted, other: ""} {
		client, near := net.Pipe()
		go taps.connect(clientNode, near)
		_, _ = io.WriteString(client, "CONNECT "+address+" HTTP/1.0\r\n\r\n")
		if got, _ := io.ReadAll(client); string(got) != want {
			t.Errorf("asking for %s: got %q, want %q", address, got, want)
		}
	}
}

func TestRecorderCutsOutOneCircuit(t *testing.T) {
	const cell = tlscell.CellSize
	tests := []struct {
		name     string
		from, to node
		stray    int // bytes
		want     bool
	}{
		{"traffic off the path", clientNode, middleNode, cell, true},
		{"a stray cell at the entry", clientNode, entryNode, cell, false},
		{"a stray cell at the exit", exitNode, middleNode, cell, false},
		{"part of a cell", entryNode, clientNode, 100, false},
	}
	for _, tt := range tests {
		synctest.Test(t, func(t *testing.T) {
			var r recorder
			send := func(from, to node, size int) { // each link takes a second
				f := r.newFlow(from, to)
				f.sent(tlsRecord(size))
				time.Sleep(time.Second)
				f.arrived(tlsRecord(size))
			}
			exchange := func(with node) {
				for from := range with {
					send(from, from+1, cell)
				}
				for from := with; from > clientNode; from-- {
					send(from, from-1, cell)
				}
			}
			send(clientNode, entryNode, cell+300) // from before the visit
			exchange(entryNode)
			exchange(middleNode)
			exchange(exitNode)
			if !r.begin() {
				t.Fatal("the handshakes were not recognized")
			}
			exchange(exitNode) // the visit
			send(tt.from, tt.to, tt.stray)
			exchange(exitNode) // its end

			exit, entry, ok := r.end()
			if ok != tt.want {
				t.Errorf("with %s: the traces add up: %t", tt.name, ok)
			}
			got, want := fmt.Sprint(exit.Times, entry.Times), "[0s 0s 6s 6s] [0s 0s 2s 4s 6s 10s 12s 16s]"
			if ok && got != want {
				t.Errorf("got cells at %s, want %s", got, want)
			}
			if send(clientNode, entryNode, cell); r.begin() {
				t.Error("a stray cell passed for a handshake")
			}
		})
	}
}
