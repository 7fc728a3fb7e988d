package nn

// A Device is hardware that runs the extractor's network.
type Device interface {
	// Name says what does the arithmetic, such as "cpu (avx2)".
	Name() string
	// Load puts a network on the device. The engine never changes the state, and the caller must not change its Params.
	Load(coding Coding, state State) (Engine, error)
}

// An Engine is a Runner of the extractor's network, on bytes in a [Coding].
type Engine = Runner[int8]

// A Runner is one network on a device. It is not safe for concurrent use.
//
// An input holds whole rows. Its cost follows its length, so leave trailing zeros off. A slice of vectors
// has the network's output for each input. Results repeat bit for bit on one kind of device, at any number of threads.
type Runner[T int8 | float32] interface {
	// Embed writes the vector of each input. That vector does not depend on the other inputs.
	Embed(inputs [][]T, vectors []float32) error
	// Forward is Embed for one training batch: it applies the dropout that seed selects,
	// normalizes by the batch's own statistics, and keeps what Backward needs.
	// The inputs must stay unchanged until then.
	Forward(inputs [][]T, seed uint64, vectors []float32) error
	// Backward takes the loss's gradient for the vectors of the last Forward,
	// and works out its gradient for the parameters.
	Backward(vectorGradients []float32) error
	// Update moves the parameters against the gradient of the last Backward.
	Update(step Step) error
	// Gradient returns a copy of the gradient of the last Backward.
	Gradient() ([]float32, error)
	// State returns a copy of the parameters and of the optimizer's memory.
	State() (State, error)
	// Close frees what the engine holds on its device.
	Close() error
}

// State is all that training needs to go on.
type State struct {
	Params []float32
	// Velocity and Variance are the optimizer's running means of the gradient and of its square.
	// Nil stands for zeros.
	Velocity, Variance []float32
	// Statistics are the running means and variances of batch normalization. They are nil before the first Forward.
	Statistics []float32
}
