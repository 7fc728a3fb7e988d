package extractor

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/digest"
)

// The files in testdata were written by format version 1, and must never be made anew.
// Their weights repeat, so that they compress well.
func unpacked(name string) []byte {
	decoder := must(zstd.NewReader(nil))
	defer decoder.Close()
	return must(decoder.DecodeAll(must(os.ReadFile("testdata/"+name+".zst")), nil))
}

// version1Trace is the one trace that the stored model was trained on. It lasts past the knee.
func version1Trace() (t trace.Trace) {
	for i := range 300 {
		t.Directions = append(t.Directions, int8(1-2*min(i*i%7, 1)))
		t.Times = append(t.Times, time.Duration(i*i)*time.Millisecond)
	}
	return t
}

func TestVersion1ModelKeepsItsMeaning(t *testing.T) {
	t.Setenv("TELLTALE_CPU", "go") // weights that repeat magnify the rounding of bfloat16
	m, visit := must(parseModel(unpacked("version1.safetensors"))), version1Trace()
	var want []float32
	must(0, json.Unmarshal(must(os.ReadFile("testdata/version1.vector.json")), &want))
	if c := cosine(embed(t, m, Both, []trace.Trace{visit})[0], want); c < 0.99999 {
		t.Errorf("cosine %v to the vector that it gave", c)
	}
	cut := trace.Trace{Directions: visit.Directions[:100], Times: visit.Times[:100]}
	// Its directions repeat as a fixed schedule's do, so their digest is there but counts for nothing.
	if !m.TrainedOn(cut) || !slices.Contains(m.digests, xxhash.Sum64(digest.Bytes(visit.Directions))) {
		t.Error("it no longer knows its training trace")
	}
}

func TestVersion1CheckpointOpens(t *testing.T) {
	c := must(parseCheckpoint(unpacked("version1.checkpoint")))
	if c.step != 2 || len(c.losses) != 5 || len(c.finished) != 1 || c.state.Variance == nil || c.job != "0123456789abcdef" {
		t.Errorf("step %d, %d losses, %d finished views, job %s", c.step, len(c.losses), len(c.finished), c.job)
	}
}

// A checkpoint resumes only if its training's digest comes out as it did in the release that wrote it.
func TestVersion1CheckpointKnowsItsTraining(t *testing.T) {
	visit := version1Trace()
	short := visit.Cut(20 * time.Second)
	short.Site = "example.org"
	from := must(parseModel(unpacked("version1.safetensors")))
	trainer := must(newTrainer([]trace.Trace{visit, short, short}, Training{Passes: 1000, Seed: 7, From: from}))
	if job := trainer.job(); job != "f1aaff90e9535d4e" {
		t.Errorf("the digest is now %s", job)
	}
}
