package attack

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/vec"
	"github.com/telltale-privacy/telltale/trace/internal/discriminant"
	"github.com/telltale-privacy/telltale/trace/internal/feature"
	"github.com/telltale-privacy/telltale/trace/internal/forest"
	"github.com/telltale-privacy/telltale/trace/internal/neural"
)

// The scores of a candidate site. Higher is likelier, and a member that is missing gives 0.
const (
	wholeScore = iota // the discriminant on all features
	countsScore
	orderScore
	curveScore // the nearest mean of those features
	timingScore
	sizesScore
	embeddingScore // the discriminant on the embedding
	cosineScore    // the nearest mean
	contrastScore  // the same, times the embeddings' spread: on traffic that a model does not know, they bunch up
	forestScore
	networkScore
	noveltyScore    // one over the visits learned
	popularityScore // their logarithm
	scoreCount
)

// scores are what the members make of one visit.
type scores struct {
	sites      []int // the candidates
	candidates [][]float64
	spread     float64 // of the sites' embeddings
	// How sure the forest and the network are that it went to no monitored site.
	forestRejects, networkRejects float64
}

// addNetwork takes the network's probability for each site, and then for none.
func (s *scores) addNetwork(probabilities []float32) {
	s.networkRejects = float64(probabilities[len(probabilities)-1])
	for i, site := range s.sites {
		s.candidates[i][networkScore] = logOdds(probabilities[site])
	}
}

// members are the classifiers of the attack best.
type members struct {
	*best
	sites   []int       // by class
	classes map[int]int // by site
	rng     *rand.Rand
	// jittered is how many sites show the discriminant how visits may vary, before it has seen any site twice.
	jittered int

	model  *discriminant.Model
	places []int // of each of its views among the scores

	forest *forest.Forest // its classes are 0 for unmonitored, and then the model's; may be nil
	grown  int            // on that many of those

	network *neural.Tuned // may be nil
}

func (b *best) newMembers(example Sample, seed uint64) *members {
	from, to := b.handMade(), b.handMade()+len(example.Embedding)
	m := &members{best: b, classes: map[int]int{}, rng: rand.New(rand.NewPCG(seed, 4)), jittered: 48}
	m.places = []int{wholeScore, embeddingScore, cosineScore}
	views := []discriminant.View{{To: to}, {From: from, To: to}, {From: from, To: to, Metric: discriminant.Cosine}}
	for _, view := range b.views {
		views, m.places = append(views, discriminant.View{From: view.from, To: view.to}), append(m.places, view.score)
		if view.score == curveScore {
			views[len(views)-1].Metric = discriminant.Euclidean
		}
	}
	m.model = discriminant.New(views, newSiteMeans(b.HalfLife).decay)
	return m
}

// enroll returns the class of a visit's site, or -1 for none. The model must learn the visit next.
func (m *members) enroll(s Sample, site int) int {
	class, known := m.classes[site]
	if site == Unmonitored {
		return -1
	}
	if known {
		return class
	}
	if len(m.sites) < m.jittered {
		var v feature.Visit
		for range 2 {
			m.model.Suppose(s.Features, append(m.describe(v.Load(feature.Jitter(s.Trace, m.rng)), nil), s.Embedding...))
		}
	}
	m.classes[site], m.sites = len(m.sites), append(m.sites, site)
	return len(m.sites) - 1
}

func (m *members) growForest(ctx context.Context, rows [][]float32, classes []int, trees int) (err error) {
	if trees == 0 {
		return nil
	}
	shifted := make([]int, len(classes))
	for i, class := range classes {
		shifted[i] = class + 1
	}
	m.forest, err = forest.Grow(ctx, rows, shifted, forest.Options{Trees: trees, Extra: true, Seed: m.rng.Uint64()})
	m.grown = len(m.sites)
	return err
}

// A comparison is a few samples that are being scored.
type comparison struct {
	*members
	*discriminant.Comparison
	leaves [][]int32
	votes  []float32
}

func (m *members) compare(ctx context.Context, samples []Sample, toLearn int) (c *comparison, err error) {
	rows := featuresOf(samples)
	c = &comparison{members: m, Comparison: m.model.Compare(rows, toLearn), votes: make([]float32, m.grown+1)}
	if m.forest != nil {
		c.leaves, err = m.forest.Leaves(ctx, rows)
	}
	return c, err
}

// scoreAll calls use for each sample, on all cores.
func (m *members) scoreAll(ctx context.Context, samples []Sample, use func(i int, s scores)) error {
	var learned [][]float32
	if m.network != nil {
		var err error
		if learned, _, err = m.network.Predict(ctx, tracesOf(samples)); err != nil {
			return err
		}
	}
	return parallel.Chunks(ctx, len(samples), discriminant.Block, func(from, to int) {
		c, err := m.compare(ctx, samples[from:to], 0)
		for i := from; i < to && err == nil; i++ { // it fails only with ctx, which Chunks reports
			s := c.score(i - from)
			if learned != nil {
				s.addNetwork(learned[i])
			}
			use(i, s)
		}
	})
}

func (c *comparison) score(i int) (s scores) {
	clear(c.votes)
	if c.forest != nil {
		c.forest.Vote(c.leaves[i], c.votes)
		s.forestRejects = float64(c.votes[0])
	}
	classes, spread := c.Candidates(i), float64(c.Spread(slices.Index(c.places, cosineScore)))
	flat := make([]float64, len(classes)*scoreCount)
	s.sites, s.candidates = make([]int, len(classes)), make([][]float64, len(classes))
	for j, class := range classes {
		row, visits := flat[j*scoreCount:][:scoreCount], float64(c.Weight(class))
		correction := visits / (visits + 1)
		for view, place := range c.places {
			switch distance := float64(c.Distance(i, class, view)); place {
			case cosineScore:
				row[place] = 1 - distance
			case curveScore:
				row[place] = distance
			default: // a mean of few visits is itself off the mark, and the logarithm keeps one odd feature from deciding
				row[place] = -ln(distance*correction + 0.02)
			}
		}
		if c.forest != nil && class < c.grown {
			row[forestScore] = logOdds(c.votes[class+1])
		} else if c.forest != nil { // the site came after the forest, which so cannot rule it out
			row[forestScore] = logOdds(slices.Max(c.votes[1:]) / 2)
		}
		row[contrastScore] = row[cosineScore] * spread
		row[noveltyScore], row[popularityScore] = 1/visits, ln(visits)
		s.sites[j], s.candidates[j] = c.sites[class], row
	}
	s.spread = spread
	s.rewardMatches(min(4*math.Pow(1-spread, 4), 1)) // less where the model tells the sites apart
	return s
}

// rewardMatches turns the distances between curves into scores. Curves vary too much to go by, except where a page
// loads alike each time. So a site scores only if it is near, and most if it is several times nearer than any other.
func (s scores) rewardMatches(weight float64) {
	const near = 0.003
	first, second := math.Inf(1), 1.0
	for _, candidate := range s.candidates {
		if d := candidate[curveScore]; d < second || d < first {
			first, second = min(first, d), min(second, max(first, d))
		}
	}
	for _, candidate := range s.candidates {
		d, lead := candidate[curveScore], 0.0
		if d < second {
			lead = max(ln((second+2e-6)/(d+2e-6)/2), 0)
		}
		candidate[curveScore] = weight * (ln(1+near/(d+1e-5))/12 + lead*near/(near+d))
	}
}

// logOdds turns a member's probability into a score from 0 up. No member alone can rule a site out.
func logOdds(p float32) float64 { return float64(vec.Log(1 + p/0.02)) }

// ln is precise enough for a score, and saves a tenth of the time.
func ln(x float64) float64 { return float64(vec.Log(float32(x))) }
