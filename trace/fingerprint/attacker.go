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

// observeAll takes visits in their order, with the truth and the vector of each.
func (a *attacker) observeAll(visits []Visit, truths []truth, vectors [][]float32) {
	for from := 0; from < len(visits); from += queryBlock {
		to := min(from+queryBlock, len(visits))
		learning := make([]int, 0, queryBlock)
		for _, t := range truths[from:to] {
			learning = append(learning, t.site)
		}
		l := a.means.lookUp(vectors[from:to], learning)
		for i := from; i < to; i++ {
			a.observe(visits[i].Role, truths[i], vectors[i], a.guess(l.nearest(i-from)))
		}
	}
}

// observe is the protocol: the guess is made and scored, and only then does the attacker learn from the label.
func (a *attacker) observe(role Role, t truth, v []float32, g guess) {
	if t.site != nobody && a.watches != nil && !a.watches[t.site] {
		t = truth{site: nobody, bucket: t.site % otherGroups}
	}
	monitored := t.site != nobody
	switch role {
	case Genuine:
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
		a.entry.add(t, g, len(a.means.sites))
	}
}

func (a *attacker) guess(site int, distance float64) guess {
	bin := binOf(distance)
	return guess{nearest: site, bin: bin, named: bin < a.threshold()}
}

func (a *attacker) threshold() int {
	if a.fixedThreshold > 0 {
		return a.fixedThreshold
	}
	return a.tuner.threshold()
}
