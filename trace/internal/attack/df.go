package attack

import (
	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/trace"
)

func init() {
	Register(Kind{
		Name: "df", Title: "DF", Summary: "Deep Fingerprinting, a network on directions (Sirinam et al.)", Year: 2018, Network: true,
		New: func(c Config) (Attack, error) { return deepFingerprinting(c, directionInput), nil },
	})
}

// deepFingerprinting is the network of Sirinam, Imani, Juarez and Wright (CCS 2018), with the padding and
// the first weights of their Keras code.
func deepFingerprinting(c Config, encode func(trace.Trace) []float32) network {
	return network{
		Encode: encode,
		Input:  nn.Shape{Length: networkCells, Height: 1, Channels: 1},
		Body: append(nn.Trunk(true),
			nn.Layer{Kind: nn.Linear, Out: 512, Norm: true, Activation: nn.ReLU, Dropout: 0.7},
			nn.Layer{Kind: nn.Linear, Out: 512, Norm: true, Activation: nn.ReLU, Dropout: 0.5}),
		Head:    func(logits int) []nn.Layer { return []nn.Layer{{Kind: nn.Linear, Out: logits}} },
		Weights: nn.Glorot,
		Batch:   128,
		Step:    func(float64) nn.Step { return nn.Step{Optimizer: nn.Adamax, Rate: 0.002, Momentum: 0.9} },
		Epochs:  c.Epochs,
	}
}

func directionInput(t trace.Trace) []float32 {
	directions := t.FirstDirections(networkCells)
	input := make([]float32, len(directions))
	for i, direction := range directions {
		input[i] = float32(direction)
	}
	return input
}
