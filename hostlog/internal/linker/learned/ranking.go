package learned

import (
	"context"

	"github.com/telltale-privacy/telltale/hostlog/internal/linker/perceptron"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/vec"
)

// The evidence for a pair is judged against that for all other pairs of the two periods. That needs no labels, and lets
// the model adapt to a crowd of any size, and to a log on which its evidence runs too high or too low.
const (
	// runnersUp is how many of a session's candidates, after its best, show what luck can reach.
	runnersUp = 4
	// evidenceUnit brings evidence to the scale of the other scores.
	evidenceUnit = 4

	// largestCrowd is the logarithm of the most sessions in a period that the model was fitted on.
	largestCrowd = 10.35

	crowdFeatures = 10
	linkFeatures  = 4*scores + 4 + crowdFeatures
)

// A standing sums up the scores of one session's candidates.
type standing struct {
	top   [scores][1 + runnersUp]float32 // the highest first
	count int
	// level is the mean of the runners-up, and spread how far the first of them is above the last.
	level, spread [scores]float32
}

func (s *standing) add(p *pair) {
	last := min(s.count, runnersUp)
	for kind, score := range &p.scores {
		top, i := &s.top[kind], last
		if s.count > runnersUp && score <= top[runnersUp] {
			continue
		}
		for ; i > 0 && top[i-1] < score; i-- {
			top[i] = top[i-1]
		}
		top[i] = score
	}
	s.count++
}

func (s *standing) finish() {
	last := max(min(s.count-1, runnersUp), 0)
	first := min(last, 1)
	for kind := range scores {
		for _, score := range s.top[kind][first : last+1] {
			s.level[kind] += score / float32(last+1-first)
		}
		s.spread[kind] = s.top[kind][first] - s.top[kind][last]
	}
}

// A ranking is a comparison with the standing of each of its sessions.
type ranking struct {
	comparison
	standings [2][]standing // by side and position
	crowd     [crowdFeatures]float32
	logPrior  float32 // of a link, if nothing were known but the size of the crowd
}

func (r *ranking) rank() {
	for side, sessions := range r.sides {
		r.standings[side] = scratch.Zeroed(r.standings[side], len(sessions))
	}
	for i := range r.pairs {
		p := &r.pairs[i]
		r.standings[earlier][p.ends[earlier]].add(p)
		r.standings[later][p.ends[later]].add(p)
	}
	var level, lead, farLead, cosineLead, mutual float32
	share := 1 / float32(len(r.sides[earlier])+len(r.sides[later]))
	for _, standings := range r.standings {
		for i := range standings {
			s := &standings[i]
			s.finish()
			level, lead = level+share*s.level[evidenceScore], lead+share*(s.top[evidenceScore][0]-s.level[evidenceScore])
			farLead += share * (s.top[farScore][0] - s.level[farScore])
			cosineLead += share * (s.top[cosineScore][0] - s.level[cosineScore])
		}
	}
	for i := range r.pairs {
		a, b := r.standingsOf(&r.pairs[i])
		if evidence := r.pairs[i].scores[evidenceScore]; evidence > a.top[evidenceScore][1] && evidence > b.top[evidenceScore][1] {
			mutual += 2 * share
		}
	}
	logEarlier, logLater := vec.Log(float32(len(r.sides[earlier]))), vec.Log(float32(len(r.sides[later])))
	r.logPrior = -(logEarlier + logLater) / 2
	r.crowd = [crowdFeatures]float32{
		atMost(-r.logPrior, largestCrowd)/3 - 1.5, atMost(abs(logEarlier-logLater), 3), ln(len(r.periods))/2 - 1.2,
		float32(vec.OneIf(r.hasGraph())),
		level / evidenceUnit, lead / evidenceUnit, farLead, cosineLead, 3*mutual - 1, 1,
	}
}

func (r *ranking) standingsOf(p *pair) (a, b *standing) {
	return &r.standings[earlier][p.ends[earlier]], &r.standings[later][p.ends[later]]
}

// linkFeatures sets the features of a pair among its rivals. They leave out who else wants either session, since the
// matching takes care of that.
func (r *ranking) linkFeatures(features *[linkFeatures]float32, p *pair) {
	a, b := r.standingsOf(p)
	for kind, score := range &p.scores {
		unit := float32(1)
		if kind == evidenceScore {
			unit = 1.0 / evidenceUnit
		}
		low, high := atMost(a.level[kind], b.level[kind]), atLeast(a.level[kind], b.level[kind])
		luck := 0.1 + unit*(a.spread[kind]+b.spread[kind])
		lead := unit * (score - (low+high)/2)
		*(*[4]float32)(features[4*kind:]) = [...]float32{
			unit * score, unit * (score - low), unit * (score - high), 2 * lead / (abs(lead) + 4*luck),
		}
	}
	x, y := r.session(earlier, p.ends[earlier]), r.session(later, p.ends[later])
	*(*[4]float32)(features[4*scores:]) = [...]float32{
		atMost(x.alone, y.alone), atLeast(x.alone, y.alone),
		atMost(x.sizes[sharedSize], y.sizes[sharedSize]), atLeast(x.sizes[sharedSize], y.sizes[sharedSize]),
	}
	*(*[crowdFeatures]float32)(features[4*scores+4:]) = r.crowd
}

// baseOdds returns the logarithm of a link's odds before the model corrects them for the other pairs.
func (r *ranking) baseOdds(p *pair) float32 { return p.scores[evidenceScore] + r.logPrior }

// judge calls use, concurrently, with each pair and the logarithm of its odds against either session having no partner.
func (r *ranking) judge(ctx context.Context, links perceptron.Network, use func(pair int, logOdds float32)) error {
	return parallel.Chunks(ctx, len(r.pairs), 32*pairBatch, func(from, to int) {
		work := passes.Get()
		defer passes.Put(work)
		for ; from < to; from += pairBatch {
			pairs := r.pairs[from:min(from+pairBatch, to)]
			features := work.Begin(len(pairs), linkFeatures)
			for i := range pairs {
				r.linkFeatures((*[linkFeatures]float32)(features[i*linkFeatures:]), &pairs[i])
			}
			outputs := links.Forward(work)
			for i := range pairs {
				use(from+i, clamp(r.baseOdds(&pairs[i])+outputScale*outputs[i*perceptron.Width], -maxLogRatio, maxLogRatio))
			}
		}
	})
}
