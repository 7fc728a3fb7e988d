package online

import "github.com/telltale-privacy/telltale/trace/internal/visit"

// outcomes counts scored guesses. The counts are floats, so that a resample can weigh them.
type outcomes struct {
	// Visits to monitored sites:
	right, confused, missed float64 // given their site, another site, or "unmonitored"
	// Other visits:
	falseAlarms, dismissed float64 // given a site, or "unmonitored"
}

func outcomeOf(t visit.Truth, g guess) outcomes {
	switch {
	case !t.Monitored() && g.named:
		return outcomes{falseAlarms: 1}
	case !t.Monitored():
		return outcomes{dismissed: 1}
	case !g.named:
		return outcomes{missed: 1}
	case g.Site == t.Site:
		return outcomes{right: 1}
	default:
		return outcomes{confused: 1}
	}
}

func (o outcomes) plus(weight float64, p outcomes) outcomes {
	return outcomes{
		o.right + weight*p.right, o.confused + weight*p.confused, o.missed + weight*p.missed,
		o.falseAlarms + weight*p.falseAlarms, o.dismissed + weight*p.dismissed,
	}
}

func (o outcomes) monitored() float64   { return o.right + o.confused + o.missed }
func (o outcomes) unmonitored() float64 { return o.falseAlarms + o.dismissed }
func (o outcomes) named() float64       { return o.right + o.confused + o.falseAlarms }
func (o outcomes) traces() float64      { return o.monitored() + o.unmonitored() }

func (o outcomes) accuracy() float64       { return (o.right + o.dismissed) / o.traces() }
func (o outcomes) baseline() float64       { return o.unmonitored() / o.traces() }
func (o outcomes) precision() float64      { return o.right / o.named() }
func (o outcomes) recall() float64         { return o.right / o.monitored() }
func (o outcomes) f1() float64             { return claims{o.named(), o.right}.f1(o.monitored()) }
func (o outcomes) falseAlarmRate() float64 { return o.falseAlarms / o.unmonitored() }

// precisionAt returns the precision if baseRate of all visits went to monitored sites.
// It is Wang's r-precision (IEEE S&P 2020), with r = (1 - baseRate) / baseRate.
func (o outcomes) precisionAt(baseRate float64) float64 {
	r := (1 - baseRate) / baseRate
	return o.right / (o.right + o.confused + r*o.falseAlarmRate()*o.monitored())
}

// Intervals resample groups of traces. Each monitored site is a group, and shares it only if there are
// more than siteGroups of them. Each bucket of unmonitored sites is a further group.
const siteGroups = 256

func groupOf(t visit.Truth) int {
	if !t.Monitored() {
		return siteGroups + t.Bucket
	}
	return t.Site % siteGroups
}

// A group holds the outcomes of its traces, and a histogram of the distances of their guesses.
type group struct {
	outcomes
	distances [bins + 1]binCounts
	members   []float64 // the visits for which an ensemble, and then each of its members, found the right site
}

// binCounts counts the traces of a bin, and those of them whose likeliest site was their own.
type binCounts struct{ all, right uint32 }

// A siteTally is the outcomes of one monitored site.
type siteTally struct {
	traces, right int
	mistakenFor   int // other visits that were given this site
}

// A tally keeps all that is known of an attacker's guesses. Its size does not grow with their number.
type tally struct {
	private bool // some of the traces are other people's
	members int  // of the attack, if it is an ensemble
	total   outcomes
	groups  [siteGroups + visit.Buckets]*group
	sites   []siteTally
	history history
}

// tooFew reports whether a rate over n traces would be about single circuits of other people, and no aggregate.
func (y *tally) tooFew(n float64) bool { return y.private && n > 0 && n < minAggregate }

func (y *tally) add(t visit.Truth, g guess, sitesKnown int) {
	o := outcomeOf(t, g)
	y.total = y.total.plus(1, o)
	y.history.add(checkpoint{y.total, sitesKnown})

	if y.groups[groupOf(t)] == nil {
		y.groups[groupOf(t)] = &group{members: make([]float64, 1+y.members)}
	}
	own := y.groups[groupOf(t)]
	own.outcomes = own.plus(1, o)
	own.distances[g.bin].all++

	if t.Monitored() {
		if g.Site == t.Site {
			own.distances[g.bin].right++
			own.members[0]++
		}
		for i, site := range g.Members[:min(len(g.Members), y.members)] {
			if site == t.Site {
				own.members[1+i]++
			}
		}
		y.site(t.Site).traces++
		y.site(t.Site).right += int(o.right)
	}
	if g.named && g.Site != t.Site {
		y.site(g.Site).mistakenFor++
	}
}

func (y *tally) site(number int) *siteTally {
	if missing := number + 1 - len(y.sites); missing > 0 {
		y.sites = append(y.sites, make([]siteTally, missing)...)
	}
	return &y.sites[number]
}
