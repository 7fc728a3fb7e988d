package pack

import (
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/trace"
)

// drawTrace draws cells that open alike, with times that tie, go back, and leap.
func drawTrace(t *rapid.T) trace.Trace {
	var tr trace.Trace
	timed, alike, at := rapid.Bool().Draw(t, "timed"), rapid.IntRange(0, 140).Draw(t, "alike"), time.Duration(0)
	for i := range rapid.IntRange(1, 140).Draw(t, "cells") {
		if tr.Directions = append(tr.Directions, trace.Incoming); i >= alike && rapid.Bool().Draw(t, "outgoing") {
			tr.Directions[i] = trace.Outgoing
		}
		if at += rapid.SampledFrom([]time.Duration{0, 0, 1, -1, 1<<32 - 1, 1 << 32, time.Hour}).Draw(t, "step"); timed {
			tr.Times = append(tr.Times, at)
		}
	}
	if rapid.Bool().Draw(t, "sized") {
		tr.Sizes = rapid.SliceOfN(rapid.Int32Range(1, 2), tr.Len(), tr.Len()).Draw(t, "sizes")
	}
	tr.Rebase()
	return tr
}

func TestPackedTracesBehaveLikeOthers(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		a, b := drawTrace(t), drawTrace(t)
		facts := func(a, b trace.Trace) []any {
			return []any{
				a.Unpack(), a.FirstDirections(70), a.Len(), a.Timed(), a.Duration(), a.Cut(time.Minute).Unpack(),
				trace.CompareCells(a, b), trace.CompareCells(a, a),
			}
		}
		for _, other := range []trace.Trace{b, Trace(b)} {
			if got, want := facts(Trace(a), other), facts(a, b); !reflect.DeepEqual(got, want) {
				t.Fatalf("got  %v\nwant %v", got, want)
			}
		}
	})
}

func TestPackTakesEmptyTimesForNone(t *testing.T) {
	tr := Trace(trace.Trace{Directions: []int8{trace.Outgoing, trace.Incoming}, Times: []time.Duration{}})
	if want := (trace.Trace{Directions: []int8{trace.Outgoing, trace.Incoming}}); tr.Timed() || !reflect.DeepEqual(tr.Unpack(), want) {
		t.Errorf("got %+v", tr.Unpack())
	}
}
