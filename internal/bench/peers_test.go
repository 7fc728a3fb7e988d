package main

import "testing"

func TestTheFastestRivalIsChosen(t *testing.T) {
	const output = `embed torch eager bf16 batch 8: 1012 traces/s
train torch eager bf16 batch 24: 324 traces/s
embed onnxruntime f32 batch 1: 624 traces/s
embed onnxruntime f32 batch 8: 600 traces/s
`
	for prefix, want := range map[string]float64{"embed": 1012, "train": 324, "embed onnxruntime f32": 624, "other": 0} {
		if _, rate := fastest(output, prefix); rate != want {
			t.Errorf("%s: got %v, want %v", prefix, rate, want)
		}
	}
}

func TestOtherCountsThanThePeersAreAnError(t *testing.T) {
	ours := measurement{stdout: []byte(`{"metrics": {"case_1": {"value": 7}, "case_6": {"value": 2}}}`)}
	if err := sameCounts(ours, measurement{stdout: []byte(`{"tfn": {"cases": [7, 0, 0, 0, 0, 2]}}`)}); err != nil {
		t.Error(err)
	}
	if sameCounts(ours, measurement{stdout: []byte(`{"tfn": {"cases": [7, 0, 0, 0, 1, 1]}}`)}) == nil {
		t.Error("different counts were accepted")
	}
}
