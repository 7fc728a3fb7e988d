package torctl

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// describe lists the messages of a stream as "status:text", with a mark on those that were cut.
func describe(r *reader) (messages []string) {
	for {
		m, err := r.next()
		switch {
		case m.cut:
			messages = append(messages, fmt.Sprintf("%d cut", m.status))
		case err == nil:
			messages = append(messages, fmt.Sprintf("%d:%s", m.status, m.text))
		}
		if err != nil {
			return messages
		}
	}
}

func TestReader(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	tests := []struct {
		name, stream string
		want         []string
	}{
		{"one line", "250 OK\r\n", []string{"250:OK"}},
		{"several lines", "250-a=1\r\n250 OK\r\n650 BW 1 2\r\n", []string{"250:a=1\nOK", "650:BW 1 2"}},
		{"data", "250+k=\r\n250 no\r\n..dot\r\n.\r\n250 OK\r\n", []string{"250:k=\n250 no\n.dot\nOK"}},
		{"bare newlines and empty lines", "\n650 A\n\r\n650 B\n", []string{"650:A", "650:B"}},
		{"long event", "650 " + long + "\r\n", []string{"650:" + long}},
		{"line past the limit", "650 " + strings.Repeat(long, 11) + "\r\n650 B\r\n", []string{"650 cut", "650:B"}},
		{"lines past the limit", strings.Repeat("250-"+long+"\r\n", 6) + "250 OK\r\n650 B\r\n", []string{"250 cut", "650:B"}},
		{"junk", "hello\r\n-12 x\r\n650 B\r\n", []string{"0:", "0:", "650:B"}},
		{"end inside a line", "650 A\r\n650 GWF {", []string{"650:A", "0 cut"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := describe(newReader(strings.NewReader(tt.stream))); !slices.Equal(got, tt.want) {
				t.Errorf("got %.60q, want %.60q", got, tt.want)
			}
		})
	}
}

func FuzzReader(f *testing.F) {
	f.Add([]byte("250-PROTOCOLINFO 1\r\n250-AUTH METHODS=COOKIE COOKIEFILE=\"/a\\303\"\r\n250 OK\r\n"))
	f.Add([]byte("650+NS\r\n..\r\n.\r\n650 OK\r\n650 GWF {}\n65"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		whole := describe(newReader(bytes.NewReader(stream)))
		trickled := describe(newReader(iotest.OneByteReader(bytes.NewReader(stream))))
		if !slices.Equal(whole, trickled) {
			t.Errorf("read at once: %q; a byte at a time: %q", whole, trickled)
		}
		parseProtocolInfo(strings.Split(string(stream), "\r\n250-"))
		parseEvent(stream)
	})
}

func BenchmarkReader(b *testing.B) {
	stream := bytes.Repeat([]byte("650 GWF "+strings.Repeat("x", 100_000)+"\r\n"), 200)
	b.SetBytes(int64(len(stream)))
	for b.Loop() {
		r := newReader(bytes.NewReader(stream))
		for err := error(nil); err == nil; {
			_, err = r.next()
		}
	}
}
