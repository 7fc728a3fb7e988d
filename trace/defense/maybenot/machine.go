package maybenot

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/telltale-privacy/telltale/trace/defense/internal/link"
)

// Maybenot's limits on a machine.
const (
	mostBytes  = 1 << 20 // unpacked
	mostStates = 100_000
)

// The targets of a transition that are no state.
const (
	toEnd    = math.MaxUint32
	toSignal = math.MaxUint32 - 1
)

// A Machine is a valid Maybenot state machine. It never changes, so simulations can share it.
type Machine struct {
	allowedPadding   uint64 // packets that the fractions do not limit
	paddingFraction  float64
	allowedBlocking  time.Duration
	blockingFraction float64
	states           []state
	events           uint16 // that any state has a transition for
	size             int    // unpacked
}

type state struct {
	action   *action
	counters [2]*counter
	events   uint16 // that have a transition
	// The transitions on event e are transitions[first[e]:first[e+1]].
	first       [link.Events + 1]uint32
	transitions []transition
}

type transition struct {
	target uint32
	below  float32 // the running sum of probabilities
}

type actionKind uint8

const (
	cancel actionKind = iota
	sendPadding
	blockOutgoing
	updateTimer
)

// The timers that a cancel can name.
const (
	actionTimer = iota
	internalTimer
	bothTimers
)

type action struct {
	kind              actionKind
	timer             uint8
	flags             link.Flags
	timeout, duration dist
	limit             *dist
}

// The operations on a counter.
const (
	increment = iota
	decrement
	set
)

type counter struct {
	operation uint8
	value     *dist
	copies    bool // the other counter, in place of a value
}

var eventNames = [link.Events]string{
	"NormalRecv", "PaddingRecv", "TunnelRecv", "NormalSent", "PaddingSent", "TunnelSent", "BlockingBegin",
	"BlockingEnd", "LimitReached", "CounterZero", "TimerBegin", "TimerEnd", "Signal",
}

// ParseMachine reads a machine string of version 2: "02", then base64 of zlib of bincode.
func ParseMachine(text string) (*Machine, error) {
	text = strings.TrimSpace(text)
	switch version := text[:min(2, len(text))]; {
	case strings.HasPrefix(text, "789c") || strings.HasPrefix(text, "78da"): // zlib in hexadecimal
		return nil, errors.New("the machine is of version 1, and only version 2 can be run")
	case len(version) < 2 || strings.Trim(version, "0123456789") != "":
		return nil, errors.New("not a machine string, which begins with 02")
	case version != "02":
		return nil, fmt.Errorf("the machine is of version %s, and only version 2 can be run", strings.TrimPrefix(version, "0"))
	}
	packed, err := base64.StdEncoding.DecodeString(text[2:])
	if err != nil {
		return nil, fmt.Errorf("damaged machine string: %w", err)
	}
	source := bytes.NewReader(packed)
	r, err := zlib.NewReader(source)
	if err != nil {
		return nil, fmt.Errorf("damaged machine string: %w", err)
	}
	data, err := io.ReadAll(io.LimitReader(r, mostBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("damaged machine string: %w", err)
	case len(data) > mostBytes:
		return nil, errors.New("invalid machine: it unpacks to more than 1 MiB")
	case source.Len() > 0:
		return nil, errors.New("damaged machine string: it goes on after the machine's end")
	}
	return decode(data)
}

// A decoder reads bincode with variable-length integers. After its first error, it reads zeros.
type decoder struct {
	data []byte
	err  error
}

func decode(data []byte) (*Machine, error) {
	d := &decoder{data: data}
	m := &Machine{allowedPadding: d.uint(), paddingFraction: d.fraction("padding"), size: len(data)}
	m.allowedBlocking = time.Duration(min(d.uint(), math.MaxInt64/1000)) * time.Microsecond
	m.blockingFraction = d.fraction("blocking")
	states := d.uint()
	if states == 0 || states > mostStates {
		d.failf("it has %d states, and must have from 1 to %d", states, mostStates)
	}
	for i := uint64(0); i < states && d.err == nil; i++ {
		s := d.state(states)
		if d.err != nil {
			d.err = fmt.Errorf("state %d: %w", i, d.err)
		}
		m.states, m.events = append(m.states, s), m.events|s.events
	}
	if len(d.data) > 0 {
		d.failf("%d bytes follow its last state", len(d.data))
	}
	if d.err != nil {
		return nil, fmt.Errorf("invalid machine: %w", d.err)
	}
	return m, nil
}

func (d *decoder) state(states uint64) (s state) {
	if d.bool() {
		s.action = d.action()
	}
	for i := range s.counters {
		if d.bool() {
			s.counters[i] = &counter{operation: d.tag("counter operation", set), value: d.optionalDist(), copies: d.bool()}
		}
	}
	for e, name := range eventNames {
		if d.bool() {
			s.events |= 1 << e
			s.transitions = append(s.transitions, d.transitions(name, states)...)
		}
		s.first[e+1] = uint32(len(s.transitions))
	}
	return s
}

func (d *decoder) transitions(event string, states uint64) (list []transition) {
	var sum float32
	var targets []uint64
	for n := d.uint(); n > 0 && d.err == nil; n-- {
		target, probability := d.uint(), math.Float32frombits(binary.LittleEndian.Uint32(d.take(4)))
		switch {
		case target >= states && target != toEnd && target != toSignal:
			d.failf("%s leads to state %d, which does not exist", event, target)
		case !(probability > 0 && probability <= 1):
			d.failf("a transition on %s has the probability %v, which must be above 0 and at most 1", event, probability)
		}
		sum += probability
		list, targets = append(list, transition{uint32(target), sum}), append(targets, target)
	}
	if sum == 0 || sum > 1 {
		d.failf("the probabilities on %s add up to %v, which must be above 0 and at most 1", event, sum)
	}
	if slices.Sort(targets); len(slices.Compact(targets)) < len(list) {
		d.failf("%s leads to the same target twice", event)
	}
	return list
}

func (d *decoder) action() *action {
	a := &action{kind: actionKind(d.tag("action", uint8(updateTimer)))}
	switch a.kind {
	case cancel:
		a.timer = d.tag("timer", bothTimers)
		return a
	case sendPadding:
		a.flags.Bypass, a.flags.Replace, a.timeout = d.bool(), d.bool(), d.dist()
	case blockOutgoing:
		a.flags.Bypass, a.flags.Replace, a.timeout, a.duration = d.bool(), d.bool(), d.dist(), d.dist()
	case updateTimer:
		a.flags.Replace, a.duration = d.bool(), d.dist()
	}
	a.limit = d.optionalDist()
	return a
}

func (d *decoder) optionalDist() *dist {
	if !d.bool() {
		return nil
	}
	return new(d.dist())
}

func (d *decoder) dist() dist {
	x := dist{family: family(d.tag("distribution", uint8(beta)))}
	f := families[x.family]
	for i := range f.parameters {
		if x.family == binomial && i == 0 {
			x.parameters[i] = float64(d.uint())
		} else {
			x.parameters[i] = d.float()
		}
	}
	x.start, x.max = d.float(), d.float()
	if !x.valid() {
		d.failf("a %s distribution needs %s, and has the parameters %v", f.name, f.rule, x.parameters[:f.parameters])
	}
	x.prepare()
	return x
}

func (d *decoder) fraction(name string) float64 {
	f := d.float()
	if !(f >= 0 && f <= 1) {
		d.failf("its %s fraction is %v, and must be from 0 to 1", name, f)
	}
	return f
}

func (d *decoder) tag(name string, last uint8) uint8 {
	tag := d.uint()
	if tag > uint64(last) {
		d.failf("unknown %s %d", name, tag)
		return 0
	}
	return uint8(tag)
}

func (d *decoder) bool() bool {
	b := d.take(1)[0]
	if b > 1 {
		d.failf("a flag is %d, and must be 0 or 1", b)
	}
	return b == 1
}

func (d *decoder) uint() uint64 {
	switch b := d.take(1)[0]; b {
	case 251:
		return uint64(binary.LittleEndian.Uint16(d.take(2)))
	case 252:
		return uint64(binary.LittleEndian.Uint32(d.take(4)))
	case 253:
		return binary.LittleEndian.Uint64(d.take(8))
	case 254, 255:
		d.failf("no number begins with the byte %d", b)
		return 0
	default:
		return uint64(b)
	}
}

func (d *decoder) float() float64 { return math.Float64frombits(binary.LittleEndian.Uint64(d.take(8))) }

func (d *decoder) take(n int) []byte {
	if len(d.data) < n {
		d.failf("it is cut short")
		return make([]byte, n)
	}
	taken := d.data[:n]
	d.data = d.data[n:]
	return taken
}

func (d *decoder) failf(format string, args ...any) {
	if d.err == nil {
		d.data, d.err = nil, fmt.Errorf(format, args...)
	}
}
