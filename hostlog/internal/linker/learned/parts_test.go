package learned

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/perceptron"
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/internal/vec"
)

// Exhaustive returns the built-in linker with no budget on its index. In a period of up to small sessions it judges all pairs.
func Exhaustive(small int) linker.Kind {
	return linker.Kind{New: func(cut hostlog.Cut, seed uint64) linker.Linker {
		l := newLinker(Builtin(), cut, seed)
		l.budget, l.small = math.MaxInt32, small
		return l
	}}
}

// checkGradient compares each layer's gradient with the slope of the loss along it.
func checkGradient(t *testing.T, layers, gradient perceptron.Network, loss func() float64) {
	t.Helper()
	for i, slopes := range gradient {
		const step = 1e-3
		length := sqrt(vec.Dot(slopes, slopes))
		lossAfter := func(step float32) float64 {
			vec.AddScaled(layers[i], step/length, slopes)
			return loss()
		}
		measured := (lossAfter(step) - lossAfter(-2*step)) / (2 * step)
		if lossAfter(step); !(math.Abs(measured/float64(length)-1) < 0.05) {
			t.Errorf("layer %d: the slope is %v, and the gradient says %v", i, measured, length)
		}
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	var set TrainingSet
	if err := set.Add(t.Context(), "", loggen.Office(16, 3, 1).Log().Sessions(hostlog.Cut{}), 1, 3); err != nil {
		t.Fatal(err)
	}
	w, random := set.windows[0], rand.New(rand.NewPCG(1, 1))
	m, sides := newModel(random), periodPair{w, [2]int{0, 1}}.batch(random)
	blank := func() *Model { return &Model{m.Visits.Zeros(), m.Pairs.Zeros(), m.Links.Zeros()} }
	sum := blank()
	new(trainer).gradient(sum, m, w, sides)
	checkGradient(t, slices.Concat(m.Visits, m.Pairs), slices.Concat(sum.Visits, sum.Pairs),
		func() float64 { return new(trainer).gradient(blank(), m, w, sides) })

	examples, err := w.examples(t.Context(), m, []int{0, 1}, 100, random)
	if err != nil {
		t.Fatal(err)
	}
	linkGradient(sum.Links, m.Links, examples, new(perceptron.Pass), new(perceptron.Backprop))
	checkGradient(t, m.Links, sum.Links, func() float64 {
		return linkGradient(blank().Links, m.Links, examples, new(perceptron.Pass), new(perceptron.Backprop))
	})
}

func TestTheBuiltinModelHasTheShapeThatFitMakes(t *testing.T) {
	layers := func(m *Model) perceptron.Network { return slices.Concat(m.Visits, m.Pairs, m.Links) }
	sameLength := func(a, b []float32) bool { return len(a) == len(b) }
	if !slices.EqualFunc(layers(Builtin()), layers(newModel(rand.New(rand.NewPCG(1, 1)))), sameLength) {
		t.Error("fit the model again, see ./fit")
	}
}

func TestQuickLogarithms(t *testing.T) {
	for x := -30.0; x < 30; x += 0.013 {
		if power := float32(math.Exp(x)); math.Abs(float64(vec.Log(power))-x) > 1e-5 || math.Abs(float64(ln(power))-x) > 0.06 {
			t.Fatalf("%v: log gives %v, and ln %v", x, vec.Log(power), ln(power))
		}
	}
}
