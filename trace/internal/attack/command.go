package attack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zip"

	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/internal/output"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/tracefile"
)

// Command returns the attack of another program, which is run without a shell as "WORDS train.npz test.npz scores.npy".
// Its classifiers are not safe for concurrent use. Whoever trains it must keep other people's circuits from it.
func Command(words []string) Kind {
	return Kind{Name: "command", Title: "Command", Summary: "another program", New: func(Config) (Attack, error) {
		if _, err := exec.LookPath(words[0]); err != nil {
			return nil, fmt.Errorf("cannot run the attack command: %w", err)
		}
		return command(words), nil
	}}
}

type command []string

func (command) Represent(context.Context, []Sample) error { return nil }

// Train only numbers the labels, since the program trains and guesses in one run.
func (c command) Train(_ context.Context, set TrainingSet) (Classifier, error) {
	l, err := labelsOf(set)
	if err != nil {
		return nil, err
	}
	run := &commandRun{words: c, labels: l}
	for i, s := range set.Samples {
		if l.classes[i] < l.monitored {
			s.Trace.Site = strconv.Itoa(l.classes[i])
		}
		run.train = append(run.train, s.Trace)
	}
	return run, nil
}

type commandRun struct {
	labels
	words []string
	train []trace.Trace

	asked         *Sample // the first of those that the probabilities are for
	probabilities [][]float64
}

func (c *commandRun) Guess(ctx context.Context, samples []Sample) ([]Guess, error) {
	if err := c.score(ctx, samples); err != nil {
		return nil, err
	}
	guesses := make([]Guess, len(samples))
	for i, row := range c.probabilities {
		top := slices.Max(row[:c.monitored])
		guesses[i] = Guess{Site: c.sites[slices.Index(row, top)], Distance: 1 - top, Rejected: slices.Max(row) > top}
	}
	return guesses, nil
}

// Embed returns the square roots of the probabilities, which puts them on the unit sphere.
func (c *commandRun) Embed(ctx context.Context, samples []Sample) ([][]float32, error) {
	if err := c.score(ctx, samples); err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(samples))
	for i, row := range c.probabilities {
		for _, p := range row {
			vectors[i] = append(vectors[i], float32(math.Sqrt(p)))
		}
	}
	return vectors, nil
}

// score runs the program, unless it has just scored these samples.
func (c *commandRun) score(ctx context.Context, samples []Sample) error {
	if len(samples) == 0 {
		c.probabilities = nil
	}
	if len(samples) == len(c.probabilities) && (len(samples) == 0 || c.asked == &samples[0]) {
		return nil
	}
	dir, err := os.MkdirTemp("", "telltale-attack-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	train, test, scores := filepath.Join(dir, "train.npz"), filepath.Join(dir, "test.npz"), filepath.Join(dir, "scores.npy")
	if err := writeSplit(ctx, train, test, c.train, samples); err != nil {
		return err
	}
	if err := runProgram(ctx, slices.Concat(c.words, []string{train, test, scores})); err != nil {
		return err
	}
	matrix, err := readScores(scores, len(samples), len(c.sites))
	if err != nil {
		return fmt.Errorf("the attack command must write %d × %d scores to its third argument, "+
			"a row for each test trace and a column for each label, but %w", len(samples), len(c.sites), err)
	}
	c.asked, c.probabilities = &samples[0], asProbabilities(matrix)
	return nil
}

// writeSplit writes both sets equally wide, and the test set with its traces alone.
func writeSplit(ctx context.Context, trainPath, testPath string, train []trace.Trace, samples []Sample) error {
	test := make([]trace.Trace, len(samples))
	for i, s := range samples {
		test[i] = s.Trace
	}
	width := slices.MaxFunc(slices.Concat(train, test), func(a, b trace.Trace) int { return a.Len() - b.Len() }).Len()
	if err := output.File(trainPath, func(w io.Writer) error { return tracefile.WriteNPZ(ctx, w, widened(train, width)) }); err != nil {
		return err
	}
	var whole bytes.Buffer
	if err := tracefile.WriteNPZ(ctx, &whole, widened(test, width)); err != nil {
		return err
	}
	from, err := zip.NewReader(bytes.NewReader(whole.Bytes()), int64(whole.Len()))
	if err != nil {
		return err
	}
	return output.File(testPath, func(w io.Writer) (err error) {
		to := zip.NewWriter(w)
		for _, member := range from.File {
			if member.Name != "y.npy" && member.Name != "telltale.npy" {
				err = errors.Join(err, to.Copy(member))
			}
		}
		return errors.Join(err, to.Close())
	})
}

// widened fills up the first trace with cells of no direction, which are written as the zeros that end every row.
func widened(traces []trace.Trace, width int) *trace.Dataset {
	t := traces[0].Unpack()
	filler := width - t.Len()
	t.Directions = slices.Concat(t.Directions, make([]int8, filler))
	if t.Times != nil {
		t.Times = slices.Concat(t.Times, make([]time.Duration, filler))
	}
	if t.Sizes != nil {
		t.Sizes = slices.Concat(t.Sizes, make([]int32, filler))
	}
	return &trace.Dataset{Traces: slices.Concat([]trace.Trace{t}, traces[1:])}
}

func runProgram(ctx context.Context, words []string) error {
	var said tail
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &said, &said, time.Second
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // a process that it left behind still holds the pipe
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case said.lastLines() == "":
		return fmt.Errorf("the attack command failed (%w), and printed nothing", err)
	default:
		return fmt.Errorf("the attack command failed (%w); its last output: %s", err, said.lastLines())
	}
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 600
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-kept, 0):]
	return len(p), nil
}

func (t *tail) lastLines() string {
	lines := strings.FieldsFunc(strings.TrimSpace(string(*t)), func(r rune) bool { return r == '\n' || r == '\r' })
	return strings.Join(strings.Fields(strings.Join(lines[max(len(lines)-3, 0):], " | ")), " ")
}

func readScores(path string, rows, columns int) ([][]float32, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.New("it wrote no such file")
	}
	matrix, err := npy.ReadMatrix(bytes.NewReader(data))
	switch {
	case err != nil:
		return nil, fmt.Errorf("that file cannot be used: %w", err)
	case len(matrix) == 0:
		return nil, errors.New("it wrote none")
	case len(matrix) != rows || len(matrix[0]) != columns:
		return nil, fmt.Errorf("it wrote %d × %d", len(matrix), len(matrix[0]))
	}
	return matrix, nil
}

// asProbabilities takes scores from 0 to 1 as they are, and others for logits.
func asProbabilities(scores [][]float32) [][]float64 {
	logits := slices.ContainsFunc(scores, func(row []float32) bool { return slices.Min(row) < 0 || slices.Max(row) > 1 })
	all := make([][]float64, len(scores))
	for i, row := range scores {
		top, total := float64(slices.Max(row)), 0.0
		for _, score := range row {
			p := float64(score)
			if logits {
				p = math.Exp(max(p-top, -700))
			}
			all[i], total = append(all[i], p), total+p
		}
		for label := range all[i] {
			if logits {
				all[i][label] /= total
			}
		}
	}
	return all
}
