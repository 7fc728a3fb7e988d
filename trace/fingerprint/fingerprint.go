// Package fingerprint measures how well sites can be told apart by their traces.
//
// [Audit] runs the online protocol of Cherubin, Jansen and Troncoso, "Online Website Fingerprinting" (USENIX Security 2022),
// on a dataset, and [Follow] runs it on a live stream. [FewShot] and [Transfer] are closed-world experiments.
// [Benchmark] compares attacks on the same folds, and [Defend] does so with and without a defense.
// Each runs any of the [Attacks].
//
// Every guess is scored against a label that the caller already has, and only aggregates come back.
// Nothing here names the site behind a trace.
package fingerprint

import (
	"github.com/telltale-privacy/telltale/trace/extractor"
	"github.com/telltale-privacy/telltale/trace/internal/visit"
)

// A Model turns traces into embeddings, for the attacks that read them. Make one with [Using] or [Given].
type Model struct {
	Name string // for reports that compare models

	extractor *extractor.Extractor
	vectors   [][]float32
}

// Using returns the model that e runs. The traces that it was trained on are never scored.
func Using(e *extractor.Extractor) Model { return Model{extractor: e} }

// Given returns a model whose embeddings are known: one for each trace, in the order of the input.
func Given(vectors [][]float32) Model { return Model{vectors: vectors} }

func (m Model) internal() visit.Model {
	return visit.Model{Name: m.Name, Extractor: m.extractor, Vectors: m.vectors}
}
