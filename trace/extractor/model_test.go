package extractor

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/nn"
	"github.com/telltale-privacy/telltale/internal/nn/nntest"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/view"
)

func testModel(v View) *Model {
	m := &Model{networks: map[View][]float32{}, timeline: view.DefaultTimeline}
	for _, part := range v.parts() {
		m.networks[part] = nntest.Params()
	}
	return m
}

func TestModelSurvivesItsFile(t *testing.T) {
	m := testModel(Both)
	m.timeline.Slot, m.digests, m.training = 7*time.Millisecond, digests{1, 2}, map[string]string{"seed": "9"}
	data := modelBytes(m, Float32)
	back := must(parseModel(data))
	if !bytes.Equal(modelBytes(back, Float32), data) || back.timeline != m.timeline ||
		!slices.Equal(back.networks[Timing], m.networks[Timing]) {
		t.Error("the model changed")
	}
	half := modelBytes(m, Float16)
	if c := cosine(must(parseModel(half)).networks[Direction], m.networks[Direction]); c < 0.9999999 || len(half) > len(data)*51/100 {
		t.Errorf("16 bits: cosine %v, %d bytes against %d", c, len(half), len(data))
	}
}

func TestFileIsLaidOutAsInPyTorch(t *testing.T) {
	m := testModel(Direction)
	params, file := m.networks[Direction], must(parseTensorFile(modelBytes(m, Float32), modelKind))
	var got [2]float32
	must(0, must(file.tensor("direction.conv3.weight", 64, 32, 8)).decode(got[:1], (5*32+3)*8+2))
	must(0, must(file.tensor("direction.dense.weight", 64, 5120)).decode(got[1:], 5*5120+7*256+3))
	want := [2]float32{nn.Layers[2].Weights(params)[(2*32+3)*64+5], nn.Dense.Weights(params)[(7*256+3)*64+5]}
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBfloat16(t *testing.T) {
	var got [2]float32
	stored := tensor{Precision: bfloat16, data: []byte{0xc0, 0x3f, 0x20, 0xc1}}
	if err := stored.decode(got[:], 0); err != nil || got != [2]float32{1.5, -10} {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDamageGetsOneClearLine(t *testing.T) {
	good := modelBytes(testModel(Direction), Float16)
	replaced := func(old, with string) []byte { return bytes.Replace(good, []byte(old), []byte(with), 1) }
	unchecked := func(old, with string) []byte {
		return bytes.Replace(replaced("checksum", "unneeded"), []byte(old), []byte(with), 1)
	}
	flipped, notNumbers := slices.Clone(good), unchecked("", "")
	flipped[len(good)/2] ^= 1
	binary.LittleEndian.PutUint16(notNumbers[len(good)-2:], 0x7e00)
	var checkpoint bytes.Buffer
	must(0, new(Checkpoint).Write(&checkpoint))

	for _, c := range []struct {
		data []byte
		want string
	}{
		{nil, "not a safetensors file"},
		{[]byte("0.0\t1\n0.1\t-1\n"), "not a safetensors file"},
		{good[:100], "cut short"},
		{good[:len(good)-1], "cut short"},
		{flipped, "checksum"},
		{notNumbers, "not numbers"},
		{replaced(`"shape"`, `"shape `), "header is unreadable"},
		{replaced(`"format_version":"1"`, `"format_version":"2"`), "upgrade telltale"},
		{replaced(`[32,1,8]`, `[32,8,1]`), "has shape [32 8 1], not [32 1 8]"},
		{replaced(`"F16"`, `"I16"`), "save it as F32"},
		{replaced(`"F16"`, `"F32"`), "wrong size"},
		{unchecked("conv5.bias", "conv9.bias"), "lacks direction.conv5.bias"},
		{checkpoint.Bytes(), "telltale-checkpoint"},
		{[]byte("\x02\x00\x00\x00\x00\x00\x00\x00{}"), "no direction or timing tensors"},
	} {
		_, err := ReadFile(saved(t, func(w io.Writer) error { _, err := w.Write(c.data); return err }))
		if message := fmt.Sprint(err); !strings.Contains(message, c.want) || strings.Contains(message, "\n") {
			t.Errorf("got %q, want %q", message, c.want)
		}
	}
	if _, err := ReadFile(os.DevNull + ".missing"); !strings.Contains(fmt.Sprint(err), "does not exist") {
		t.Errorf("a missing file: %v", err)
	}
}

func TestTrainedOn(t *testing.T) {
	traces := tracegen.World{Sites: 5, Cells: 6000}.Crawl(8, 0)
	stub := func(step time.Duration) trace.Trace {
		return trace.Trace{Directions: []int8{1, 1, -1, -1}, Times: []time.Duration{0, step, 2 * step, 3 * step}}
	}
	var seen, unseen []trace.Trace
	for pair := range slices.Chunk(traces, 2) {
		seen, unseen = append(seen, pair[0]), append(unseen, pair[1])
	}
	m := &Model{digests: digests(nil).with(append(seen, stub(90*time.Millisecond)))}
	first := func(t trace.Trace, n int) trace.Trace {
		n = min(n, len(t.Times))
		return trace.Trace{Directions: t.Directions[:n], Times: t.Times[:n]}
	}
	for name, change := range map[string]func(trace.Trace) trace.Trace{
		"as it was":           func(t trace.Trace) trace.Trace { return t },
		"as 5,000 directions": func(t trace.Trace) trace.Trace { return trace.Trace{Directions: t.FirstDirections(5000)} },
		"cut after 6 seconds, with rounded times": func(t trace.Trace) trace.Trace {
			var times []time.Duration
			for _, at := range t.Times {
				if at <= 6*time.Second {
					times = append(times, time.Duration(math.Round(float64(float32(at.Seconds()))*1e9)))
				}
			}
			t.Times = times
			return first(t, len(times))
		},
	} {
		for i := range seen {
			if !m.TrainedOn(change(seen[i])) || m.TrainedOn(change(unseen[i])) {
				t.Errorf("trace %d, %s: known %v, and another visit %v", i, name, m.TrainedOn(change(seen[i])), m.TrainedOn(change(unseen[i])))
			}
		}
	}
	if !m.TrainedOn(stub(90*time.Millisecond)) || m.TrainedOn(stub(80*time.Millisecond)) ||
		m.TrainedOn(trace.Trace{Directions: stub(0).Directions}) {
		t.Error("a stub must be known by its times, and only by them")
	}
}

func BenchmarkParseModel(b *testing.B) {
	data := modelBytes(testModel(Both), Float16)
	for b.Loop() {
		must(parseModel(data))
	}
}
