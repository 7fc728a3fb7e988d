package attack

// The clues of a pair begin with four views of each channel.
const (
	likenessClues = iota * channels // how alike the two sessions are
	overlapClues                    // how much they share, whatever their sizes
	typicalClues                    // their likeness beyond that of their typical rivals
	closestClues                    // and beyond that of their closest
	channelClues

	pairClues = channelClues + fixedChannels + outlineClues + 2

	// sharpness is how much the closest rivals stand out in a rivalry's soft maximum.
	sharpness = 4
	// evidenceScale stretches the network's output to the range of log-likelihood ratios.
	evidenceScale = 3
	// maxLogRatio keeps sums of ratios from losing their small terms altogether.
	maxLogRatio = 30
)

// A setting is what holds for all pairs of a comparison.
type setting struct {
	daily bool // whether periods are whole days
	lag   int  // how many periods apart the two sides are
}

// A rivalry sums up the likenesses in all pairs of one session. It corrects for sessions that resemble everybody.
type rivalry struct {
	pairs      float32
	mean, peak spectrum // peak is a soft maximum
}

// likenessOf stretches the small cosines, where most pairs are.
func likenessOf(cosine float32) float32 { return 4 * sqrt(cosine+1e-4) }

func (c *comparison) findRivals() {
	for side, samples := range c.sides {
		c.rivals[side] = zeroed(c.rivals[side], len(samples))
	}
	for i := range c.pairs {
		a, b := c.rivalries(i)
		a.pairs, b.pairs = a.pairs+1, b.pairs+1
		for channel, likeness := range &c.pairs[i].likeness {
			power := exp(sharpness * likeness)
			a.mean[channel], b.mean[channel] = a.mean[channel]+likeness, b.mean[channel]+likeness
			a.peak[channel], b.peak[channel] = a.peak[channel]+power, b.peak[channel]+power
		}
	}
	for _, rivals := range c.rivals {
		for i := range rivals {
			r := &rivals[i]
			for channel := range channels {
				r.mean[channel] /= r.pairs
				r.peak[channel] = log(r.peak[channel]) / sharpness
			}
		}
	}
}

func (c *comparison) rivalries(pair int) (a, b *rivalry) {
	ends := c.pairs[pair].ends
	return &c.rivals[earlier][ends[earlier]], &c.rivals[later][ends[later]]
}

// clues sets a column of out for each of some pairs.
func (c *comparison) clues(out *matrix, from, to int, s setting) {
	out.resize(pairClues, to-from)
	var column [pairClues]float32
	column[pairClues-2] = min(c.crowd(), fittedCrowd)/2 - 1.8
	column[pairClues-1] = ln(s.lag) / 2
	for i := from; i < to; i++ {
		a, b := c.rivalries(i)
		p := &c.pairs[i]
		for channel, likeness := range &p.likeness {
			typical := (a.mean[channel] + b.mean[channel]) / 2
			column[likenessClues+channel] = likeness - 1
			column[overlapClues+channel] = log(1+p.overlap[channel])/2 - 0.5
			column[typicalClues+channel] = likeness - typical
			column[closestClues+channel] = likeness - (a.peak[channel]+b.peak[channel])/2 + 1
			if channel < fixedChannels {
				// Where all sessions are much alike, what tells is how much of the remaining distance a pair closes.
				column[channelClues+channel] = ln(4.02-typical) - ln(4.02-likeness)
			}
		}
		first, second := c.portraits(i)
		first.compare((*[outlineClues]float32)(column[channelClues+fixedChannels:]), &second.outline, s.daily)
		out.setColumn(i-from, column[:])
	}
}

// logRatioOf turns the network's output for a pair into the logarithm of a likelihood ratio: how much likelier its
// clues are for one user than for two.
func logRatioOf(output float32) float64 {
	return float64(clamp(evidenceScale*output, -maxLogRatio, maxLogRatio))
}
