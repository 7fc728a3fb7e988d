// Package pickle reads the NumPy arrays, lists and dicts in a Python pickle, of protocols 0 to 5.
//
// A pickle is a program. This package runs none of it: it knows the few constructors that NumPy
// writes, and refuses any other by name. The values of large arrays stay in the file until they are read.
package pickle

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

const (
	maxStack = 1 << 24
	maxMemo  = 1 << 26
	// inlineSize is the longest string that is copied out of the file.
	inlineSize = 1 << 10
)

var (
	// ErrCutOff says that a pickle has no end.
	ErrCutOff   = errors.New("the pickle is cut off; copy or download the file again")
	errDamaged  = errors.New("the pickle is damaged; copy or download the file again")
	errNotArray = errors.New("the pickle holds something other than an array, a list or a dict; save the arrays with numpy.savez")
)

// The values on the stack are nil, int64, float64, string (text or bytes), *io.SectionReader (a long
// string), *Array, and these.
type (
	tuple  []any
	global string
)

// A machine interprets opcodes. Its first error sticks, and turns all that follows into no-ops.
type machine struct {
	file  *io.SectionReader
	in    *bufio.Reader
	stack []any
	marks []int
	memo  map[uint64]any
	// budget is how many more values may be copied or visited. References let a small pickle describe
	// a vast array, so the work is tied to the size of the file.
	budget *int64
	err    error
}

// Load returns the array, list or dict that a pickle holds. The array reads from file.
func Load(file *io.SectionReader) (*Array, error) {
	budget := 16*file.Size() + 1<<24
	m := &machine{file: file, in: bufio.NewReaderSize(file, 16<<10), memo: map[uint64]any{}, budget: &budget}
	for m.err == nil {
		op := byte(m.uint(1))
		if op == '.' {
			break
		}
		if !m.scalar(op) && !m.structure(op) && !m.dict(op) {
			m.fail(errNotArray)
		}
	}
	array, ok := m.item(m.pop()).(*Array)
	if !ok {
		m.fail(errNotArray)
	}
	if m.err != nil {
		return nil, m.err
	}
	if len(array.Shape) == 0 && len(array.Items) == 1 { // numpy.save puts a dict into an array without dimensions
		if inner, ok := array.Items[0].(*Array); ok {
			return inner, nil
		}
	}
	return array, nil
}

// scalar carries out the opcodes that push a number or a string, and reports whether op is one.
func (m *machine) scalar(op byte) bool {
	switch op {
	case 'N':
		m.push(nil)
	case 0x88, 0x89: // NEWTRUE, NEWFALSE
		m.push(int64(0x89 - op))
	case 'K':
		m.push(int64(m.uint(1)))
	case 'M':
		m.push(int64(m.uint(2)))
	case 'J':
		m.push(int64(int32(m.uint(4))))
	case 0x8a: // LONG1
		size := int(m.uint(1))
		m.require(size <= 8)
		unused := 64 - 8*min(size, 8)
		m.push(int64(m.uint(min(size, 8))<<unused) >> unused)
	case 'I', 'L':
		n, err := strconv.ParseInt(strings.TrimSuffix(m.line(), "L"), 10, 64)
		m.require(err == nil)
		m.push(n)
	case 'G':
		var raw [8]byte
		m.push(math.Float64frombits(binary.BigEndian.Uint64(binary.LittleEndian.AppendUint64(raw[:0], m.uint(8)))))
	case 'F':
		f, err := strconv.ParseFloat(m.line(), 64)
		m.require(err == nil)
		m.push(f)
	case 'U', 'C', 0x8c: // SHORT_BINSTRING, SHORT_BINBYTES, SHORT_BINUNICODE
		m.push(m.bytes(m.uint(1)))
	case 'T', 'B', 'X':
		m.push(m.bytes(m.uint(4)))
	case 0x8d, 0x8e, 0x96: // BINUNICODE8, BINBYTES8, BYTEARRAY8
		m.push(m.bytes(m.uint(8)))
	case 'S':
		m.push(m.unquote(m.line()))
	case 'V':
		m.push(m.unescapeText(m.line()))
	default:
		return false
	}
	return true
}

// structure carries out all other opcodes that arrays and lists need, and reports whether op is one.
func (m *machine) structure(op byte) bool {
	switch op {
	case 0x80: // PROTO
		m.uint(1)
	case 0x95: // FRAME
		m.uint(8)
	case 0x98: // READONLY_BUFFER
	case '(':
		m.marks = append(m.marks, len(m.stack))
		m.require(len(m.marks) < maxStack)
	case ')', 0x85, 0x86, 0x87: // tuples of 0 to 3
		m.push(tuple(append([]any(nil), m.popFrom(len(m.stack)-strings.IndexByte(")\x85\x86\x87", op))...)))
	case 't':
		m.push(tuple(append([]any(nil), m.popMarked()...)))
	case ']':
		m.push(m.newList(nil))
	case 'l':
		m.push(m.newList(m.popMarked()))
	case 'a':
		m.extend(m.popFrom(len(m.stack) - 1))
	case 'e':
		m.extend(m.popMarked())
	case 'p', 'q', 'r', 0x94: // PUT, BINPUT, LONG_BINPUT, MEMOIZE
		m.memo[m.memoKey(op)] = m.top()
		m.require(len(m.memo) < maxMemo)
	case 'g', 'h', 'j':
		v, ok := m.memo[m.memoKey(op)]
		m.require(ok)
		m.push(v)
	case 'c', 'i': // GLOBAL; INST names a class too, which is never one of ours
		module := m.line()
		m.push(m.global(module, m.line()))
		return op == 'c'
	case 0x93: // STACK_GLOBAL
		name, module := m.text(m.pop()), m.text(m.pop())
		m.push(m.global(module, name))
	case 'R':
		args, function := as[tuple](m, m.pop()), as[global](m, m.pop())
		m.push(m.call(function, args))
	case 'b':
		state := as[tuple](m, m.pop())
		m.build(m.top(), state)
	default:
		return false
	}
	return true
}

func (m *machine) memoKey(op byte) uint64 {
	switch op {
	case 'q', 'h':
		return m.uint(1)
	case 'r', 'j':
		return m.uint(4)
	case 0x94:
		return uint64(len(m.memo))
	}
	key, err := strconv.ParseUint(m.line(), 10, 64)
	m.require(err == nil)
	return key
}

func (m *machine) fail(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = ErrCutOff
	}
	if m.err == nil {
		m.err = err
	}
}

func (m *machine) require(ok bool) bool {
	if !ok {
		m.fail(errDamaged)
	}
	return m.err == nil
}

func as[T any](m *machine, v any) T {
	t, ok := v.(T)
	m.require(ok)
	return t
}

func (m *machine) push(v any) {
	if m.stack = append(m.stack, v); len(m.stack) > maxStack {
		m.fail(fmt.Errorf("the pickle has more than the limit of %d values in one place; save the arrays with numpy.savez", maxStack))
	}
}

func (m *machine) top() any {
	if !m.require(len(m.stack) > 0) {
		return nil
	}
	return m.stack[len(m.stack)-1]
}

func (m *machine) pop() any {
	v := m.top()
	m.popFrom(len(m.stack) - 1)
	return v
}

// popFrom removes the values from index i up. They are valid until the next push.
func (m *machine) popFrom(i int) (values []any) {
	if m.require(i >= 0 && i <= len(m.stack)) {
		m.stack, values = m.stack[:i], m.stack[i:]
	}
	return values
}

func (m *machine) popMarked() []any {
	if !m.require(len(m.marks) > 0) {
		return nil
	}
	mark := m.marks[len(m.marks)-1]
	m.marks = m.marks[:len(m.marks)-1]
	return m.popFrom(mark)
}
