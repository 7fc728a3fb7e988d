// Package loggen generates synthetic host logs for the demo, tests and benchmarks. They say nothing about real people.
package loggen

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/splitmix"
)

// Start is when every synthetic log begins: midnight UTC on Monday, March 2, 2026.
const Start = 1_772_409_600

const day = 24 * 60 * 60

// A Crowd describes synthetic users. Begin with [Office] and change what you need.
type Crowd struct {
	Users, Days int
	Presence    float64 // the chance that a user is there on a given day
	Pages       int     // page loads in a typical session
	Spread      float64 // how much that varies between users and between days, as the deviation of its logarithm
	Steadiness  float64 // the share by which it varies less than that between days
	Sites       int     // how many there are; their popularity follows Zipf's law
	Favorites   int     // sites that each user keeps coming back to
	Habit       float64 // the share of page loads that go to favorites
	Niche       bool    // whether favorites are any sites, or mostly popular ones
	Stray       float64 // the share of other page loads that go to any site alike
	Taste       float64 // how unevenly each user likes the other sites, from 0 to 1
	Embeds      int     // the most third-party hosts that a site's pages load
	Repeats     int     // the most requests that a page load sends to one host
	Bursty      bool    // whether that number has a long tail, with about the same mean
	Scatter     bool    // whether those requests spread over the whole session, or come at once
	Background  int     // hosts that each user's device calls by itself
	Routine     bool    // whether users keep their own hours, or all are active around the clock
	Seed        uint64
}

// Office returns a crowd with working hours and mild habits.
func Office(users, days int, seed uint64) Crowd {
	return Crowd{
		Users: users, Days: days, Presence: 0.7, Pages: 14, Spread: 0.6, Sites: 5000, Favorites: 12, Habit: 0.25,
		Embeds: 3, Repeats: 3, Background: 1, Routine: true, Seed: seed,
	}
}

type person struct {
	favorites, background []int
	pages                 float64
	arrival               float64 // the usual hour
}

type generator struct {
	Crowd
	random   *rand.Rand
	numbers  map[hostKey]uint32
	hosts    []string
	requests []hostlog.Request
	// The session that is being made begins at this Unix time, and lasts so many seconds.
	from, seconds float64
}

type hostKey struct {
	pattern string
	rank    int
}

// Log returns the crowd's requests in time order. Users are named like person0007, and hosts end in .example.
func (c Crowd) Log() *hostlog.Log {
	g := generator{Crowd: c, random: rand.New(rand.NewPCG(c.Seed, 0)), numbers: map[hostKey]uint32{}}
	names := make([]string, c.Users)
	for user := range names {
		names[user] = fmt.Sprintf("person%04d", user)
		p := g.person()
		for d := range c.Days {
			if g.random.Float64() < c.Presence {
				g.session(uint32(user), p, Start+int64(d)*day)
			}
		}
	}
	slices.SortFunc(g.requests, func(a, b hostlog.Request) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.User, b.User), cmp.Compare(a.Host, b.Host))
	})
	return hostlog.NewLog(names, g.hosts, g.requests)
}

func (g *generator) person() person {
	p := person{pages: float64(g.Pages) * g.variation(), arrival: 7 + 7*g.random.Float64()}
	for range g.Favorites {
		site := zipf(g.random, g.Sites)
		if g.Niche {
			site = g.random.IntN(g.Sites)
		}
		p.favorites = append(p.favorites, site)
	}
	for range g.Background {
		p.background = append(p.background, zipf(g.random, 40))
	}
	return p
}

func (g *generator) session(user uint32, p person, midnight int64) {
	from, hours := 0.0, 24.0
	if g.Routine {
		from, hours = min(max(p.arrival+1.5*g.random.NormFloat64(), 0), 16), 1+7*g.random.Float64()
	}
	g.from, g.seconds = float64(midnight)+from*3600, hours*3600-10
	for range 1 + int(p.pages*math.Pow(g.variation(), 1-g.Steadiness)) {
		site := g.browse(user)
		if g.Favorites > 0 && g.random.Float64() < g.Habit {
			site = p.favorites[zipf(g.random, g.Favorites)]
		}
		g.page(user, site, g.moment(g.random.Float64()))
	}
	for _, service := range p.background {
		for call := range g.random.IntN(4) {
			g.ask(user, hostKey{"sync.service%d.example", service}, g.moment(float64(call)/3))
		}
	}
}

// browse draws a site by its popularity, and draws again as far as the user dislikes it.
func (g *generator) browse(user uint32) int {
	if g.Stray > 0 && g.random.Float64() < g.Stray {
		return g.random.IntN(g.Sites)
	}
	for {
		site := zipf(g.random, g.Sites)
		dislike := float64(splitmix.Hash(g.Seed).Mix(uint64(user)<<32|uint64(site)).IntN(100)) / 100
		if g.Taste == 0 || g.random.Float64() >= g.Taste*dislike {
			return site
		}
	}
}

func (g *generator) moment(share float64) int64 { return int64(g.from + share*g.seconds) }

func (g *generator) page(user uint32, site int, at int64) {
	g.ask(user, hostKey{"www.site%d.example", site}, at)
	layout := rand.New(rand.NewPCG(g.Seed, uint64(site)+1)) // a site loads the same hosts for everybody
	for i := range layout.IntN(g.Embeds + 1) {
		embedded := hostKey{"static.site%d.example", site}
		if i > 0 {
			embedded = hostKey{"cdn.network%d.example", zipf(layout, g.Sites/10+1)}
		}
		g.ask(user, embedded, at+1+g.random.Int64N(3))
	}
}

func (g *generator) ask(user uint32, key hostKey, at int64) {
	host, ok := g.numbers[key]
	if !ok {
		host = uint32(len(g.hosts))
		g.numbers[key], g.hosts = host, append(g.hosts, fmt.Sprintf(key.pattern, key.rank))
	}
	more := g.random.IntN(max(g.Repeats, 1))
	if g.Bursty {
		more = int(g.random.ExpFloat64() * float64(g.Repeats) / 2)
	}
	for i := range 1 + more {
		when := at + int64(min(i, 5))
		if g.Scatter && i > 0 {
			when = g.moment(g.random.Float64())
		}
		g.requests = append(g.requests, hostlog.Request{Time: when, User: user, Host: host})
	}
}

func (g *generator) variation() float64 { return math.Exp(g.Spread * g.random.NormFloat64()) }

// zipf draws a rank below n, with a chance that is about inverse to it.
func zipf(random *rand.Rand, n int) int {
	return min(int(math.Pow(float64(n+1), random.Float64()))-1, n-1)
}

// WriteCSV writes a synthetic log with the columns time, user and host.
func WriteCSV(w io.Writer, log *hostlog.Log) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "time,user,host")
	for _, r := range log.Requests {
		fmt.Fprintf(out, "%s,%s,%s\n", time.Unix(r.Time, 0).UTC().Format(time.DateTime), log.Users[r.User], log.Hosts[r.Host])
	}
	return out.Flush()
}
