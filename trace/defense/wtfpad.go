package defense

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/defense/internal/link"
)

var wtfPadKind = kind{name: "wtf-pad", summary: "fills unusual gaps with false bursts", presets: func() []preset {
	return []preset{{"", &wtfPad{1}}}
}}

// wtfPad is WTF-PAD (Juarez et al., ESORICS 2016), with the histograms of its authors' configuration normal_rcv.
type wtfPad struct {
	// scale multiplies every timeout. Below 1, more gaps are filled.
	scale float64
}

func (w *wtfPad) settings() []setting { return []setting{{"scale", &w.scale, 0.01, 100}} }

func (w *wtfPad) simulate(t trace.Trace, l *Link, rng *rand.Rand) (trace.Trace, error) {
	client := &adaptivePadder{wtfPad: w, rng: rng, full: &wtfPadHistograms[0]}
	proxy := &adaptivePadder{wtfPad: w, rng: rng, full: &wtfPadHistograms[1]}
	padded, err := l.runUntilLoaded(t, client, proxy)
	if l != nil || err != nil {
		return padded, err
	}
	// A link sorts the real cells of one instant by direction, and the paper leaves them as they are.
	return withDummies(t, slices.DeleteFunc(cellsOf(padded), func(c cell) bool { return !c.dummy })), nil
}

// wtfPadHistograms is indexed by side, by state (burst, gap) and by what the side just did (sent, received).
// Infinity has 1/n of the other bins' tokens in a burst and 1/(n-1) in a gap, where n is 9, 21, 19 and 34.
var wtfPadHistograms = [2][2][2]histogram{{
	{newHistogram(0.001564159, 0.052329599, 9), newHistogram(0.0000128746, 0.0009227229, 9)},
	{newHistogram(0.06129599, 0.03995375, 20), newHistogram(0.0001368523, 0.000923319, 20)},
}, {
	{newHistogram(0.00003600121, 0.02753485, 19), newHistogram(0.000004053116, 0.01264329, 19)},
	{newHistogram(0.01325997, 0.0973761, 33), newHistogram(0.01325997, 0.0126454036, 33)},
}}

const bins = 30

// A histogram holds tokens for timeouts. Bin 0 is infinity, and bin i ends at edge(i) and begins at edge(i+1).
type histogram struct {
	tokens [1 + bins]int32
	total  int32
}

// edge halves down from 10 seconds.
func edge(bin int) float64 {
	if bin > bins {
		return 0
	}
	return 20 / float64(int64(1)<<bin)
}

// newHistogram gives each bin its expected share of 10,000 normal draws.
func newHistogram(mean, deviation float64, tokensPerInfinity int32) (h histogram) {
	normal := distuv.Normal{Mu: mean, Sigma: deviation}
	for bin := 1; bin <= bins; bin++ {
		h.tokens[bin] = int32(math.Round(10_000 * (normal.CDF(edge(bin)) - normal.CDF(edge(bin+1)))))
		h.total += h.tokens[bin]
	}
	h.tokens[0] = (h.total + tokensPerInfinity - 1) / tokensPerInfinity
	h.total += h.tokens[0]
	return h
}

// take removes a random token, and returns a timeout in seconds from its bin.
func (h *histogram) take(rng *rand.Rand) (timeout float64, finite bool) {
	bin := 0
	for token := rng.Int32N(h.total); token >= h.tokens[bin]; bin++ {
		token -= h.tokens[bin]
	}
	h.tokens[bin]--
	h.total--
	low := edge(bin + 1)
	return low + rng.Float64()*(edge(bin)-low), bin > 0
}

// The states of adaptive padding.
const (
	idle = iota
	inBurst
	inGap
)

// An adaptivePadder is one side of WTF-PAD.
type adaptivePadder struct {
	*wtfPad
	rng      *rand.Rand
	full     *[2][2]histogram
	left     [2][2]histogram
	state    int
	deadline time.Duration // of the next dummy
}

func (p *adaptivePadder) Start(*link.Side) uint16 {
	p.deadline = link.Never
	return 1<<link.NormalSent | 1<<link.PaddingSent | 1<<link.TunnelRecv
}

func (p *adaptivePadder) Handle(s *link.Side, e link.Event, _ int) {
	planned, received := p.deadline, 0
	switch {
	case e == link.TunnelRecv:
		received = 1
	case e == link.PaddingSent:
		p.state, p.deadline, planned = inGap, link.Never, link.Never
	case p.state == inGap:
		p.state, p.deadline = idle, link.Never
	default:
		p.state, p.deadline = inBurst, link.Never
	}
	if p.state != idle {
		h := &p.left[p.state-inBurst][received]
		if h.total == 0 {
			*h = p.full[p.state-inBurst][received]
		}
		if timeout, finite := h.take(p.rng); finite {
			p.deadline = min(p.deadline, s.Now()+seconds(timeout*p.scale))
		} else {
			p.state--
		}
	}
	if p.deadline != planned {
		s.Pad(0, p.deadline, link.Flags{})
	}
}
