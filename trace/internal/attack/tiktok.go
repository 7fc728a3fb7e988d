package attack

import "github.com/telltale-privacy/telltale/trace"

// Tik-Tok (Rahman et al., PoPETs 2020) is Deep Fingerprinting's network on each cell's direction times its time.
func init() {
	Register(Kind{
		Name: "tiktok", Title: "Tik-Tok", Summary: "DF's network on directions and times (Rahman et al.)", Year: 2020,
		Network: true, NeedsTimes: true,
		New: func(c Config) (Attack, error) { return deepFingerprinting(c, directedTimes), nil },
	})
}

func directedTimes(t trace.Trace) []float32 {
	t = t.Unpack()
	input := directionInput(t)
	for i, at := range t.Times[:min(len(t.Times), len(input))] {
		input[i] *= float32(at.Seconds())
	}
	return input
}
