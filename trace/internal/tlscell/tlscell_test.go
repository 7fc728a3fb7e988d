package tlscell

import (
	"errors"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
)

func record(kind byte, length int) []byte {
	return append([]byte{kind, 3, 3, byte(length >> 8), byte(length)}, make([]byte, length)...)
}

func TestCellsDoNotDependOnHowTheStreamIsCut(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c := Counter{Overhead: rapid.SampledFrom([]int{OverheadTLS12, OverheadTLS13}).Draw(t, "overhead")}
		want := rapid.IntRange(0, 100).Draw(t, "cells")
		stream := record(22, 600)
		for left := want * CellSize; left > 0; {
			n := min(left, rapid.IntRange(100, 1<<14).Draw(t, "record"))
			stream, left = append(stream, record(23, n+c.Overhead)...), left-n
		}
		got := 0
		for len(stream) > 0 {
			n := min(len(stream), rapid.IntRange(1, 3000).Draw(t, "segment"))
			cells, err := c.Feed(stream[:n])
			if err != nil {
				t.Fatal(err)
			}
			got, stream = got+cells, stream[n:]
		}
		if got != want || c.Carry() != 0 {
			t.Fatalf("got %d cells and %d bytes, want %d cells", got, c.Carry(), want)
		}
	})
}

func TestAlignForgetsTheHandshake(t *testing.T) {
	var c Counter
	if _, err := c.Feed(record(23, 400)); err != nil {
		t.Fatal(err)
	}
	c.Align()
	if cells, _ := c.Feed(record(23, 4065)); cells != 7 || c.Carry() != 450 {
		t.Errorf("got %d cells and %d bytes, want 7 and 450", cells, c.Carry())
	}
}

func TestSkipStopsAtTheNextHeader(t *testing.T) {
	var s Splitter
	length := 0
	done := func(n int) { length = n }
	if err := s.Feed(record(23, 531)[:31], done); err != nil {
		t.Fatal(err)
	}
	if n := s.Skip(600, done); n != 505 || length != 531 {
		t.Errorf("skipped %d bytes of a record of %d, want 505 of 531", n, length)
	}
}

func TestOtherProtocolsAreRefused(t *testing.T) {
	var c Counter
	if _, err := c.Feed([]byte("GET / HTTP/1.1\r\n")); !errors.Is(err, errNotTLS) {
		t.Errorf("got %v", err)
	}
}

func FuzzFeed(f *testing.F) {
	f.Add(record(23, 531), 3)
	f.Fuzz(func(t *testing.T, stream []byte, cut int) {
		var whole, split Counter
		cut = min(max(cut, 0), len(stream))
		want, _ := whole.Feed(stream)
		first, _ := split.Feed(stream[:cut])
		second, _ := split.Feed(stream[cut:])
		if first+second != want || want > len(stream)/CellSize {
			t.Fatalf("%d bytes gave %d cells whole and %d+%d split", len(stream), want, first, second)
		}
	})
}
