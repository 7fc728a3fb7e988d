package fingerprint

import (
	"context"
	"slices"

	"github.com/telltale-privacy/telltale/result"
	"github.com/telltale-privacy/telltale/trace"
)

// A course is the two experiments that every attack of a trial goes through: [FewShot] with 5 shots, and [Audit].
// It is laid out on the undefended traces, so that all attacks meet the same splits and the same order.
type course struct {
	seed   uint64
	world  *closedWorld
	stream []Visit
	truths []truth // of the stream
	// warnings say why a closed-world figure is undefined or leaves sites out.
	warnings []string
}

// newCourse takes traces that have passed a screen.
func newCourse(data *trace.Dataset, seed uint64) (c *course, err error) {
	c = &course{seed: seed}
	if c.world, err = newClosedWorld(shuffledLabeled(data.Traces, seed)); err != nil {
		return nil, err
	}
	c.stream, _ = inStreamOrder(data, seed)
	sites := newRegister(nil, true)
	for _, v := range c.stream {
		c.truths = append(c.truths, sites.truth(v))
	}
	return c, nil
}

// judge completes an attack with its results, given its vector for each trace.
func (c *course) judge(ctx context.Context, a attack, vectors [][]float32) (attack, error) {
	inWorld, err := Given(vectors).embed(ctx, c.world.visits, nil)
	if err != nil {
		return a, err
	}
	var closed result.Result
	a.accuracy, a.chance = c.world.addShots(&closed, c.world.tryShots(ctx, inWorld, usualShots, c.seed), c.seed)
	c.warnings = closed.Warnings

	inStream, err := Given(vectors).embed(ctx, c.stream, nil)
	if err != nil {
		return a, err
	}
	online := &attacker{}
	online.exit.private = slices.ContainsFunc(c.stream, func(v Visit) bool { return v.Private })
	online.observeAll(c.stream, c.truths, inStream)
	a.open = online.exit.scores(c.seed)
	return a, ctx.Err()
}
