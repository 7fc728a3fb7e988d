package nn

// A Range is the positions from one up to another.
type Range struct{ From, To int }

// Reach appends the live rows of the layer's output, given those of its input. Both are in order, and apart.
//
// A row is live if it depends on a value before an input's zero tail. Any other row equals that of the
// all-zero input, so a device works it out once for all inputs.
func (l *Layer) Reach(reached, live []Range) []Range {
	first := len(reached)
	add := func(from, to int) {
		from, to = max(from, 0), min(to, l.Output.Length)
		if last := len(reached) - 1; last >= first && from <= reached[last].To {
			reached[last].To = to
		} else if from < to {
			reached = append(reached, Range{from, to})
		}
	}
	switch l.Kind {
	case Conv, MaxPool:
		for _, r := range live {
			add((r.From+l.Lead-l.Taps+l.Stride)/l.Stride, (r.To+l.Lead+l.Stride-1)/l.Stride)
		}
	case Unstack:
		for _, shift := range []int{0, l.Input.Length} {
			for _, r := range live {
				add(r.From+shift, r.To+shift)
			}
		}
	case Linear, Average:
		add(0, 1)
	}
	return reached
}
