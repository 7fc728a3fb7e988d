package release

import (
	"slices"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/loggen"
)

func newSearch(crowd loggen.Crowd, limit float64) *search {
	crowd.Pages, crowd.Embeds = 15, 1
	log, b := crowd.Log(), grouped.NewBuilder(hostlog.Cut{}, time.Hour)
	b.Add(log.Requests, nil)
	options := Options{Remedy: remedy.Remedy{TimeStep: time.Hour}, Limit: limit}
	return &search{Options: options, original: b.Log(log.Users, log.Hosts)}
}

func TestEachCandidateKeepsLessThanTheOneBefore(t *testing.T) {
	for seed := range uint64(6) {
		crowd := loggen.Office(4<<seed, 4, seed)
		crowd.Routine = seed%2 == 0
		s := newSearch(crowd, 1)
		harshest := s.candidate(allMasked(s.Remedy, s.original, 24*time.Hour))
		sequence := s.maskingSequence(t.Context(), harshest)
		if len(sequence) < 5 || sequence[len(sequence)-1] != harshest {
			t.Fatal(len(sequence))
		}
		for i, c := range sequence[1:] {
			a, b := sequence[i].Kept, c.Kept
			if b == a || b.Requests != 1 || b.Unmasked > a.Unmasked || b.TimeDetail > a.TimeDetail || b.Total() > a.Total() {
				t.Errorf("seed %d: %v keeps %+v, after %+v", seed, c.Remedy.Settings(), b, a)
			}
		}
	}
}

func TestBoundsAllowForTheNumberOfTries(t *testing.T) {
	s := newSearch(loggen.Office(20, 6, 1), 0.5)
	var sequence []*Candidate
	for k := range 7 {
		sequence = append(sequence, s.candidate(s.Remedy.With("mask", float64(k+2))))
	}
	chosen, err := s.bisect(t.Context(), sequence, len(sequence))
	if err != nil || len(s.trials) != 3 || !slices.Contains(s.trials, chosen) || !chosen.Meets(0.5) {
		t.Fatal(chosen, len(s.trials), err)
	}
	// With the try before them they are four, and 2.5% / 4 of a normal distribution lies above 2.498 deviations.
	for _, c := range s.trials {
		if widening := (c.Bound - c.Found.Value) / (c.Found.High - c.Found.Value); widening < 2.497/1.96 || widening > 2.499/1.96 {
			t.Errorf("%v has the bound %v", c.Found, c.Bound)
		}
	}
}
