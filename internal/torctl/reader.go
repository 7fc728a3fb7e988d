package torctl

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
)

// maxMessage bounds the bytes that are kept of one reply or event. The protocol itself sets no limit.
// An event with 5,000 cells takes about 100 kB.
const maxMessage = 1 << 20

const (
	statusOK           = 250
	statusUnrecognized = 552
	statusEvent        = 650
)

// A message is a reply or an event (control-spec, section 2.3).
type message struct {
	status int    // 0 for a line that does not begin with a status code
	text   []byte // its lines without their status codes, joined by newlines
	cut    bool   // it went past maxMessage, or the stream ended inside it
}

// A reader splits a control connection into messages, in bounded memory.
type reader struct {
	in   *bufio.Reader
	text []byte // reused from message to message
}

func newReader(r io.Reader) *reader {
	return &reader{in: bufio.NewReaderSize(r, maxMessage)}
}

// next returns the next message, whose text is valid until the call after it.
// If the stream ends inside a message, that message is returned as cut, along with the error.
func (r *reader) next() (message, error) {
	m := message{text: r.text[:0]}
	defer func() { r.text = m.text }()
	for inData := false; ; {
		line, cut, err := r.line()
		m.cut = m.cut || cut
		switch {
		case err != nil:
			m.cut = m.cut || m.status != 0 || len(line) > 0
			return m, err
		case inData && string(line) == ".":
			inData = false
		case inData:
			m.add(bytes.TrimPrefix(line, []byte(".")))
		case len(line) > 0:
			status, separator := parseStatus(line)
			if status == 0 {
				return message{}, nil
			}
			m.status = status
			m.add(line[len("250 "):])
			if separator == ' ' {
				return m, nil
			}
			inData = separator == '+'
		}
	}
}

// line returns the next line without its ending. Of a line that overflows the buffer, it returns the first bytes.
func (r *reader) line() (line []byte, cut bool, err error) {
	line, err = r.in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return bytes.TrimRight(line, "\r\n"), false, err
	}
	head := bytes.Clone(line[:64])
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = r.in.ReadSlice('\n')
	}
	return head, true, err
}

func (m *message) add(line []byte) {
	if len(m.text)+1+len(line) > maxMessage {
		m.cut = true
		return
	}
	if len(m.text) > 0 {
		m.text = append(m.text, '\n')
	}
	m.text = append(m.text, line...)
}

// parseStatus returns the status code that line begins with, or 0, and the byte after it.
func parseStatus(line []byte) (status int, separator byte) {
	if len(line) < 4 || line[3] != ' ' && line[3] != '-' && line[3] != '+' {
		return 0, 0
	}
	status, err := strconv.Atoi(string(line[:3]))
	if err != nil || status < 100 {
		return 0, 0
	}
	return status, line[3]
}
