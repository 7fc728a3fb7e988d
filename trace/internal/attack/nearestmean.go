package attack

import (
	"context"
	"math"

	"github.com/telltale-privacy/telltale/trace/internal/cosine"
)

func init() {
	Register(Kind{
		Name: NearestMean, Title: "Nearest mean", Year: 2022, Embeds: true, KeepsSums: true,
		Summary: "the site whose mean embedding is nearest, as in Cherubin et al.",
		New:     func(c Config) (Attack, error) { return nearestMean{c.HalfLife}, nil },
	})
}

// nearestMean is the rule of Cherubin, Jansen and Troncoso (USENIX Security 2022), after Sirinam et al. (CCS 2019).
// It sees only the embedding, and learns nothing from unmonitored visits.
type nearestMean struct{ halfLife float64 }

func (nearestMean) Represent(_ context.Context, samples []Sample) error {
	for i, s := range samples {
		samples[i] = Sample{Embedding: s.Embedding}
	}
	return nil
}

func (nearestMean) Embed(_ context.Context, samples []Sample) ([][]float32, error) {
	return embeddingsOf(samples), nil
}

func (a nearestMean) Train(ctx context.Context, set TrainingSet) (Classifier, error) {
	m := newSiteMeans(a.halfLife)
	for i, site := range set.Sites {
		if site != Unmonitored {
			m.add(site, set.Samples[i].Embedding)
		}
	}
	return m, ctx.Err()
}

func (a nearestMean) Learner(uint64) Learner { return &meanLearner{means: newSiteMeans(a.halfLife)} }

func embeddingsOf(samples []Sample) [][]float32 {
	vectors := make([][]float32, len(samples))
	for i, s := range samples {
		vectors[i] = s.Embedding
	}
	return vectors
}

// A Separable classifier learns each site on its own, so one for fewer sites takes no new training.
type Separable interface {
	// Among returns the classifier that the visits to these sites alone would have given. It must have learned them all.
	Among(sites []int) Classifier
}

// siteMeans holds the mean embedding of each site.
type siteMeans struct {
	// decay is the share of its weight that a visit loses with each later visit to its site.
	decay float64

	sites []int       // in the order in which they were first learned
	rows  map[int]int // each site's place in sites, sums and units
	sums  [][]float64 // a cosine ignores scale, so a sum serves for a mean
	units cosine.Units
}

func newSiteMeans(halfLife float64) *siteMeans {
	m := &siteMeans{rows: map[int]int{}}
	if halfLife > 0 {
		m.decay = 1 - math.Exp2(-1/halfLife)
	}
	return m
}

// add learns a visit, and returns its site's row.
func (m *siteMeans) add(site int, v []float32) int {
	row, known := m.rows[site]
	if !known {
		row = len(m.sites)
		m.rows[site], m.sites, m.sums = row, append(m.sites, site), append(m.sums, make([]float64, len(v)))
		m.units.Add(v)
	}
	sum := m.sums[row]
	for i, x := range v {
		sum[i] = sum[i]*(1-m.decay) + float64(x)
	}
	cosine.Normalize(m.units.At(row), sum)
	return row
}

func (m *siteMeans) guessOf(nearest cosine.Match) Guess {
	if nearest == cosine.NoMatch {
		return Guess{Site: Unmonitored, Distance: 2, Rejected: true}
	}
	return Guess{Site: m.sites[nearest.Row], Distance: 1 - float64(nearest.Similarity)}
}

func (m *siteMeans) Guess(ctx context.Context, samples []Sample) ([]Guess, error) {
	matches, err := m.units.Nearest(ctx, cosine.Of(embeddingsOf(samples)), nil)
	guesses := make([]Guess, len(samples))
	for i, nearest := range matches {
		guesses[i] = m.guessOf(nearest)
	}
	return guesses, err
}

func (m *siteMeans) Embed(_ context.Context, samples []Sample) ([][]float32, error) {
	return embeddingsOf(samples), nil
}

func (m *siteMeans) Among(sites []int) Classifier {
	rows := make([]int, len(sites))
	for i, site := range sites {
		rows[i] = m.rows[site]
	}
	return &siteMeans{sites: sites, units: m.units.Pick(rows)}
}

// A meanLearner searches for a stretch of the block at a time.
type meanLearner struct {
	means    *siteMeans
	block    []Sample
	search   *cosine.Search // for block[from:to]
	from, to int
}

func (l *meanLearner) Next(ctx context.Context, block []Sample) error {
	l.block, l.search, l.from, l.to = block, nil, 0, 0
	return ctx.Err()
}

func (l *meanLearner) Guess(_ context.Context, i int) (Guess, error) {
	if i >= l.to {
		l.from, l.to = i, min(i+cosine.Block, len(l.block))
		l.search = l.means.units.Search(cosine.Of(embeddingsOf(l.block[l.from:l.to])))
	}
	return l.means.guessOf(l.search.Nearest(i - l.from)), nil
}

func (l *meanLearner) Learn(_ context.Context, i, site int) error {
	if site == Unmonitored {
		return nil
	}
	if row := l.means.add(site, l.block[i].Embedding); i < l.to {
		l.search.Changed(row)
	}
	return nil
}
