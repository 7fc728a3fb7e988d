package audit

import (
	"gonum.org/v1/gonum/floats"

	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/result"
)

// A record sums up attempts.
type record struct {
	cases           [Mistaken + 1]int // by Case
	attempts        int
	returned, found int
	chance          float64 // the links to expect from guessing
}

func (r *record) add(a attempt) {
	r.cases[a.outcome]++
	r.attempts++
	r.chance += a.chance
	if a.returned {
		r.returned++
	}
	if a.found {
		r.found++
	}
}

func (r *record) addAll(attempts []attempt) {
	for _, a := range attempts {
		r.add(a)
	}
}

func sum(attempts []attempt) (r record) {
	r.addAll(attempts)
	return r
}

// A tally holds a record for each user, and one of them all.
type tally struct {
	byUser []record
	total  record
}

func (t *tally) add(attempts []attempt) {
	t.total.addAll(attempts)
	if len(attempts) > 0 {
		t.byUser = scratch.Extend(t.byUser, int(attempts[len(attempts)-1].user)+1)
	}
	for _, a := range attempts {
		t.byUser[a.user].add(a)
	}
}

// A fraction is the numerator and denominator of a rate.
type fraction [2]float64

// estimate returns rates whose intervals resample the tally's users. Of each user, fractions gives the part in each rate.
func (t *tally) estimate(seed uint64, fractions func(user int) []fraction) []result.Estimate {
	var columns [][2][]float64 // by rate, part and user
	for user, r := range t.byUser {
		if r.attempts == 0 {
			continue
		}
		for i, f := range fractions(user) {
			columns = scratch.Extend(columns, i+1)
			columns[i] = [2][]float64{append(columns[i][0], f[0]), append(columns[i][1], f[1])}
		}
	}
	var spare scratch.Pool[[]float64]
	estimates := result.Bootstrap(seed, len(columns[0][0]), func(weights []int) []float64 {
		times, values := spare.Get(), make([]float64, len(columns))
		defer spare.Put(times)
		*times = scratch.Resized(*times, len(weights))
		for i, w := range weights {
			(*times)[i] = float64(w)
		}
		for i, c := range columns {
			values[i] = floats.Dot(*times, c[0]) / floats.Dot(*times, c[1])
		}
		return values
	})
	for i, c := range columns {
		estimates[i] = estimates[i].AsRate(int(floats.Sum(c[1]) + 0.5))
	}
	return estimates
}

// forcedRates estimates the forced link rate of each tally, and what guessing finds. The first must have all the users.
func forcedRates(tallies []*tally, seed uint64) (found []result.Estimate, chance result.Estimate) {
	all := tallies[0]
	e := all.estimate(seed, func(user int) []fraction {
		fractions := make([]fraction, 1+len(tallies))
		fractions[0] = fraction{all.byUser[user].chance, float64(all.byUser[user].returned)}
		for i, t := range tallies {
			if user < len(t.byUser) {
				fractions[1+i] = fraction{float64(t.byUser[user].found), float64(t.byUser[user].returned)}
			}
		}
		return fractions
	})
	return e[1:], e[0]
}

// Rates are the shares that a linker's attempts yield.
type Rates struct {
	// Of all attempts:
	Accuracy, Absent, Detectable, Undetectable result.Estimate
	// Of those whose user returned:
	Linked, Found, Chance result.Estimate
	// Precision is the share of right links among those that the attacker cannot see through.
	Precision result.Estimate
	// F1 is the harmonic mean of Linked and Precision.
	F1 result.Estimate
}

// fractions lists those of the Rates.
func (r *record) fractions() []fraction {
	count := func(a, b Case) float64 { return float64(r.cases[a] + r.cases[b]) }
	linked, believed := float64(r.cases[Linked]), count(Linked, Mistaken)
	attempts, returned := float64(r.attempts), float64(r.returned)
	return []fraction{
		{count(Linked, Gone), attempts}, {attempts - returned, attempts},
		{count(ManyWrong, AmongOthers), attempts}, {count(Lost, Mistaken), attempts},
		{linked, returned}, {float64(r.found), returned}, {r.chance, returned},
		{linked, believed}, {linked, (returned + believed) / 2},
	}
}

// rates estimates the tally's rates. It must hold an attempt.
func (t *tally) rates(seed uint64) Rates {
	e := t.estimate(seed, func(user int) []fraction { return t.byUser[user].fractions() })
	return Rates{e[0], e[1], e[2], e[3], e[4], e[5], e[6], e[7], e[8]}
}
