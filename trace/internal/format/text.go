package format

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/trace/internal/column"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

const (
	maxHeadingLines = 10
	maxTextLine     = 64 << 10 // bytes
)

const headingLine record.Problem = "heading lines were passed over"

// A cell is what one line of a text trace says.
type cell struct {
	at        time.Duration
	direction int8 // 0 for a readable line that is no cell
	padding   bool
	size      int32 // 0 or 1 if the line gives none
}

// A lineParser reads one line, without its line feed.
type lineParser func(line []byte) (c cell, ok bool)

// A quickParser reads the first line of data if that is a cell in the usual spelling, and returns its length with
// the line feed, or else 0. It spares the search for the end of the line.
type quickParser func(data []byte) (c cell, length int)

// A text is the outcome of parsing a file that has a line for each cell.
type text struct {
	record.Record
	notes record.Notes
}

func lineTooLong(number int) error {
	return fmt.Errorf("line %d is above the limit of %d KiB; check the file", number, maxTextLine>>10)
}

// checkText refuses a text whose beginning is already past a limit.
func checkText(data []byte) error {
	lines := bytes.Count(data, []byte("\n")) + 1
	if lines > maxCells {
		return errTooManyCells
	}
	if len(data) > maxTextLine && !bytes.ContainsAny(data[len(data)-maxTextLine-1:], "\r\n") {
		return lineTooLong(lines)
	}
	return nil
}

// stride is how many cells are written at a time, also past the end of a burst: most take one turn, which processors foresee.
const stride = 8

// parseText returns a trace that lies in the batch's scratch. Quick may be nil.
func (b *batch) parseText(data []byte, quick quickParser, parse lineParser) (t text, err error) {
	data = withLineFeeds(data)
	lines := bytes.Count(data, []byte("\n")) + 1
	if lines > maxCells {
		return t, errTooManyCells
	}
	directions, times := b.room(lines + stride)
	n := 0 // cells so far
	for number := 1; len(data) > 0; {
		c, length := cell{}, 0
		if quick != nil {
			c, length = quick(data)
		}
		if length == 0 {
			if c, length, err = t.parseLine(b.file.Path, data, number, parse); err != nil {
				return t, err
			}
		}
		if c.direction == 0 {
			data, number = data[length:], number+1
			continue
		}
		burst := 1 + repeats(data, length)
		for i := n; i < n+burst; i += stride {
			d, at := (*[stride]int8)(directions[i:]), (*[stride]time.Duration)(times[i:])
			for k := range stride {
				d[k], at[k] = c.direction, c.at
			}
		}
		if c.size > 1 {
			t.setSizes(n, n+burst, lines, c.size)
		}
		if c.padding {
			t.markPadding(n, n+burst, lines)
		}
		data, n, number, t.notes.Lines = data[burst*length:], n+burst, number+burst, t.notes.Lines+burst
	}
	if t.Directions, t.Times = directions[:n], times[:n]; t.Padding != nil {
		t.Padding = t.Padding[:n:n]
	}
	if t.Sizes != nil {
		t.Sizes = t.Sizes[:n:n]
	}
	return t, nil
}

func (t *text) setSizes(from, to, cells int, size int32) {
	if t.Sizes == nil {
		t.Sizes = slices.Repeat([]int32{1}, cells)
	}
	for i := from; i < to; i++ {
		t.Sizes[i] = size
	}
}

// parseLine reads the first line of data, and returns its length with the line feed. It notes a line that is no cell.
func (t *text) parseLine(path string, data []byte, number int, parse lineParser) (cell, int, error) {
	line, rest, _ := bytes.Cut(data, []byte("\n"))
	if len(line) > maxTextLine {
		return cell{}, 0, lineTooLong(number)
	}
	c, ok := parse(line)
	if !ok {
		t.noteUnreadable(path, line, number)
		c = cell{}
	} else if c.direction == 0 {
		t.notes.Lines++
	}
	return c, len(data) - len(rest), nil
}

func (t *text) markPadding(from, to, cells int) {
	if t.Padding == nil {
		t.Padding = make([]bool, cells)
	}
	for i := from; i < to; i++ {
		t.Padding[i] = true
	}
}

// repeats returns how often the first line of data, of the given length, follows again to the letter.
// Cells come in bursts, so most lines need no parsing. Near the end of data it may count too few.
func repeats(data []byte, length int) int {
	same, later := 0, data[length:]
	for ; same+16 <= len(later); same += 16 {
		a, b := (*[16]byte)(data[same:]), (*[16]byte)(later[same:])
		low := binary.LittleEndian.Uint64(a[:]) ^ binary.LittleEndian.Uint64(b[:])
		high := binary.LittleEndian.Uint64(a[8:]) ^ binary.LittleEndian.Uint64(b[8:])
		if low|high != 0 {
			inLow := bits.TrailingZeros64(low) // 64 if the difference is in high
			same += (inLow + inLow/64*bits.TrailingZeros64(high)) / 8
			break
		}
	}
	return int(uint32(same) / uint32(length))
}

// withLineFeeds repairs a file whose lines end in carriage returns alone.
func withLineFeeds(data []byte) []byte {
	if bytes.IndexByte(data, '\n') >= 0 {
		return data
	}
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

func (t *text) noteUnreadable(path string, line []byte, number int) {
	switch line = bytes.Trim(line, separators); {
	case len(line) == 0: // a spreadsheet's empty row keeps its separators
	case line[0] == '#', t.notes.Lines == 0 && number <= maxHeadingLines && line[0]-'0' > 9:
		t.notes.Add(headingLine, 1, path, number)
	default:
		t.notes.Add(record.UnreadableLine, 1, path, number)
	}
}

func (t *text) mostlyUnreadable() bool {
	return t.notes.Of(record.UnreadableLine).Count > t.notes.Lines
}

// keepText keeps the trace of a text, unless most of its lines were unreadable.
func (b *batch) keepText(t text) error {
	ok, err := b.acceptText(t)
	if ok {
		b.keep(t.Record)
	}
	return err
}

func (b *batch) acceptText(t text) (bool, error) {
	switch {
	case (t.notes.Lines > 0 || b.reader.forced != nil) && t.mostlyUnreadable() && b.file.Named:
		return false, hint.Wrap(fmt.Errorf("most lines are unreadable as the format %s: %s; repair them",
			b.file.Format, t.notes.Of(record.UnreadableLine)), hint.OtherTraceFormat{})
	case t.notes.Lines == 0 || t.mostlyUnreadable():
		return false, b.reader.notTraces(b.file)
	}
	b.notes.Merge(t.notes)
	return true, nil
}

// eachLine calls parse for each line of a visit's file, and notes those that it cannot read.
func (t *text) eachLine(path string, data []byte, parse func(line []byte) bool) error {
	data = withLineFeeds(data)
	if bytes.Count(data, []byte("\n")) >= maxCells {
		return errTooManyCells
	}
	asLine := func(line []byte) (cell, bool) { return cell{}, parse(line) }
	for number := 1; len(data) > 0; number++ {
		_, length, err := t.parseLine(path, data, number, asLine)
		if err != nil {
			return err
		}
		data = data[length:]
	}
	return nil
}

// startsWithCells reports whether one of the first lines of head satisfies isCell.
func startsWithCells(head []byte, isCell func(line []byte) bool) bool {
	tries := 2 * maxHeadingLines
	for line := range bytes.Lines(withLineFeeds(head)) {
		if isCell(bytes.TrimSuffix(line, []byte("\n"))) {
			return true
		}
		if tries--; tries == 0 {
			break
		}
	}
	return false
}

const separators = " \t\r,;|\"'"

// appendFields splits a line however it is separated or quoted, and leaves out empty fields. Commas
// separate fields only if nothing else does: otherwise they may be decimal commas.
func appendFields(fields [][]byte, line []byte) [][]byte {
	line = bytes.Trim(line, separators)
	separator := " "
	for _, candidate := range []string{"\t", ";", "|", `",`, ", ", ","} {
		if bytes.Contains(line, []byte(candidate)) {
			separator = candidate
			break
		}
	}
	for field := range bytes.SplitSeq(line, []byte(separator)) {
		if field = bytes.Trim(field, separators); len(field) > 0 {
			fields = append(fields, field)
		}
	}
	return fields
}

// firstFields returns nil for the fields that a line lacks.
func firstFields(line []byte) (first [3][]byte) {
	copy(first[:], appendFields(make([][]byte, 0, 8), line))
	return first
}

// parseSize reads a signed number of bytes.
func parseSize(field []byte) (size int32, direction int8, ok bool) {
	if len(field) == 0 {
		return 0, 0, false
	}
	n, err := strconv.Atoi(string(field))
	value := float64(n)
	if err != nil {
		value, err = strconv.ParseFloat(string(plainNumber(field)), 64)
	}
	if err != nil || value != math.Trunc(value) || math.Abs(value) > column.MaxPacketSize {
		return 0, 0, false
	}
	return int32(math.Abs(value)), directionOf(value), true
}

// parseNanoseconds reads a decimal integer, which may begin with zeros.
func parseNanoseconds(field []byte) (time.Duration, bool) {
	n, err := strconv.ParseUint(string(field), 10, 62)
	return time.Duration(n), err == nil
}
