package attack

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/trace"
)

func init() {
	Register(Kind{
		Name: "rf", Title: "RF", Summary: "Robust Fingerprinting, a network on cells per slot of time (Shen et al.)", Year: 2023,
		Network: true, NeedsTimes: true,
		New: func(c Config) (Attack, error) { return robustFingerprinting(c), nil },
	})
}

// The traffic aggregation matrix has so many slots, over so many seconds.
const rfSlots, rfSeconds = 1800, 80

// robustFingerprinting is the network of Shen et al. (USENIX Security 2023). Their convolutions have biases,
// which batch normalization cancels. They unstack even and odd channels, which differs only in how channels are numbered.
func robustFingerprinting(c Config) network {
	conv := func(taps, out int, activation nn.Activation) nn.Layer {
		return nn.Layer{Kind: nn.Conv, Out: out, Taps: taps, Padding: 1, Norm: true, Activation: activation}
	}
	pool := func(taps int, tall bool, dropout float64) nn.Layer {
		return nn.Layer{Kind: nn.MaxPool, Taps: taps, Stride: taps, Tall: tall, Activation: nn.ReLU, Dropout: dropout}
	}
	return network{
		Encode: aggregationMatrix,
		Input:  nn.Shape{Length: rfSlots, Height: 2, Channels: 1},
		Body: []nn.Layer{
			conv(6, 32, nn.ReLU), conv(6, 32, nn.Identity), pool(3, false, 0.1),
			conv(6, 64, nn.ReLU), conv(6, 64, nn.Identity), pool(2, true, 0.1),
			{Kind: nn.Unstack},
			conv(3, 128, nn.ReLU), conv(3, 128, nn.Identity), pool(3, false, 0.3),
			conv(3, 256, nn.ReLU), conv(3, 256, nn.Identity), pool(3, false, 0.3),
			conv(3, 512, nn.ReLU),
		},
		Head: func(logits int) []nn.Layer { return []nn.Layer{conv(3, logits, nn.ReLU), {Kind: nn.Average}} },
		Weights: func(l *nn.Layer, rng *rand.Rand) float64 {
			if _, out := l.Fans(); l.Input.Height == 2 {
				return rng.NormFloat64() * math.Sqrt(2/out)
			}
			return nn.PyTorch(l, rng)
		},
		Batch: 200,
		Step: func(progress float64) nn.Step {
			return nn.Step{Optimizer: nn.Adam, Rate: float32(0.0005 * math.Pow(0.2, progress)), Momentum: 0.9, WeightDecay: 0.001}
		},
		Epochs: c.Epochs,
	}
}

// aggregationMatrix counts the outgoing and the incoming cells of each slot. The last slot never ends.
func aggregationMatrix(t trace.Trace) []float32 {
	var counts [2 * rfSlots]float32
	t, end := t.Unpack(), 0
	for i, at := range t.Times[:min(len(t.Times), networkCells)] {
		slot := int(min(max(at.Seconds()*(rfSlots-1)/rfSeconds, 0), rfSlots-1))
		if end = max(end, 2*slot+2); t.Directions[i] == trace.Outgoing {
			counts[2*slot]++
		} else {
			counts[2*slot+1]++
		}
	}
	return slices.Clone(counts[:end])
}
