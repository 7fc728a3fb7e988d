package attack

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/parallel"
)

const (
	// tieMargin is how close two scores must be to tie. Without it, the order of a sum would pick the winner.
	tieMargin = 1e-9
	// chunkSize is how many sessions a core takes at a time.
	chunkSize = 32
)

// Bayes is the multinomial naive Bayes classifier of the paper's section 3.2, with the transforms of section 3.3.
// It gives every sample to the likeliest profile, or to the first of several. Its smoothing adds one, its priors are
// equal, and it knows only the hosts of the profiles.
type Bayes struct {
	TF, IDF, Normalize bool

	known  vocabulary
	rarity []float64 // by word, if IDF is set
}

// Observe implements [Linker].
func (*Bayes) Observe(_ context.Context, sessions []hostlog.Session) ([]*Sample, error) {
	samples := make([]*Sample, len(sessions))
	for i := range sessions {
		samples[i] = &Sample{visits: sessions[i].Visits}
	}
	return samples, nil
}

// Forget implements [Linker].
func (*Bayes) Forget() {}

// Link implements [Linker].
//
// A sample x scores the sum of x[h] log((1 + p[h]) / (hosts + total of p)) against a profile p. That splits into a
// sparse product with log(1 + p) and one term that depends on the two totals alone.
func (b *Bayes) Link(ctx context.Context, profiles []Profile, samples []*Sample) (Guesses, error) {
	b.learnHosts(profiles)
	rows, logTotals := make([][]term, len(profiles)), make([]float64, len(profiles))
	err := parallel.Chunks(ctx, len(profiles), chunkSize, func(from, to int) {
		for i := from; i < to; i++ {
			rows[i] = b.sum(profiles[i])
			logTotals[i] = math.Log(float64(max(b.known.size(), 1)) + total(rows[i]))
			for j, t := range rows[i] {
				rows[i][j].weight = math.Log(1 + t.weight)
			}
		}
	})
	if err != nil {
		return Guesses{}, err
	}
	products, links := newIndex(rows, b.known.size()), make([]Link, len(samples))
	err = parallel.Chunks(ctx, len(samples), chunkSize, func(from, to int) {
		scores := make([]float64, len(profiles))
		var query []term
		for i := from; i < to; i++ {
			query = b.transform(query[:0], samples[i])
			floats.ScaleTo(scores, -total(query), logTotals)
			products.addProducts(scores, query)
			links[i] = Link{Profile: firstBest(scores), Sample: i}
		}
	})
	return Guesses{Claimed: links, Forced: links}, err
}

func (b *Bayes) learnHosts(profiles []Profile) {
	b.known.reset()
	b.rarity = b.rarity[:0]
	samples := slices.Concat(profiles...)
	for _, s := range samples {
		for _, v := range s.visits {
			if word := b.known.add(v.Host); b.IDF {
				b.rarity = extend(b.rarity, int(word)+1)
				b.rarity[word]++
			}
		}
	}
	for word, visitors := range b.rarity {
		b.rarity[word] = math.Log(float64(len(samples)) / visitors)
	}
}

// transform appends the vector of s to terms.
func (b *Bayes) transform(terms []term, s *Sample) []term {
	terms = slices.Grow(terms, len(s.visits))
	start, squares := len(terms), 0.0
	for _, v := range s.visits {
		word, ok := b.known.find(v.Host)
		if !ok {
			continue
		}
		weight := float64(v.Count)
		if b.TF {
			weight = logOfNext(v.Count)
		}
		if b.IDF {
			weight *= b.rarity[word]
		}
		terms, squares = append(terms, term{word, weight}), squares+weight*weight
	}
	if b.Normalize && squares > 0 {
		scale(terms[start:], 1/math.Sqrt(squares))
	}
	return terms
}

// sum adds up the vectors of a profile's samples.
func (b *Bayes) sum(profile Profile) []term {
	var terms []term
	for _, s := range profile {
		terms = b.transform(terms, s)
	}
	if len(profile) == 1 {
		return terms
	}
	slices.SortFunc(terms, func(a, b term) int { return cmp.Compare(a.word, b.word) })
	sums := terms[:0]
	for _, t := range terms {
		if last := len(sums) - 1; last >= 0 && sums[last].word == t.word {
			sums[last].weight += t.weight
		} else {
			sums = append(sums, t)
		}
	}
	return sums
}

// smallLogs holds log(1 + n) for the counts that nearly all visits have.
var smallLogs = func() (logs [64]float64) {
	for n := range logs {
		logs[n] = math.Log(float64(1 + n))
	}
	return logs
}()

func logOfNext(count uint32) float64 {
	if int(count) < len(smallLogs) {
		return smallLogs[count]
	}
	return math.Log(1 + float64(count))
}

func total(terms []term) float64 {
	sum := 0.0
	for _, t := range terms {
		sum += t.weight
	}
	return sum
}

func scale(terms []term, factor float64) {
	for i := range terms {
		terms[i].weight *= factor
	}
}

func firstBest(scores []float64) int {
	tied := floats.Max(scores) - tieMargin
	return slices.IndexFunc(scores, func(score float64) bool { return score >= tied })
}
