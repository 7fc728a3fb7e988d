package pickle

import (
	"bytes"
	"io"
	"strconv"
	"strings"
)

func (m *machine) uint(size int) (v uint64) {
	for i := range size {
		b, err := m.in.ReadByte()
		if err != nil {
			m.fail(err)
		}
		v |= uint64(b) << (8 * i)
	}
	return v
}

func (m *machine) line() string {
	line, err := m.in.ReadString('\n')
	m.fail(err)
	return strings.TrimSuffix(line[:max(len(line)-1, 0)], "\r") // Python 2 on Windows wrote text files
}

// bytes returns the next size bytes as a string or, if they are many, as a part of the file.
func (m *machine) bytes(size uint64) any {
	if size <= inlineSize {
		raw := make([]byte, size)
		_, err := io.ReadFull(m.in, raw)
		m.fail(err)
		return string(raw)
	}
	start, _ := m.file.Seek(0, io.SeekCurrent) // cannot fail
	if start -= int64(m.in.Buffered()); size > uint64(m.file.Size()-start) {
		m.fail(ErrCutOff)
		return ""
	}
	if size <= uint64(m.in.Buffered()) {
		_, _ = m.in.Discard(int(size)) // it is in the buffer
	} else {
		_, _ = m.file.Seek(start+int64(size), io.SeekStart) // within the file
		m.in.Reset(m.file)
	}
	return io.NewSectionReader(m.file, start, int64(size))
}

// text returns a string of either form.
func (m *machine) text(v any) string {
	long, ok := v.(*io.SectionReader)
	if !ok {
		return as[string](m, v)
	}
	var text strings.Builder
	if m.fail(spend(m.budget, long.Size())); m.err == nil {
		text.Grow(int(long.Size()))
		_, err := io.Copy(&text, io.NewSectionReader(long, 0, long.Size()))
		m.fail(err)
	}
	return text.String()
}

// unquote reads a string as Python 2 prints it. The result is bytes, which need not be text.
func (m *machine) unquote(quoted string) string {
	if !m.require(len(quoted) >= 2 && quoted[0] == quoted[len(quoted)-1]) {
		return ""
	}
	var raw bytes.Buffer
	for rest := quoted[1 : len(quoted)-1]; rest != ""; {
		if rest[0] != '\\' {
			raw.WriteByte(rest[0])
			rest = rest[1:]
			continue
		}
		char, _, tail, err := strconv.UnquoteChar(rest, quoted[0])
		if !m.require(err == nil) {
			break
		}
		raw.WriteByte(byte(char))
		rest = tail
	}
	return raw.String()
}

// unescapeText reads Latin-1 in which other characters are written as \uXXXX or \UXXXXXXXX.
func (m *machine) unescapeText(escaped string) string {
	var text strings.Builder
	for escaped != "" {
		char, tail := rune(escaped[0]), escaped[1:]
		if strings.HasPrefix(escaped, `\u`) || strings.HasPrefix(escaped, `\U`) {
			var err error
			if char, _, tail, err = strconv.UnquoteChar(escaped, 0); !m.require(err == nil) {
				break
			}
		}
		text.WriteRune(char)
		escaped = tail
	}
	return text.String()
}
