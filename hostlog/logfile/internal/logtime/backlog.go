package logtime

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
)

// A held request waits for its date.
type held struct {
	hostlog.Request
	extra  uint32
	doubt  doubt
	detail int32 // an index into Calendar.runs, or Stamp.monthFirst
}

const heldSize = 25 // bytes in a backlog

// backlogMemory is how many bytes a backlog keeps in memory. Tests make it tiny.
var backlogMemory = 32 << 20

// A backlog is a queue of held requests. What does not fit in memory goes to a temporary file, as numbers without names.
type backlog struct {
	memory []byte
	file   *os.File
}

func (b *backlog) add(h held) error {
	if len(b.memory) > 1<<16 { // growing by steps would copy it several times over
		b.memory = slices.Grow(b.memory, backlogMemory+heldSize-len(b.memory))
	}
	b.memory = binary.LittleEndian.AppendUint64(b.memory, uint64(h.Time))
	b.memory = binary.LittleEndian.AppendUint32(b.memory, h.User)
	b.memory = binary.LittleEndian.AppendUint32(b.memory, h.Host)
	b.memory = binary.LittleEndian.AppendUint32(b.memory, uint32(h.detail))
	b.memory = append(b.memory, byte(h.doubt))
	b.memory = binary.LittleEndian.AppendUint32(b.memory, h.extra)
	if len(b.memory) < backlogMemory {
		return nil
	}
	if err := b.spill(); err != nil {
		return fmt.Errorf("cannot set requests aside until their dates are known: %w; free some space, or set TMPDIR", err)
	}
	return nil
}

func (b *backlog) spill() (err error) {
	if b.file == nil {
		if b.file, err = os.CreateTemp("", "telltale-"); err != nil {
			return err
		}
		_ = os.Remove(b.file.Name()) // so that it cannot outlive a crash; Windows refuses, and close tries again
	}
	_, err = b.file.Write(b.memory)
	b.memory = b.memory[:0]
	return err
}

// drain passes all requests to sink, with the times that settle gives them.
func (b *backlog) drain(ctx context.Context, sink Sink, settle func(held) int64) error {
	var all io.Reader = bytes.NewReader(b.memory)
	if b.file != nil {
		all = io.MultiReader(io.NewSectionReader(b.file, 0, 1<<62), all)
	}
	buffer := make([]byte, 4096*heldSize)
	var requests []hostlog.Request
	var extras []uint32
	for ctx.Err() == nil {
		n, err := io.ReadFull(all, buffer)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		requests, extras = requests[:0], extras[:0]
		for record := buffer[:n]; len(record) > 0; record = record[heldSize:] {
			h := held{doubt: doubt(record[20]), detail: int32(binary.LittleEndian.Uint32(record[16:]))}
			h.Time = int64(binary.LittleEndian.Uint64(record))
			h.User, h.Host = binary.LittleEndian.Uint32(record[8:]), binary.LittleEndian.Uint32(record[12:])
			h.Time = settle(h)
			requests, extras = append(requests, h.Request), append(extras, binary.LittleEndian.Uint32(record[21:]))
		}
		if err := sink(requests, extras); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (b *backlog) close() {
	if b.file != nil {
		_, _ = b.file.Close(), os.Remove(b.file.Name()) // nothing in it is needed any more
	}
	*b = backlog{}
}
