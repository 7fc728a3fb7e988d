package attack

import "github.com/telltale-privacy/telltale/result"

// A Record sums up outcomes.
type Record struct {
	Cases             [Mistaken + 1]int // by Case
	Attempts          int
	Returned, Exposed int
	Chance            float64 // the links to expect from guessing
}

func (r *Record) add(other *Record, times int) {
	for c, n := range other.Cases {
		r.Cases[c] += times * n
	}
	r.Attempts += times * other.Attempts
	r.Returned += times * other.Returned
	r.Exposed += times * other.Exposed
	r.Chance += float64(times) * other.Chance
}

// A Tally holds a record for each user.
type Tally []Record

// Add counts outcomes.
func (t *Tally) Add(outcomes []Outcome) {
	for _, o := range outcomes {
		*t = extend(*t, int(o.User)+1)
		r := &(*t)[o.User]
		r.Cases[o.Case]++
		r.Attempts++
		r.Chance += o.Chance
		if o.Returned {
			r.Returned++
		}
		if o.Exposed {
			r.Exposed++
		}
	}
}

// Total adds up the records of all users.
func (t Tally) Total() Record {
	var sum Record
	for i := range t {
		sum.add(&t[i], 1)
	}
	return sum
}

// Rates are the shares that a tally yields.
type Rates struct {
	// Of all attempts:
	Accuracy, Absent, Detectable, Undetectable result.Estimate
	// Of those whose user returned:
	Linked, Exposed, Chance result.Estimate
	// Precision is the share of right links among those that the attacker cannot see through.
	Precision result.Estimate
	// F1 is the harmonic mean of Linked and Precision.
	F1 result.Estimate
}

// fractions lists the numerator and denominator of each of the Rates.
func (r *Record) fractions() [9][2]float64 {
	count := func(a, b Case) float64 { return float64(r.Cases[a] + r.Cases[b]) }
	linked, believed := float64(r.Cases[Linked]), count(Linked, Mistaken)
	attempts, returned := float64(r.Attempts), float64(r.Returned)
	return [...][2]float64{
		{count(Linked, Gone), attempts}, {attempts - returned, attempts},
		{count(ManyWrong, AmongOthers), attempts}, {count(Lost, Mistaken), attempts},
		{linked, returned}, {float64(r.Exposed), returned}, {r.Chance, returned},
		{linked, believed}, {linked, (returned + believed) / 2},
	}
}

// Rates estimates the tally's rates, with intervals that resample users.
func (t Tally) Rates(seed uint64) Rates {
	var present Tally
	for _, r := range t {
		if r.Attempts > 0 {
			present = append(present, r)
		}
	}
	e := result.Bootstrap(seed, len(present), func(weights []int) []float64 {
		var sum Record
		for i, w := range weights {
			sum.add(&present[i], w)
		}
		var values []float64
		for _, f := range sum.fractions() {
			values = append(values, f[0]/f[1])
		}
		return values
	})
	sum := t.Total()
	for i, f := range sum.fractions() {
		e[i] = e[i].AsRate(int(f[1] + 0.5))
	}
	return Rates{e[0], e[1], e[2], e[3], e[4], e[5], e[6], e[7], e[8]}
}
