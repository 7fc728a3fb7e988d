package bayes

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/internal/property"
)

// sessionOf returns the session that has these counts for the hosts 0, 1, 2 and so on.
func sessionOf(counts ...int) *linker.Session {
	s := &linker.Session{}
	for host, n := range counts {
		if n > 0 {
			s.Visits = append(s.Visits, hostlog.Visit{Host: uint32(host), Count: uint32(n), Slots: 1})
		}
	}
	return s
}

func TestTransformsByHand(t *testing.T) {
	// Of four training sessions, two have host 0, one has host 1 and all have host 2. None has host 3.
	profiles := []linker.Profile{{sessionOf(1, 1, 1)}, {sessionOf(1, 0, 1)}, {sessionOf(0, 0, 1)}, {sessionOf(0, 0, 1)}}
	const ln2 = math.Ln2
	for name, want := range map[string][]float64{
		"none":   {3, 1, 7},
		"n":      {3 / math.Sqrt(59), 1 / math.Sqrt(59), 7 / math.Sqrt(59)},
		"idf":    {3 * ln2, 2 * ln2, 0},
		"idfn":   {3 / math.Sqrt(13), 2 / math.Sqrt(13), 0},
		"tf":     {2 * ln2, ln2, 3 * ln2},
		"tfn":    {2 / math.Sqrt(14), 1 / math.Sqrt(14), 3 / math.Sqrt(14)},
		"tfidf":  {2 * ln2 * ln2, 2 * ln2 * ln2, 0},
		"tfidfn": {1 / math.Sqrt2, 1 / math.Sqrt2, 0},
	} {
		b := newClassifier(name)
		b.hosts = new(hosts)
		b.learnHosts(profiles)
		var got []float64
		for _, term := range b.transform(nil, sessionOf(3, 1, 7, 100)) {
			got = append(got, term.Weight)
		}
		if !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestTiesGoToTheFirstProfile(t *testing.T) {
	profiles := []linker.Profile{{sessionOf(0, 5)}, {sessionOf(2)}, {sessionOf(2)}}
	guesses, err := new(classifier).Link(t.Context(), profiles, []*linker.Session{sessionOf(1), sessionOf(0, 0, 9)})
	if want := []linker.Link{{Profile: 1, Session: 0}, {Profile: 0, Session: 1}}; err != nil || !slices.Equal(guesses.Claimed, want) {
		t.Errorf("got %v, %v; want %v", guesses.Claimed, err, want)
	}
}

// textbookBayes is the classifier as the paper writes it, on dense counts.
func textbookBayes(b *classifier, profiles [][][]int, session []int) int {
	training := slices.Concat(profiles...)
	visitors := make([]float64, len(session))
	for _, counts := range training {
		for host, n := range counts {
			visitors[host] += float64(min(n, 1))
		}
	}
	vector := func(counts []int) (v []float64) {
		for host, n := range counts {
			x := float64(n)
			if b.tf {
				x = math.Log1p(x)
			}
			if b.idf {
				x *= math.Log(float64(len(training)) / visitors[host])
			}
			if visitors[host] > 0 {
				v = append(v, x)
			}
		}
		if length := floats.Norm(v, 2); b.normalize && length > 0 {
			floats.Scale(1/length, v)
		}
		return v
	}
	x, scores := vector(session), make([]float64, len(profiles))
	for i, profile := range profiles {
		smoothed := slices.Repeat([]float64{1}, len(x))
		for _, counts := range profile {
			floats.Add(smoothed, vector(counts))
		}
		for host := range x {
			scores[i] += x[host] * math.Log(smoothed[host]/floats.Sum(smoothed))
		}
	}
	return firstBest(scores)
}

func TestBayesAgreesWithTheTextbook(t *testing.T) {
	counts := rapid.SliceOfN(rapid.SampledFrom([]int{0, 0, 0, 1, 1, 2, 40}), 6, 6)
	property.Check(t, func(t *rapid.T) {
		b := &classifier{tf: rapid.Bool().Draw(t, "tf"), idf: rapid.Bool().Draw(t, "idf"), normalize: rapid.Bool().Draw(t, "n")}
		dense := rapid.SliceOfN(rapid.SliceOfN(counts, 1, 3), 1, 12).Draw(t, "profiles")
		profiles := make([]linker.Profile, len(dense))
		for i := range dense {
			for _, c := range dense[i] {
				profiles[i] = append(profiles[i], sessionOf(c...))
			}
		}
		for _, c := range rapid.SliceOfN(counts, 1, 4).Draw(t, "sessions") {
			guesses, err := b.Link(t.Context(), profiles, []*linker.Session{sessionOf(c...)})
			if want := textbookBayes(b, dense, c); err != nil || guesses.Claimed[0].Profile != want {
				t.Fatalf("got %v, %v; want profile %d", guesses.Claimed, err, want)
			}
		}
	})
}

func TestBayesTellsApartWhatSinglePrecisionCannot(t *testing.T) {
	profiles := []linker.Profile{{sessionOf(1000, 1001)}, {sessionOf(1000, 1000)}, {sessionOf(1001, 1000)}, {sessionOf(1000, 1000)}}
	guesses, err := new(classifier).Link(t.Context(), profiles, []*linker.Session{sessionOf(7, 7)})
	if err != nil || guesses.Claimed[0].Profile != 1 {
		t.Errorf("got %v, %v", guesses.Claimed, err)
	}
}
