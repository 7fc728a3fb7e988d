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
	"github.com/telltale-privacy/telltale/trace/internal/digest"
	"github.com/telltale-privacy/telltale/trace/internal/safetensors"
	"github.com/telltale-privacy/telltale/trace/internal/view"
)

func testModel(v View) *Model {
	m := &Model{networks: map[View][]float32{}, timeline: view.DefaultTimeline}
	for _, part := range v.parts() {
		m.networks[part] = nntest.Params()
	}
	return m
}

func cosine(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return ab / math.Sqrt(aa*bb)
}

func TestModelSurvivesItsFile(t *testing.T) {
	m := testModel(Both)
	m.timeline.Slot, m.digests, m.training = 7*time.Millisecond, digest.Set{1, 2}, map[string]string{"seed": "9"}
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
	params, file := m.networks[Direction], must(safetensors.Parse(modelBytes(m, Float32), modelKind))
	var got [2]float32
	must(0, must(file.Tensor("direction.conv3.weight", 64, 32, 8)).Decode(got[:1], (5*32+3)*8+2))
	must(0, must(file.Tensor("direction.dense.weight", 64, 5120)).Decode(got[1:], 5*5120+7*256+3))
	want := [2]float32{nn.Layers[2].Weights(params)[(2*32+3)*64+5], nn.Dense.Weights(params)[(7*256+3)*64+5]}
	if got != want {
		t.Errorf("got %v, want %v", got, want)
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

func BenchmarkParseModel(b *testing.B) {
	data := modelBytes(testModel(Both), Float16)
	for b.Loop() {
		must(parseModel(data))
	}
}
