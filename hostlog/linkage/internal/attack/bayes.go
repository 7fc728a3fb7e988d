package attack

import (
	"context"
	"math"
	"slices"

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
// sparse product with log(1 + p), and the total of x times a term of p alone, which is treated as one more word.
func (b *Bayes) Link(ctx context.Context, profiles []Profile, samples []*Sample) (Guesses, error) {
	b.learnHosts(profiles)
	products := indexes.get()
	defer indexes.put(products)
	rows, logTotals, extra := products.blank(len(profiles)), make([]float64, len(profiles)), uint32(b.known.size())
	err := parallel.Chunks(ctx, len(profiles), chunkSize, func(from, to int) {
		for i := from; i < to; i++ {
			rows[i] = b.sum(rows[i][:0], profiles[i])
			logTotals[i] = math.Log(float64(max(b.known.size(), 1)) + total(rows[i]))
			takeLogsOfNext(rows[i])
		}
	})
	if err != nil {
		return Guesses{}, err
	}
	highest := slices.Max(logTotals) // adding it to all changes no rank, and leaves no weight below zero
	for i := range rows {
		rows[i] = append(rows[i], term{extra, highest - logTotals[i]})
	}
	products.build(int(extra) + 1)
	links := make([]Link, len(samples))
	err = products.multiply(ctx, len(samples), func(terms []term, i int) []term {
		terms = b.transform(terms, samples[i])
		return append(terms, term{extra, total(terms)})
	}, func(i int, query []term, scores []float32) {
		links[i] = Link{Profile: likeliest(rows, query, scores), Sample: i}
	})
	return Guesses{Claimed: links, Forced: links}, err
}

// A runoff is the scratch of likeliest.
type runoff struct {
	rows    []int
	scores  []float64
	weights []float64 // by word; all zero between uses
}

var runoffs spares[runoff]

// likeliest returns the first of the rows whose product with query is the highest. It is given those products in single
// precision, and works out again the ones that rounding may have put behind.
func likeliest(rows [][]term, query []term, rough []float32) int {
	last := query[len(query)-1] // has the highest word, and the total
	if last.weight == 0 {
		return 0
	}
	r := runoffs.get()
	defer runoffs.put(r)
	r.rows, r.scores = r.rows[:0], r.scores[:0]
	// No term is negative, so each can put a sum off by its last bit at most.
	slack, bar := 1-float32(len(query)+4)/(1<<22), float32(-1)
	for row := 0; row < len(rough); row = nextAbove(rough, row+1, bar) {
		r.rows, bar = append(r.rows, row), atLeast(bar, rough[row]*slack-2*tieMargin)
	}
	if r.rows = slices.DeleteFunc(r.rows, func(row int) bool { return rough[row] < bar }); len(r.rows) == 1 {
		return r.rows[0]
	}
	r.weights = extend(r.weights, int(last.word)+1)
	for _, t := range query {
		r.weights[t.word] = t.weight
	}
	for _, row := range r.rows {
		score := 0.0
		for _, t := range rows[row] {
			score += t.weight * r.weights[t.word]
		}
		r.scores = append(r.scores, score)
	}
	for _, t := range query {
		r.weights[t.word] = 0
	}
	return r.rows[firstBest(r.scores)]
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
	terms = slices.Grow(terms, len(s.visits)+1)
	start := len(terms)
	for _, v := range s.visits {
		if word, ok := b.known.find(v.Host); ok {
			terms = append(terms, term{word, float64(v.Count)})
		}
	}
	own, squares := terms[start:], 0.0
	if b.TF {
		takeLogsOfNext(own)
	}
	for i := range own {
		if b.IDF {
			own[i].weight *= b.rarity[own[i].word]
		}
		squares += own[i].weight * own[i].weight
	}
	if b.Normalize && squares > 0 {
		scale(own, 1/math.Sqrt(squares))
	}
	return terms
}

// sum adds up the vectors of a profile's samples, in terms, which is empty.
func (b *Bayes) sum(terms []term, profile Profile) []term {
	for _, s := range profile {
		terms = b.transform(terms, s)
	}
	if len(profile) == 1 {
		return terms
	}
	spare := lookups.get()
	defer lookups.put(spare)
	*spare = extend(*spare, b.known.size())
	sums, placeOf := terms[:0], *spare
	for _, t := range terms {
		if placeOf[t.word] == 0 {
			sums = append(sums, t)
			placeOf[t.word] = int32(len(sums))
		} else {
			sums[placeOf[t.word]-1].weight += t.weight
		}
	}
	for _, t := range sums {
		placeOf[t.word] = 0
	}
	return sums
}

// takeLogsOfNext replaces each weight by log(1 + weight). A vector has few different ones, so they are remembered.
func takeLogsOfNext(terms []term) {
	var known [32]struct{ weight, log float64 }
	for i, t := range terms {
		k := &known[math.Float64bits(t.weight)*0x9e3779b97f4a7c15>>59]
		if k.weight != t.weight {
			k.weight, k.log = t.weight, math.Log(1+t.weight)
		}
		terms[i].weight = k.log
	}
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
	tied := slices.Max(scores) - tieMargin
	return slices.IndexFunc(scores, func(score float64) bool { return score >= tied })
}
