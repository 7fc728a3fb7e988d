package tracefile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/gwf"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
)

// gwfFormat is a log of a relay's "650 GWF" control events, a line for each circuit.
type gwfFormat struct{}

const maxEventLine = 16 << 20 // bytes; real lines reach 100 kB

const directoryFetch problem = "directory fetches, which are no visits, were left out"

func (gwfFormat) name() string { return "gwf" }

func (gwfFormat) recognize(_ string, head []byte) bool {
	has := func(text string) bool { return bytes.Contains(head, []byte(text)) }
	return has("{") && (has(gwf.Prefix) || has(`"cells"`) && has(`"domain"`))
}

func (gwfFormat) read(r *reading) error {
	r.file.logged = true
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
			b.keep(t, 0)
		case errors.Is(err, gwf.ErrDirectory):
			b.note(directoryFetch, number)
		case errors.Is(err, gwf.ErrNoLabel): // no gap: Tor builds circuits that it never uses, and another relay sees others
			b.note(unlabeledTrace, number)
		default:
			b.note(unreadableLine, number)
			continue
		}
		b.notes.lines++
	}
}

// isOtherReply reports whether a line is one that a control connection carries beside the events.
func isOtherReply(line []byte) bool {
	return bytes.HasPrefix(line, []byte("250")) || bytes.HasPrefix(line, []byte("650 ")) && !bytes.HasPrefix([]byte(gwf.Prefix), line)
}

// oldestLogFirst puts the parts of a rotated log in the order of time, which their names turn around.
// It leaves any other files as they are, such as the logs of simulations that all start on one day.
func oldestLogFirst(files []*file) []*file {
	type span struct {
		*file
		middle, last time.Time
	}
	var logs []span
	for _, f := range files {
		if len(f.records) == 0 {
			continue
		}
		// Events come as circuits close, so one may have begun long before its neighbors.
		s := span{f, f.records[len(f.records)/2].Collected, f.records[len(f.records)-1].Collected}
		if !f.logged || s.middle.IsZero() {
			return files
		}
		logs = append(logs, s)
	}
	slices.SortStableFunc(logs, func(a, b span) int { return a.middle.Compare(b.middle) })
	ordered := make([]*file, len(logs))
	for i, s := range logs {
		if ordered[i] = s.file; i > 0 && !logs[i-1].last.Before(s.middle) {
			return files
		}
	}
	return ordered
}

// disguiseOwn gives the user's own traces the labels of other people's circuits, if a log has any of those.
// It does so for every site: the names that were left would show which sites nobody else had visited.
func (c *collection) disguiseOwn() {
	if !slices.ContainsFunc(c.records, func(r *record) bool { return r.Private && r.file.format == gwfFormat{} }) {
		return
	}
	for _, r := range c.records {
		if !r.Private && r.Site != "" {
			r.Site = pseudonym.Key(c.Key).Once(r.Site)
		}
	}
}
