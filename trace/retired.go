package trace

// Pack is on its way out: call pack.Trace.
func (t Trace) Pack() Trace { return t.pack() }

// Packed is on its way out: call pack.Is.
func (t Trace) Packed() bool { return t.packed() != nil }

// UnpackAll is on its way out: call pack.UnpackAll.
func UnpackAll(traces []Trace) []Trace {
	unpacked := make([]Trace, len(traces))
	for i, t := range traces {
		unpacked[i] = t.Unpack()
	}
	return unpacked
}
