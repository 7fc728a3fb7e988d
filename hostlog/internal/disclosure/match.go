package disclosure

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
)

// topHosts is how many lasting hosts of each half are matched. Rarer ones are seldom in both.
const topHosts = 300

// A side is one half of the users, with the statistics of its most widespread lasting hosts.
type side struct {
	sessions []*grouped.Session
	hosts    []uint32
	place    map[uint32]int // in hosts
	// popularity holds the logarithms of each host's share of sessions, its steps per session and its requests per step.
	popularity [][3]float64
	// together is the correlation of two hosts' presence in a session's time step.
	together *mat.Dense
}

// eachStep calls visit with the rows that each session has in each time step.
func (s *side) eachStep(visit func(*grouped.Session, []grouped.Row)) {
	for _, session := range s.sessions {
		for rows := range session.Steps {
			visit(session, rows)
		}
	}
}

func newSide(log *grouped.Log, sessions []*grouped.Session) *side {
	s := &side{sessions: sessions, place: map[uint32]int{}}
	inSessions, requests, latest := make([]int, len(log.Hosts)), make([]int, len(log.Hosts)), make([]*grouped.Session, len(log.Hosts))
	for _, session := range sessions {
		for _, r := range session.Rows {
			if r.IsMasked() {
				continue
			}
			if requests[r.Host] += int(r.Count); latest[r.Host] != session {
				inSessions[r.Host], latest[r.Host] = inSessions[r.Host]+1, session
			}
		}
	}
	weights := make([]int, len(log.Hosts))
	for host := range weights {
		weights[host] = inSessions[host] * requests[host]
	}
	if s.hosts = log.Top(weights, topHosts); len(s.hosts) == 0 {
		return s
	}
	for i, host := range s.hosts {
		s.place[host] = i
	}
	inSteps := s.correlate()
	for i, host := range s.hosts {
		n := float64(inSessions[host])
		s.popularity = append(s.popularity, [3]float64{
			math.Log(n / float64(len(sessions))), math.Log(inSteps[i] / n), math.Log(float64(requests[host]) / inSteps[i]),
		})
	}
	return s
}

// correlate fills together, and returns the number of steps that have each host.
func (s *side) correlate() (inSteps []float64) {
	n, steps := len(s.hosts), 1.0
	both := make([]float64, n*n)
	var present []int
	s.eachStep(func(_ *grouped.Session, rows []grouped.Row) {
		present, steps = present[:0], steps+1
		for _, r := range rows {
			if i, ok := s.place[r.Host]; ok && !slices.Contains(present, i) {
				present = append(present, i)
			}
		}
		for _, i := range present {
			for _, j := range present {
				both[i*n+j]++
			}
		}
	})
	for i := range n {
		inSteps = append(inSteps, both[i*n+i])
	}
	s.together = mat.NewDense(n, n, both)
	s.together.Apply(func(i, j int, count float64) float64 {
		if i == j {
			return 0
		}
		p, q := inSteps[i]/steps, inSteps[j]/steps
		return (count/steps - p*q) / math.Sqrt(p*(1-p)*q*(1-q))
	}, s.together)
	return inSteps
}

// match pairs the hosts of two sides by graduated assignment (Gold and Rangarajan, 1996): it starts from their
// popularity, and in each round favors the pairs that occur together with hosts that are themselves paired.
// It uses a host's number only where the copy has its name.
func match(a, b *side, named []bool) map[int]int {
	n, m := len(a.hosts), len(b.hosts)
	if n == 0 || m == 0 {
		return nil
	}
	prior := mat.NewDense(n, m, nil)
	prior.Apply(func(i, j int, _ float64) float64 {
		const certain = 50
		switch x, y := a.hosts[i], b.hosts[j]; {
		case named[x] && x == y:
			return certain
		case named[x] || named[y]:
			return -certain
		}
		return logLikelihood(a.popularity[i], b.popularity[j])
	}, prior)
	scores := mat.DenseCopyOf(prior)
	const rounds, weight = 10, 20
	for round := range rounds {
		agreement := agreement(a.together, b.together, softAssign(scores))
		agreement.Scale(weight*(1+float64(round)/rounds), agreement)
		scores.Add(prior, agreement)
	}
	return greedy(softAssign(scores))
}

// logLikelihood says how well two popularities fit one host, by heavy-tailed noise on each figure.
func logLikelihood(x, y [3]float64) (sum float64) {
	for k, spread := range []float64{0.4, 0.15, 0.25} {
		d := (x[k] - y[k]) / spread
		sum -= 2 * math.Log1p(d*d/3)
	}
	return sum
}

// agreement returns, for each pair, the cosine of the two hosts' correlations with the hosts that are paired.
func agreement(a, b, paired *mat.Dense) *mat.Dense {
	n, m := paired.Dims()
	var mapped, dots mat.Dense
	mapped.Mul(a, paired)
	dots.Mul(&mapped, b)
	rows, columns := make([]float64, n), make([]float64, m)
	for i := range n {
		rows[i] = floats.Sum(paired.RawRowView(i))
		floats.Add(columns, paired.RawRowView(i))
	}
	lengths := func(together *mat.Dense, weights []float64) []float64 {
		sums := make([]float64, len(weights))
		for i := range sums {
			for j, c := range together.RawRowView(i) {
				sums[i] += c * c * weights[j]
			}
			sums[i] = math.Sqrt(sums[i]) + 1e-9
		}
		return sums
	}
	x, y := lengths(a, rows), lengths(b, columns)
	dots.Apply(func(i, j int, dot float64) float64 { return dot / (x[i] * y[j]) }, &dots)
	return &dots
}

// softAssign turns scores into the probabilities of pairs by Sinkhorn's scaling. A host may have no partner.
func softAssign(scores *mat.Dense) *mat.Dense {
	const passes, unpaired = 15, 1.0
	n, m := scores.Dims()
	var odds mat.Dense
	odds.Apply(func(_, _ int, score float64) float64 { return math.Exp(score) }, scores)
	rows, columns := make([]float64, n), slices.Repeat([]float64{1}, m)
	for range passes {
		sums := make([]float64, m)
		for i := range rows {
			rows[i] = 1 / (unpaired + floats.Dot(odds.RawRowView(i), columns))
			floats.AddScaled(sums, rows[i], odds.RawRowView(i))
		}
		for j, sum := range sums {
			columns[j] = 1 / (unpaired + sum)
		}
	}
	odds.Apply(func(i, j int, x float64) float64 { return rows[i] * x * columns[j] }, &odds)
	return &odds
}

// greedy takes the likeliest pairs first, each host once.
func greedy(probabilities *mat.Dense) map[int]int {
	_, m := probabilities.Dims()
	p, pairs, taken := probabilities.RawMatrix().Data, map[int]int{}, make([]bool, m)
	order := make([]int, len(p))
	for k := range order {
		order[k] = k
	}
	slices.SortFunc(order, func(x, y int) int { return cmp.Or(cmp.Compare(p[y], p[x]), x-y) })
	for _, k := range order {
		if _, done := pairs[k/m]; !done && !taken[k%m] {
			pairs[k/m], taken[k%m] = k%m, true
		}
	}
	return pairs
}
