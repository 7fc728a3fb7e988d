package format

import (
	"bytes"
	"strings"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// circpadFormat has a file for each visit, with the events of Tor's circuit padding framework:
// either lines of nanoseconds and event, or the Tor log from which such lines are made.
type circpadFormat struct{}

const (
	circpadLogMark = "circpad_trace_event"
	circpadCell    = "circpad_cell_event_"

	otherCircuits record.Problem = "cells of other circuits than a log's busiest, or of its other end, were left out"
)

func (circpadFormat) name() string { return "circpad" }

func (circpadFormat) recognize(_ string, head []byte) bool {
	if bytes.IndexByte(head, '_') < 0 {
		return false
	}
	return bytes.Contains(head, []byte(circpadLogMark)) || startsWithCells(head, func(line []byte) bool {
		_, ok := parseCircpad(line)
		return ok && (bytes.Contains(line, []byte("circpad_")) || bytes.Contains(line, []byte("connection_ap_")))
	})
}

func (circpadFormat) read(r *reading) error {
	r.file.Naming = record.Goodenough
	return r.readVisit(maxTextSize, checkText, func(b *batch, data []byte) error {
		parse, atRelay := parseCircpad, b.file.RelayFolder() != ""
		if bytes.Contains(data, []byte(circpadLogMark)) {
			chosen, others := busiestCircuit(data)
			parse, atRelay = chosen.parse, chosen.atRelay
			b.notes.Add(otherCircuits, others, b.file.Path, 0)
		}
		t, err := b.parseText(data, nil, parse)
		if err != nil {
			return err
		}
		if atRelay { // what the relay sent, the client received
			for i := range t.Directions {
				t.Directions[i] *= -1
			}
		}
		return b.keepText(t)
	})
}

func parseCircpad(line []byte) (cell, bool) {
	when, event, _ := bytes.Cut(line, []byte(" "))
	if c, ok := circpadEvent(when, event); ok {
		return c, true
	}
	fields := firstFields(line)
	return circpadEvent(fields[0], fields[1])
}

func circpadEvent(when, event []byte) (c cell, ok bool) {
	kind, isCell := bytes.CutPrefix(event, []byte(circpadCell))
	switch string(kind) {
	case "nonpadding_sent", "padding_sent":
		c.direction = trace.Outgoing
	case "nonpadding_received", "padding_received":
		c.direction = trace.Incoming
	default: // the other events are the names of Tor's functions
		if isCell || bytes.IndexByte(event, '_') < 1 || event[0] < 'a' || strings.HasPrefix(circpadCell, string(event)) {
			return c, false
		}
	}
	c.padding = bytes.HasPrefix(kind, []byte("padding"))
	c.at, ok = parseNanoseconds(when)
	return c, ok
}

// A circuitEnd is one end of one circuit in a Tor log.
type circuitEnd struct {
	id      string
	atRelay bool
}

func circuitOf(line []byte) circuitEnd {
	return circuitEnd{string(logField(line, "client_circ_id=")), string(logField(line, "source=")) == "relay"}
}

func logField(line []byte, key string) []byte {
	_, value, _ := bytes.Cut(line, []byte(key))
	value, _, _ = bytes.Cut(value, []byte(" "))
	return bytes.TrimSpace(value)
}

// busiestCircuit returns the end with the most cells, a client's if there is any, and the cells of all others.
func busiestCircuit(log []byte) (busiest circuitEnd, others int) {
	cells, total := map[circuitEnd]int{}, 0
	for line := range bytes.Lines(log) {
		if !bytes.Contains(line, []byte("event="+circpadCell)) {
			continue
		}
		end := circuitOf(line)
		cells[end]++
		if total++; total == 1 || busiest.atRelay && !end.atRelay || busiest.atRelay == end.atRelay && cells[end] > cells[busiest] {
			busiest = end
		}
	}
	return busiest, total - cells[busiest]
}

// parse reads a line of a Tor log, in which only this end's events count.
func (e circuitEnd) parse(line []byte) (cell, bool) {
	if !bytes.Contains(line, []byte(circpadLogMark)) || circuitOf(line) != e {
		return cell{}, true
	}
	return circpadEvent(logField(line, "timestamp="), logField(line, "event="))
}
