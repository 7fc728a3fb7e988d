package neural

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/nn/cpu"
)

const (
	// Without a fixed number of epochs, training ends when validation has not improved for so many epochs and so many steps.
	patientEpochs, patientSteps = 5, 120
	// It lasts at least the authors' 30 epochs: on defended traces, the first gain can be long in coming.
	leastEpochs, mostEpochs = 30, 500
	// leastProgress is the fall of the validation loss that counts as an improvement.
	leastProgress = 0.01
	// scheduledPasses is the length of the schedule then: the authors' 30 epochs of 76,000 traces.
	scheduledPasses = 30 * 76_000
	// unvalidatedEpochs serve a set that is too small to spare any visit.
	unvalidatedEpochs = 60
)

// A trainer is one run of [Design.Train].
type trainer struct {
	Design
	*Classifier
	set    Set
	runner nn.Runner[float32]
	rng    *rand.Rand

	inputs            [][]float32
	training, heldOut []int // rows of inputs
	steps             int   // so far
}

// Train returns a classifier for so many classes, from each visit's input. Fresh draws replace rows of inputs.
func (d Design) Train(ctx context.Context, inputs [][]float32, classes int, set Set) (_ *Classifier, err error) {
	t := &trainer{Design: d, Classifier: d.untrained(classes), set: set, inputs: inputs}
	t.rng = rand.New(rand.NewPCG(set.Seed, 2))
	if t.runner, err = cpu.Load(t.whole, nn.State{Params: t.whole.RandomParams(d.Weights, t.rng)}); err != nil {
		return nil, err
	}
	defer t.runner.Close()
	if t.training = t.rng.Perm(len(t.inputs)); d.Epochs == 0 {
		if t.training, t.heldOut = holdOutGroups(t.training, set.Classes, set.Groups); t.heldOut == nil {
			t.Epochs = unvalidatedEpochs
		}
	}
	if err := t.train(ctx); err != nil {
		return nil, err
	}
	return t.Classifier, nil
}

// holdOutGroups sets aside a tenth of the groups of each class that has three or more, in the order of the rows.
func holdOutGroups(rows, classes, groups []int) (training, heldOut []int) {
	groupOf := func(row int) int {
		if groups == nil {
			return row
		}
		return groups[row]
	}
	held, ofClass := map[int]bool{}, map[int][]int{}
	for _, row := range rows {
		if _, seen := held[groupOf(row)]; !seen {
			held[groupOf(row)], ofClass[classes[row]] = false, append(ofClass[classes[row]], groupOf(row))
		}
	}
	for _, own := range ofClass {
		for _, group := range own[:(len(own)+7)/10] {
			held[group] = true
		}
	}
	for _, row := range rows {
		if held[groupOf(row)] {
			heldOut = append(heldOut, row)
		} else {
			training = append(training, row)
		}
	}
	return training, heldOut
}

func (t *trainer) batches() int { return (len(t.training) + t.Batch - 1) / t.Batch }

func (t *trainer) train(ctx context.Context) error {
	patience := max(patientEpochs, patientSteps/t.batches())
	end, record := cmp.Or(t.Epochs, max(patience, leastEpochs)), validation{loss: math.Inf(1)}
	best := record
	for epoch := 0; epoch < end; epoch++ {
		if err := t.redraw(ctx, epoch); err != nil {
			return err
		}
		if err := t.epoch(ctx, epoch, func(done int) {
			if t.set.Progress != nil {
				t.set.Progress(done, end*t.batches())
			}
		}); err != nil {
			return err
		}
		if t.heldOut == nil {
			continue
		}
		v, err := t.validate(ctx)
		if err != nil {
			return err
		}
		if v.right > record.right || v.loss < record.loss-leastProgress {
			end, record = min(max(epoch+1+patience, leastEpochs), mostEpochs), validation{max(v.right, record.right), min(v.loss, record.loss)}
		}
		if v.beats(best) {
			if best, err = v, t.keep(); err != nil {
				return err
			}
		}
	}
	if t.state.Params == nil {
		return t.keep()
	}
	return nil
}

// keep makes the present weights the classifier's.
func (t *trainer) keep() error {
	state, err := t.runner.State()
	t.state = nn.State{Params: state.Params, Statistics: state.Statistics}
	return err
}

// redraw gives the visits to train on a fresh draw of the defense. Those held out keep their first.
func (t *trainer) redraw(ctx context.Context, epoch int) error {
	if t.set.Redraw == nil || epoch == 0 {
		return nil
	}
	traces, err := t.set.Redraw(ctx, epoch)
	if err != nil {
		return err
	}
	for _, row := range t.training {
		t.inputs[row] = t.Encode(traces[row])
	}
	return nil
}

// epoch goes through the training rows in batches of about equal size, so that none is too small to normalize.
func (t *trainer) epoch(ctx context.Context, epoch int, report func(steps int)) error {
	progress := min(float64(epoch*len(t.training))/float64(cmp.Or(t.Epochs*len(t.training), scheduledPasses)), 1)
	step, size := t.Step(progress), t.whole.Output().Width()
	t.rng.Shuffle(len(t.training), func(i, j int) { t.training[i], t.training[j] = t.training[j], t.training[i] })
	for batch := range t.batches() {
		rows := t.training[batch*len(t.training)/t.batches() : (batch+1)*len(t.training)/t.batches()]
		logits := make([]float32, len(rows)*size)
		if err := cmp.Or(ctx.Err(), t.runner.Forward(gather(t.inputs, rows), t.rng.Uint64(), logits)); err != nil {
			return err
		}
		for i, row := range rows { // the logits make way for the gradient of the mean cross-entropy
			own := logits[i*size:][:size]
			softmax(own[:t.classes])
			clear(own[t.classes:])
			own[t.set.Classes[row]]--
			for class := range own {
				own[class] /= float32(len(rows))
			}
		}
		t.steps++
		step.Number = t.steps
		if err := cmp.Or(t.runner.Backward(logits), t.runner.Update(step)); err != nil {
			return err
		}
		report(t.steps)
	}
	return nil
}

// A validation is how a network does on the visits that were held out.
type validation struct {
	right int
	loss  float64 // the mean cross-entropy
}

func (v validation) beats(other validation) bool {
	return v.right > other.right || v.right == other.right && v.loss < other.loss
}

func (t *trainer) validate(ctx context.Context) (v validation, err error) {
	logits, err := outputsOf(ctx, t.runner, gather(t.inputs, t.heldOut), t.whole.Output().Width())
	for i, row := range logits {
		class, probabilities := t.set.Classes[t.heldOut[i]], row[:t.classes]
		softmax(probabilities)
		if v.loss -= math.Log(float64(probabilities[class])+1e-9) / float64(len(logits)); Argmax(probabilities) == class {
			v.right++
		}
	}
	return v, err
}
