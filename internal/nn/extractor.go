package nn

// The extractor's network is that of Triplet Fingerprinting (Sirinam et al., CCS 2019): four blocks
// of two convolutions and a pool, then a linear layer.
const (
	// InputSize is how many values it looks at. Zeros follow a shorter input.
	InputSize = 5000
	// VectorSize is the length of its output.
	VectorSize = 64
	// Blocks is the number of blocks.
	Blocks = 4
	// Taps is the width of a convolution, and of a pool's window.
	Taps = 8
	// Lead is how many of a convolution's taps lie before its own position.
	Lead = (Taps - 1) / 2
	// Stride is the step between the windows of a pool.
	Stride = 4
)

// Extractor is the extractor's network. Its last pool has no dropout.
var Extractor = func() *Network {
	layers := Trunk(false)
	layers[len(layers)-1].Dropout = 0
	return NewNetwork(Shape{InputSize, 1, 1}, append(layers, Layer{Kind: Linear, Out: VectorSize})...)
}()

// Trunk returns the four blocks that the extractor shares with Deep Fingerprinting, which normalizes them.
func Trunk(norm bool) (layers []Layer) {
	activation := ELU
	for block := range Blocks {
		layers = append(layers,
			Layer{Kind: Conv, Out: 32 << block, Taps: Taps, Padding: Same, Norm: norm, Activation: activation},
			Layer{Kind: Conv, Out: 32 << block, Taps: Taps, Padding: Same, Norm: norm},
			Layer{Kind: MaxPool, Taps: Taps, Stride: Stride, Padding: Same, Activation: activation, Dropout: blockDropout})
		activation = ReLU
	}
	return layers
}

const blockDropout = 0.1

var (
	// Layers holds the extractor's layers with parameters: two convolutions for each block, and then Dense.
	Layers = func() (layers [2*Blocks + 1]Layer) {
		for i := range layers {
			layers[i] = Extractor.Layers[i/2*3+i%2]
		}
		return layers
	}()
	// Dense is the extractor's linear layer.
	Dense = Layers[2*Blocks]
	// ParamCount is the number of the extractor's parameters.
	ParamCount = Extractor.ParamCount
)

// A Coding says what the bytes of the extractor's input mean.
type Coding int

const (
	// Signs are +1 or -1, never 0, which lets a device look the first block up in tables.
	Signs Coding = iota
	// Sixteenths are any values, in units of 1/16.
	Sixteenths
)

// Unit returns the value of the byte 1.
func (c Coding) Unit() float32 {
	if c == Sixteenths {
		return 1.0 / 16
	}
	return 1
}
