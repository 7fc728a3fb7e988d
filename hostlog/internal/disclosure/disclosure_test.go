package disclosure

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/loggen"
)

func group(log *hostlog.Log) *grouped.Log {
	b := grouped.NewBuilder(hostlog.Cut{}, time.Hour)
	b.Add(log.Requests, nil)
	return b.Log(log.Users, log.Hosts)
}

// everyPair returns the rate to expect, from trying every pair of rows against every session.
func everyPair(log *grouped.Log) (want float64) {
	has := map[visit][]int{}
	for i, s := range log.Sessions {
		for _, row := range s.Rows {
			has[visitOf(&s, row)] = append(has[visitOf(&s, row)], i)
		}
	}
	for i, s := range log.Sessions {
		alone, pairs := 0, 0
		for a, x := range s.Rows {
			for b, y := range s.Rows {
				if a == b && len(s.Rows) > 1 {
					continue
				}
				pairs++
				if !slices.ContainsFunc(has[visitOf(&s, x)], func(j int) bool { return j != i && slices.Contains(has[visitOf(&s, y)], j) }) {
					alone++
				}
			}
		}
		want += float64(alone) / float64(pairs) / float64(len(log.Sessions))
	}
	return want
}

func TestSingledOutMatchesEveryPair(t *testing.T) {
	crowd := loggen.Office(25, 30, 1)
	crowd.Pages, crowd.Embeds, crowd.Sites = 5, 0, 12
	original := group(crowd.Log())
	for _, r := range []remedy.Remedy{{}, remedy.Remedy{}.With("mask", 2), remedy.Remedy{TimeStep: 24 * time.Hour}.With("mask", 99)} {
		log := r.ApplyGrouped(original, 1)
		want := everyPair(log)
		if got := SingledOut(log, 1); math.Abs(got.Value-want) > 2/math.Sqrt(float64(got.N)) || got.N != len(log.Sessions) {
			t.Errorf("%v: got %+v, want %v", r.Settings(), got, want)
		}
	}
}

// synthetic returns a log in which each user loads 20 pages, each in an hour of its own.
func synthetic(users, hosts int, page func(*rand.Rand) []int) *grouped.Log {
	log, random := &hostlog.Log{}, rand.New(rand.NewPCG(1, 2))
	for host := range hosts {
		log.Hosts = append(log.Hosts, fmt.Sprintf("host%d.org", host))
	}
	for user := range uint32(users) {
		log.Users = append(log.Users, fmt.Sprint(user))
		for hour := range int64(20) {
			for _, host := range page(random) {
				log.Requests = append(log.Requests, hostlog.Request{Time: 3600 * hour, User: user, Host: uint32(host)})
			}
		}
	}
	return group(log)
}

func TestHostsAreRecoveredByWhatTellsThemApart(t *testing.T) {
	// Sites 0 to 9 differ in their number of requests. The ten other hosts differ only in the site that they come with.
	site := func(i int) []int { return slices.Repeat([]int{i}, 1+i*i) }
	alike := synthetic(100, 40, func(r *rand.Rand) []int { return []int{r.IntN(40)} })
	embedded := synthetic(100, 20, func(r *rand.Rand) []int {
		i := r.IntN(10)
		return append(site(i), slices.Repeat([]int{10 + i}, 200)...)
	})
	masked := remedy.Remedy{}.With("mask", 999).ApplyGrouped(synthetic(100, 10, func(r *rand.Rand) []int { return site(3 * r.IntN(4)) }), 1)
	for name, c := range map[string]struct {
		log       *grouped.Log
		named     []bool
		low, high float64
	}{
		"hosts that nothing tells apart": {alike, nil, 0, 0.15},
		"by co-occurrence":               {embedded, nil, 0.95, 1},
		"masked, by their size":          {masked, nil, 0.95, 1},
		"in clear":                       {embedded, slices.Repeat([]bool{true}, len(embedded.Hosts)), 0, 0},
	} {
		if got, guessed := HostsRecovered(c.log, c.named, 1); !(got.Value >= c.low && got.Value <= c.high && guessed.Value <= 0.7*c.high) {
			t.Errorf("%s: got %+v, and %+v by guessing", name, got, guessed)
		}
	}
}
