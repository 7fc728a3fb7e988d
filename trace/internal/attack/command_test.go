package attack

import (
	"archive/zip"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/npy"
	"github.com/telltale-privacy/telltale/trace"
)

// TestCommandProgram is the outside program of the tests below. Its first argument says how to behave.
func TestCommandProgram(t *testing.T) {
	if flag.NArg() != 4 {
		t.Skip("it runs in a process of its own")
	}
	_, trainX := commandArrays(t, flag.Arg(1))
	members, testX := commandArrays(t, flag.Arg(2))
	if !slices.Equal(members, []string{"X.npy"}) || len(trainX[0]) != len(testX[0]) {
		t.Fatalf("the test file holds %v, and the widths are %d and %d", members, len(trainX[0]), len(testX[0]))
	}
	var scores [][]float32
	for _, row := range testX { // logits that favor the label of the trace's length
		scores = append(scores, make([]float32, 3))
		scores[len(scores)-1][min(len(slices.DeleteFunc(row, func(x float32) bool { return x == 0 }))-1, 2)] = 2
	}
	switch flag.Arg(0) {
	case "crash":
		fmt.Fprintln(os.Stderr, "out of luck")
		os.Exit(7)
	case "lazy":
		return
	case "short":
		scores = scores[1:]
	case "nan":
		scores[0][0] = float32(math.NaN())
	}
	file, err := os.Create(flag.Arg(3))
	if err != nil || npy.WriteMatrix(file, scores) != nil || file.Close() != nil {
		t.Fatal(err)
	}
}

func commandArrays(t *testing.T, path string) (members []string, x [][]float32) {
	t.Helper()
	archive, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	for _, member := range archive.File {
		members = append(members, member.Name)
	}
	file, err := archive.Open("X.npy")
	if err == nil {
		x, err = npy.ReadMatrix(file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return members, x
}

func TestCommandScoresOrFailsClearly(t *testing.T) {
	samples := func(lengths ...int) (all []Sample) {
		for _, n := range lengths {
			all = append(all, NewSample(trace.Trace{Directions: slices.Repeat([]int8{-1}, n), Times: make([]time.Duration, n)}))
		}
		return all
	}
	for behavior, want := range map[string]string{
		"sound": "[9 0.21 false][4 0.89 true][4 0.21 false]",
		"crash": "failed (exit status 7); its last output: out of luck",
		"lazy":  "3 × 3 scores to its third argument, a row for each test trace and a column for each label, but it wrote no such file",
		"short": "but it wrote 2 × 3",
		"nan":   "finite",
	} {
		a, _ := Command([]string{os.Args[0], "-test.run=^TestCommandProgram$", behavior}).New(Config{})
		classifier, err := a.Train(t.Context(), TrainingSet{Samples: samples(2, 1, 9), Sites: []int{9, 4, Unmonitored}})
		if err != nil {
			t.Fatal(err)
		}
		guesses, err := classifier.Guess(t.Context(), samples(2, 5, 1))
		var got strings.Builder
		for _, g := range guesses {
			fmt.Fprintf(&got, "[%d %.2f %v]", g.Site, g.Distance, g.Rejected)
		}
		if !strings.Contains(fmt.Sprint(&got, err), want) {
			t.Errorf("%s: got %s, %v", behavior, &got, err)
		}
	}
}
