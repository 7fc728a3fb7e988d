package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// gwfFormat is a log of a relay's "650 GWF" control events, a line for each circuit.
type gwfFormat struct{}

const maxEventLine = 16 << 20 // bytes; real lines reach 100 kB

const directoryFetch record.Problem = "directory fetches, which are no visits, were left out"

func (gwfFormat) name() string { return "gwf" }

func (gwfFormat) recognize(_ string, head []byte) bool {
	has := func(text string) bool { return bytes.Contains(head, []byte(text)) }
	return has("{") && (has(gwf.Prefix) || has(`"cells"`) && has(`"domain"`))
}

func (gwfFormat) read(r *reading) error {
	r.file.Kind, r.file.Logged = record.Events, true
	for line := 1; ; {
		block, err := take(r.in, blockSize)
		if err != nil || block.Len() == 0 {
			return err
		}
		first := line
		line += bytes.Count(block.Bytes(), []byte("\n"))
		for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); { // finish the last line
			var more []byte
			more, err = r.in.ReadSlice('\n')
			if block.Write(more); block.Len() > blockSize+maxEventLine {
				return fmt.Errorf("line %d is above the limit of %d MiB; check the file", line, maxEventLine>>20)
			}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		line++
		r.parseLater(block, func(b *batch, data []byte) error {
			parseEvents(b, data, first)
			return nil
		})
	}
}

func parseEvents(b *batch, data []byte, number int) {
	parser := gwf.Parser{Key: b.reader.Key}
	number--
	for line := range bytes.Lines(withLineFeeds(data)) {
		number++
		line = bytes.TrimSpace(line)
		_, body, isEvent := bytes.Cut(line, []byte(gwf.Prefix)) // a logger may put a time before it
		if !isEvent {
			if body = line; len(line) == 0 || isOtherReply(line) {
				continue
			}
		}
		t, err := parser.Parse(body)
		switch {
		case err == nil, errors.Is(err, gwf.ErrEmpty):
			b.keep(record.Record{Trace: t})
		case errors.Is(err, gwf.ErrDirectory):
			b.note(directoryFetch, number)
		case errors.Is(err, gwf.ErrNoLabel): // no gap: Tor builds circuits that it never uses, and another relay sees others
			b.note(record.UnlabeledTrace, number)
		default:
			b.note(record.UnreadableLine, number)
			continue
		}
		b.notes.Lines++
	}
}

// isOtherReply reports whether a line is one that a control connection carries beside the events.
func isOtherReply(line []byte) bool {
	return bytes.HasPrefix(line, []byte("250")) || bytes.HasPrefix(line, []byte("650 ")) && !bytes.HasPrefix([]byte(gwf.Prefix), line)
}
