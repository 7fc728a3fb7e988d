package trace

import (
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// drawTrace draws cells that open alike, with times that tie, go back, and leap.
func drawTrace(t *rapid.T) Trace {
	var tr Trace
	timed, alike, at := rapid.Bool().Draw(t, "timed"), rapid.IntRange(0, 140).Draw(t, "alike"), time.Duration(0)
	for i := range rapid.IntRange(1, 140).Draw(t, "cells") {
		if tr.Directions = append(tr.Directions, Incoming); i >= alike && rapid.Bool().Draw(t, "outgoing") {
			tr.Directions[i] = Outgoing
		}
		if at += rapid.SampledFrom([]time.Duration{0, 0, 1, -1, 1<<32 - 1, 1 << 32, time.Hour}).Draw(t, "step"); timed {
			tr.Times = append(tr.Times, at)
		}
	}
	tr.Rebase()
	return tr
}

func TestPackedTracesBehaveLikeOthers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawTrace(t), drawTrace(t)
		facts := func(a, b Trace) []any {
			return []any{
				a.Unpack(), a.FirstDirections(70), a.Len(), a.Timed(), a.Duration(), a.Cut(time.Minute).Unpack(),
				CompareCells(a, b), CompareCells(a, a),
			}
		}
		for _, other := range []Trace{b, b.Pack()} {
			if got, want := facts(a.Pack(), other), facts(a, b); !reflect.DeepEqual(got, want) {
				t.Fatalf("got  %v\nwant %v", got, want)
			}
		}
	})
}

func TestPackTakesEmptyTimesForNone(t *testing.T) {
	tr := Trace{Directions: []int8{Outgoing, Incoming}, Times: []time.Duration{}}.Pack()
	if want := (Trace{Directions: []int8{Outgoing, Incoming}}); tr.Timed() || !reflect.DeepEqual(tr.Unpack(), want) {
		t.Errorf("got %+v", tr.Unpack())
	}
}
