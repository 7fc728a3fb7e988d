package attack

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/telltale-privacy/telltale/internal/nn/cpu"
)

// A matrix has a row for each feature and a column for each item. Above them lies a row of ones, which gives a layer its
// biases in the same product as its weights.
type matrix struct {
	columns, stride int
	values          []float32
}

// resize gives m a new shape. What it holds is then undefined.
func (m *matrix) resize(rows, columns int) {
	m.columns, m.stride = columns, cpu.Padded(columns)
	m.values = resized(m.values, (1+rows)*m.stride)
	for i := range m.values[:m.stride] {
		m.values[i] = 1
	}
}

// body returns all rows but that of ones, with their padding.
func (m *matrix) body() []float32 { return m.values[m.stride:] }

func (m *matrix) row(i int) []float32 { return m.body()[i*m.stride:][:m.columns] }

func (m *matrix) at(row, column int) float32 { return m.values[(1+row)*m.stride+column] }

func (m *matrix) setColumn(column int, values []float32) {
	all, stride := m.values, m.stride
	for _, value := range values {
		column += stride
		all[column] = value
	}
}

// addScaled adds factor times x to sum, which is as long.
func addScaled(sum []float32, factor float32, x []float32) {
	blas32.Implementation().Saxpy(len(x), factor, x, 1, sum, 1)
}

// A layer has one unit for each output: a bias, then a weight for each input.
type layer [][]float32

// newLayer returns a layer whose weights spread as far as keeps the scale of its inputs, times gain.
func newLayer(inputs, outputs int, gain float64, random *rand.Rand) layer {
	l := make(layer, outputs)
	for i := range l {
		l[i] = make([]float32, 1+inputs)
		for j := range inputs {
			l[i][1+j] = float32(gain * random.NormFloat64() / math.Sqrt(float64(inputs)))
		}
	}
	return l
}

// forward sets out to the outputs for in. Flat is scratch.
func (l layer) forward(out, in *matrix, flat *[]float32) {
	*flat = (*flat)[:0]
	for _, unit := range l {
		*flat = append(*flat, unit...)
	}
	out.resize(len(l), in.columns)
	cpu.Multiply(out.body(), *flat, in.values, len(l), len(l[0]), in.stride)
}

// accumulate adds to l the gradient of a layer that was given in, and whose outputs have the gradient dOut.
func (l layer) accumulate(in, dOut *matrix) {
	for i, unit := range l {
		d := dOut.row(i)
		for _, value := range d {
			unit[0] += value
		}
		for j := range unit[1:] {
			unit[1+j] += blas32.Implementation().Sdot(len(d), d, 1, in.row(j), 1)
		}
	}
}

// backward sets dIn to the gradient of the first inputs of l.
func (l layer) backward(dIn, dOut *matrix, inputs int) {
	dIn.resize(inputs, dOut.columns)
	clear(dIn.body())
	for i, unit := range l {
		for j := range inputs {
			addScaled(dIn.row(j), unit[1+j], dOut.row(i))
		}
	}
}

// A network is a perceptron with one hidden layer of rectified units.
type network struct {
	Hidden layer `json:"hidden"`
	Output layer `json:"output"`
}

// A pass holds what a network computes for one batch. It can be reused for the next.
type pass struct {
	in, hidden, out matrix
	flat            []float32
}

var passes spares[pass]

func (n *network) forward(p *pass) {
	n.Hidden.forward(&p.hidden, &p.in, &p.flat)
	cpu.Rectify(p.hidden.body())
	n.Output.forward(&p.out, &p.hidden, &p.flat)
}

// backward adds the gradient of a pass to sum. Given d.out, it sets d.hidden, and d.in for the first inputs.
func (n *network) backward(sum *network, p, d *pass, inputs int) {
	sum.Output.accumulate(&p.hidden, &d.out)
	n.Output.backward(&d.hidden, &d.out, len(n.Hidden))
	for i, value := range p.hidden.values {
		if value == 0 {
			d.hidden.values[i] = 0
		}
	}
	sum.Hidden.accumulate(&p.in, &d.hidden)
	n.Hidden.backward(&d.in, &d.hidden, inputs)
}
