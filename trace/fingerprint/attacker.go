package fingerprint

// A truth is what a visit's label says.
type truth struct {
	site int // its number among the monitored sites, or nobody
	// bucket is one of otherGroups. All visits to one unmonitored site share it, and are resampled together.
	bucket int
}

// A guess is an attacker's answer for one trace. It never leaves this package.
type guess struct {
	nearest int  // the site with the nearest mean, or nobody
	bin     int  // the distance to that mean
	named   bool // false stands for "unmonitored"
}

// An attacker runs the online protocol for one monitored set and one way of learning.
type attacker struct {
	model   int          // which of the stream's models it uses
	watches map[int]bool // a subset of the monitored sites, or nil for all of them
	// seeded says that it learns from crawled visits, and frozen that it learns from no others.
	seeded, frozen bool
	fixedThreshold int // in bins; 0 leaves it to the tuner

	means       means
	tuner       tuner
	exit, entry tally
}

// observe is the protocol: guess, score the guess, and only then learn from the label.
func (a *attacker) observe(role Role, t truth, v []float32) {
	if t.site != nobody && a.watches != nil && !a.watches[t.site] {
		t = truth{site: nobody, bucket: t.site % otherGroups}
	}
	monitored := t.site != nobody
	switch role {
	case Genuine:
		g := a.guess(v)
		a.exit.add(t, g, len(a.means.sites))
		a.tuner.add(g.bin, monitored, monitored && g.nearest == t.site)
		if monitored && !a.frozen {
			a.means.learn(t.site, v)
		}
	case Crawled:
		if monitored && a.seeded {
			a.means.learn(t.site, v)
		}
	case AtEntry:
		a.entry.add(t, a.guess(v), len(a.means.sites))
	}
}

func (a *attacker) guess(v []float32) guess {
	site, distance := a.means.nearest(v)
	bin := binOf(distance)
	return guess{nearest: site, bin: bin, named: bin < a.threshold()}
}

func (a *attacker) threshold() int {
	if a.fixedThreshold > 0 {
		return a.fixedThreshold
	}
	return a.tuner.threshold()
}
