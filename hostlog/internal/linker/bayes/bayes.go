// Package bayes is the linker of Herrmann, Gerber, Banse and Federrath (2010): the multinomial naive Bayes classifier of
// their section 3.2, with the transforms of section 3.3.
package bayes

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker"
	"github.com/telltale-privacy/telltale/hostlog/internal/linker/sparse"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/vec"
)

const (
	// tieMargin is how close two scores must be to tie. Without it, the order of a sum would pick the winner.
	tieMargin = 1e-9
	// chunkSize is how many sessions a core takes at a time.
	chunkSize = 32
)

// Name is what users call this linker.
const Name = "paper"

// Kinds returns the linker under each transform, in the paper's order. In their names, tf stands for the logarithm of
// counts, idf for weights that favor rare hosts, and n for vectors of length 1. The default is the paper's best.
func Kinds() (kinds []linker.Kind) {
	for _, t := range []string{"none", "n", "idf", "idfn", "tf", "tfn", "tfidf", "tfidfn"} {
		kinds = append(kinds, linker.Kind{
			Name: Name, Variant: t, Default: t == "tfn", Independent: true,
			New: func(hostlog.Cut, uint64) linker.Linker { return newClassifier(t) },
		})
	}
	return kinds
}

// A classifier gives every session to the likeliest profile, or to the first of several. Its smoothing adds one, its
// priors are equal, and it knows only the hosts of the profiles.
type classifier struct {
	tf, idf, normalize bool
	*hosts             // during Link
}

// hosts are those of the profiles.
type hosts struct {
	known  linker.Vocabulary
	rarity []float64 // by word, if idf is set
}

// hostTables lends them, since the transforms take turns.
var hostTables scratch.Pool[hosts]

func newClassifier(transform string) classifier {
	return classifier{
		tf: strings.HasPrefix(transform, "tf"), idf: strings.Contains(transform, "idf"), normalize: strings.HasSuffix(transform, "n"),
	}
}

// Observe implements [linker.Linker]. The paper's linker learns from the profiles alone.
func (classifier) Observe(context.Context, []linker.Period) error { return nil }

// Link implements [linker.Linker].
//
// A session x scores the sum of x[h] log((1 + p[h]) / (hosts + total of p)) against a profile p. That splits into a
// sparse product with log(1 + p), and the total of x times a term of p alone, which is treated as one more word.
func (b classifier) Link(ctx context.Context, profiles []linker.Profile, sessions []*linker.Session) (linker.Guesses, error) {
	b.hosts = hostTables.Get()
	defer hostTables.Put(b.hosts)
	b.learnHosts(profiles)
	products := sparse.Indexes.Get()
	defer sparse.Indexes.Put(products)
	rows, logTotals, extra := products.Blank(len(profiles)), make([]float64, len(profiles)), uint32(b.known.Size())
	err := parallel.Chunks(ctx, len(profiles), chunkSize, func(from, to int) {
		for i := from; i < to; i++ {
			rows[i] = b.sum(rows[i][:0], profiles[i])
			logTotals[i] = math.Log(float64(max(b.known.Size(), 1)) + total(rows[i]))
			takeLogsOfNext(rows[i])
		}
	})
	if err != nil {
		return linker.Guesses{}, err
	}
	highest := slices.Max(logTotals) // adding it to all changes no rank, and leaves no weight below zero
	for i := range rows {
		rows[i] = append(rows[i], sparse.Term{Word: extra, Weight: highest - logTotals[i]})
	}
	products.Build(int(extra) + 1)
	links := make([]linker.Link, len(sessions))
	err = products.Multiply(ctx, len(sessions), func(terms []sparse.Term, i int) []sparse.Term {
		terms = b.transform(terms, sessions[i])
		return append(terms, sparse.Term{Word: extra, Weight: total(terms)})
	}, func(i int, query []sparse.Term, scores []float32) {
		links[i] = linker.Link{Profile: likeliest(rows, query, scores), Session: i}
	})
	return linker.Guesses{Claimed: links, Forced: links}, err
}

// A runoff is the scratch of likeliest.
type runoff struct {
	rows    []int
	scores  []float64
	weights []float64 // by word; all zero between uses
}

var runoffs scratch.Pool[runoff]

// likeliest returns the first of the rows whose product with query is the highest. It is given those products in single
// precision, and works out again the ones that rounding may have put behind.
func likeliest(rows [][]sparse.Term, query []sparse.Term, rough []float32) int {
	last := query[len(query)-1] // has the highest word, and the total
	if last.Weight == 0 {
		return 0
	}
	r := runoffs.Get()
	defer runoffs.Put(r)
	r.rows, r.scores = r.rows[:0], r.scores[:0]
	// No term is negative, so each can put a sum off by its last bit at most.
	slack, bar := 1-float32(len(query)+4)/(1<<22), float32(-1)
	for row := 0; row < len(rough); row = vec.NextAbove(rough, row+1, bar) {
		r.rows, bar = append(r.rows, row), max(bar, rough[row]*slack-2*tieMargin)
	}
	if r.rows = slices.DeleteFunc(r.rows, func(row int) bool { return rough[row] < bar }); len(r.rows) == 1 {
		return r.rows[0]
	}
	r.weights = scratch.Extend(r.weights, int(last.Word)+1)
	for _, t := range query {
		r.weights[t.Word] = t.Weight
	}
	for _, row := range r.rows {
		score := 0.0
		for _, t := range rows[row] {
			score += t.Weight * r.weights[t.Word]
		}
		r.scores = append(r.scores, score)
	}
	for _, t := range query {
		r.weights[t.Word] = 0
	}
	return r.rows[firstBest(r.scores)]
}

func (b classifier) learnHosts(profiles []linker.Profile) {
	b.known.Reset()
	b.rarity = b.rarity[:0]
	sessions := slices.Concat(profiles...)
	for _, s := range sessions {
		for _, v := range s.Visits {
			if word := b.known.Add(v.Host); b.idf {
				b.rarity = scratch.Extend(b.rarity, int(word)+1)
				b.rarity[word]++
			}
		}
	}
	for word, visitors := range b.rarity {
		b.rarity[word] = math.Log(float64(len(sessions)) / visitors)
	}
}

// transform appends the vector of s to terms.
func (b classifier) transform(terms []sparse.Term, s *linker.Session) []sparse.Term {
	terms = slices.Grow(terms, len(s.Visits)+1)
	start := len(terms)
	for _, v := range s.Visits {
		if word, ok := b.known.Find(v.Host); ok {
			terms = append(terms, sparse.Term{Word: word, Weight: float64(v.Count)})
		}
	}
	own, squares := terms[start:], 0.0
	if b.tf {
		takeLogsOfNext(own)
	}
	for i := range own {
		if b.idf {
			own[i].Weight *= b.rarity[own[i].Word]
		}
		squares += own[i].Weight * own[i].Weight
	}
	if b.normalize && squares > 0 {
		scale(own, 1/math.Sqrt(squares))
	}
	return terms
}

// lookups lends tables from words to positions that count from 1. They are all zero between uses.
var lookups scratch.Pool[[]int32]

// sum adds up the vectors of a profile's sessions, in terms, which is empty.
func (b classifier) sum(terms []sparse.Term, profile linker.Profile) []sparse.Term {
	for _, s := range profile {
		terms = b.transform(terms, s)
	}
	if len(profile) == 1 {
		return terms
	}
	spare := lookups.Get()
	defer lookups.Put(spare)
	*spare = scratch.Extend(*spare, b.known.Size())
	sums, placeOf := terms[:0], *spare
	for _, t := range terms {
		if placeOf[t.Word] == 0 {
			sums = append(sums, t)
			placeOf[t.Word] = int32(len(sums))
		} else {
			sums[placeOf[t.Word]-1].Weight += t.Weight
		}
	}
	for _, t := range sums {
		placeOf[t.Word] = 0
	}
	return sums
}

// takeLogsOfNext replaces each weight by log(1 + weight). A vector has few different ones, so they are remembered.
func takeLogsOfNext(terms []sparse.Term) {
	var known [32]struct{ weight, log float64 }
	for i, t := range terms {
		k := &known[math.Float64bits(t.Weight)*0x9e3779b97f4a7c15>>59]
		if k.weight != t.Weight {
			k.weight, k.log = t.Weight, math.Log(1+t.Weight)
		}
		terms[i].Weight = k.log
	}
}

func total(terms []sparse.Term) float64 {
	sum := 0.0
	for _, t := range terms {
		sum += t.Weight
	}
	return sum
}

func scale(terms []sparse.Term, factor float64) {
	for i := range terms {
		terms[i].Weight *= factor
	}
}

func firstBest(scores []float64) int {
	tied := slices.Max(scores) - tieMargin
	return slices.IndexFunc(scores, func(score float64) bool { return score >= tied })
}
