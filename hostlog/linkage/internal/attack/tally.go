package attack

import (
	"gonum.org/v1/gonum/floats"

	"github.com/telltale-privacy/telltale/result"
)

// A Record sums up outcomes.
type Record struct {
	Cases             [Mistaken + 1]int // by Case
	Attempts          int
	Returned, Exposed int
	Sure, Confirmed   int     // the links that the linker was sure of, and the right ones among them
	Chance            float64 // the links to expect from guessing
}

func (r *Record) add(o Outcome) {
	r.Cases[o.Case]++
	r.Attempts++
	r.Chance += o.Chance
	r.Returned += int(oneIf(o.Returned))
	r.Exposed += int(oneIf(o.Exposed))
	r.Sure += int(oneIf(o.Sure))
	r.Confirmed += int(oneIf(o.Sure && o.Case == Linked))
}

// A Tally holds a record for each user, and one of them all.
type Tally struct {
	ByUser []Record
	Total  Record
}

// Add counts outcomes.
func (t *Tally) Add(outcomes []Outcome) {
	for _, o := range outcomes {
		t.ByUser = extend(t.ByUser, int(o.User)+1)
		t.ByUser[o.User].add(o)
		t.Total.add(o)
	}
}

// Users returns how many users ever returned, and how many there were to follow.
func (t *Tally) Users() (returning, all int) {
	for _, r := range t.ByUser {
		returning, all = returning+min(r.Returned, 1), all+min(r.Attempts, 1)
	}
	return returning, all
}

// present returns the users that there were to follow.
func (t *Tally) present() (users []int) {
	for user, r := range t.ByUser {
		if r.Attempts > 0 {
			users = append(users, user)
		}
	}
	return users
}

// A fraction is the numerator and denominator of a rate.
type fraction [2]float64

// estimate returns rates whose intervals resample users. Of each user, fractions gives the part in each rate.
func estimate(users []int, seed uint64, fractions func(user int) []fraction) []result.Estimate {
	var columns [][2][]float64 // by rate, part and user
	for _, user := range users {
		for i, f := range fractions(user) {
			columns = extend(columns, i+1)
			columns[i] = [2][]float64{append(columns[i][0], f[0]), append(columns[i][1], f[1])}
		}
	}
	var spare spares[[]float64]
	estimates := result.Bootstrap(seed, len(users), func(weights []int) []float64 {
		times, values := spare.get(), make([]float64, len(columns))
		defer spare.put(times)
		*times = resized(*times, len(weights))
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

// Exposures estimates the rate Exposed for several tallies of the same periods, and what guessing finds.
func Exposures(tallies []Tally, seed uint64) (exposed []result.Estimate, chance result.Estimate) {
	e := estimate(tallies[0].present(), seed, func(user int) []fraction {
		returned := float64(tallies[0].ByUser[user].Returned)
		fractions := []fraction{{tallies[0].ByUser[user].Chance, returned}}
		for _, t := range tallies {
			fractions = append(fractions, fraction{float64(t.ByUser[user].Exposed), returned})
		}
		return fractions
	})
	return e[1:], e[0]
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

// fractions lists those of the Rates.
func (r *Record) fractions() []fraction {
	count := func(a, b Case) float64 { return float64(r.Cases[a] + r.Cases[b]) }
	linked, believed := float64(r.Cases[Linked]), count(Linked, Mistaken)
	attempts, returned := float64(r.Attempts), float64(r.Returned)
	return []fraction{
		{count(Linked, Gone), attempts}, {attempts - returned, attempts},
		{count(ManyWrong, AmongOthers), attempts}, {count(Lost, Mistaken), attempts},
		{linked, returned}, {float64(r.Exposed), returned}, {r.Chance, returned},
		{linked, believed}, {linked, (returned + believed) / 2},
	}
}

// Rates estimates the tally's rates, with intervals that resample users. It must hold an attempt.
func (t *Tally) Rates(seed uint64) Rates {
	e := estimate(t.present(), seed, func(user int) []fraction { return t.ByUser[user].fractions() })
	return Rates{e[0], e[1], e[2], e[3], e[4], e[5], e[6], e[7], e[8]}
}
