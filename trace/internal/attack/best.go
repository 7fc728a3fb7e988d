package attack

import (
	"context"

	"github.com/telltale-privacy/telltale/internal/vec"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/internal/feature"
)

func init() {
	Register(Kind{
		Name: Best, Title: "Best", Embeds: true, KeepsSums: true,
		Summary: "an ensemble that fits itself to the visits at hand",
		New:     func(c Config) (Attack, error) { return newBest(c), nil },
	})
}

// best is Telltale's own attack. No one classifier is the strongest on all traffic, so it runs several,
// and weighs them by how they did on visits that they had not yet learned.
//
// A sample's features are those of each view, then its embedding, and then more that only the forest reads.
type best struct {
	Config
	views []bestView
}

// A bestView is one side of a visit, in which visits are compared on their own.
type bestView struct {
	Member
	features func(*feature.Visit, []float32) []float32
	score    int // its place among a candidate's scores
	from, to int // and among the features
}

func newBest(c Config) *best {
	b := &best{Config: c}
	b.add(Member{"counts", "how much went each way, in all and in bursts"}, (*feature.Visit).Counts, countsScore)
	b.add(Member{"order", "where the outgoing cells lie"}, (*feature.Visit).Order, orderScore)
	b.add(Member{"curve", "the running sum of cells or bytes, as in CUMUL"}, (*feature.Visit).Curve, curveScore)
	if !c.Untimed {
		b.add(Member{"timing", "when cells came, and the gaps between them"}, (*feature.Visit).Timing, timingScore)
	}
	if c.Sized {
		b.add(Member{"sizes", "how often each packet size occurs"}, (*feature.Visit).Sizes, sizesScore)
	}
	return b
}

func (b *best) add(m Member, features func(*feature.Visit, []float32) []float32, score int) {
	size := len(features(new(feature.Visit).Load(trace.Trace{}), nil))
	b.views = append(b.views, bestView{m, features, score, b.handMade(), b.handMade() + size})
}

// handMade returns the number of features in the views.
func (b *best) handMade() int {
	if len(b.views) == 0 {
		return 0
	}
	return b.views[len(b.views)-1].to
}

func (b *best) Members() (members []Member) {
	for _, view := range b.views {
		members = append(members, view.Member)
	}
	members = append(members, Member{NearestMean, "the model's embedding"}, Member{"discriminant", "all of the above"})
	if !b.SumsOnly {
		members = append(members, Member{"forest", "all of the above, and the features of k-FP and CUMUL"})
	}
	return members
}

// memberScores returns the place of each member among a candidate's scores.
func (b *best) memberScores() (places []int) {
	for _, view := range b.views {
		places = append(places, view.score)
	}
	return append(places, cosineScore, wholeScore, forestScore)[:len(b.Members())]
}

func (b *best) Represent(ctx context.Context, samples []Sample) error {
	if len(samples) == 0 {
		return nil
	}
	size := len(samples[0].Embedding)
	err := describe(ctx, samples, func(v *feature.Visit, features []float32) []float32 {
		features = append(b.describe(v, features), make([]float32, size)...)
		if b.SumsOnly {
			return features
		}
		return v.Slots(v.CUMUL(v.KFP(features)))
	})
	if err != nil {
		return err
	}
	for i, s := range samples {
		samples[i].Embedding = s.Features[b.handMade():][:size]
		vec.Normalize(samples[i].Embedding, s.Embedding)
	}
	return nil
}

func (b *best) describe(v *feature.Visit, features []float32) []float32 {
	for _, view := range b.views {
		features = view.features(v, features)
	}
	return features
}
