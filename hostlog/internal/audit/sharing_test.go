package audit

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog"
)

// A faintCrowd has two days of users who seldom go to a favorite.
type faintCrowd struct {
	users, changing int     // the names of the latter are shuffled on the second day
	habit, news     float64 // the shares of visits to favorites, and to hosts of that day alone
	hosts, liked    int     // favorites are among the first so many hosts
}

func (c faintCrowd) log() *hostlog.Log {
	const favorites, visits, newsHosts = 60, 17, 20_000
	random := rand.New(rand.NewPCG(1, 2))
	zipf := func(n int) int { return int(math.Pow(float64(n), random.Float64())) - 1 }
	var requests []hostlog.Request
	for user := range c.users {
		var own [favorites]int
		for i := range own {
			own[i] = zipf(c.liked)
		}
		for day := range 2 {
			name := user
			if user < c.changing {
				name = (user + day) % c.changing
			}
			for i := 0; i < visits && (i > 0 || random.IntN(5) > 0); i++ {
				host := zipf(c.hosts)
				if x := random.Float64(); x < c.habit {
					host = own[zipf(favorites)]
				} else if x < c.habit+c.news {
					host = c.hosts + day*newsHosts + zipf(newsHosts)
				}
				for range 1 + random.IntN(9) {
					requests = append(requests, hostlog.Request{Time: int64(day*86400 + random.IntN(86400)), User: uint32(name), Host: uint32(host)})
				}
			}
		}
	}
	return hostlog.NewLog(numbered("user", c.users), numbered("host", c.hosts+2*newsHosts), requests)
}

func TestAccidentsInALargeCrowdExcuseOnlyStableNames(t *testing.T) {
	for name, c := range map[string]struct {
		faintCrowd
		want Doubt
	}{
		"stable names":                  {faintCrowd{12_000, 0, 0.15, 0, 1e6, 1e6}, NoDoubt},
		"half change":                   {faintCrowd{12_000, 6000, 0.15, 0, 1e6, 1e6}, NamesRefuted},
		"news offsets the change":       {faintCrowd{3000, 1500, 0.3, 0.03, 2e5, 2e5}, NamesRefuted},
		"no rare host shows the change": {faintCrowd{3000, 2400, 0.7, 0, 2e5, 500}, NamesRefuted},
	} {
		e, err := Expose(t.Context(), c.log().Sessions(hostlog.Cut{}), ExposeOptions{})
		if err != nil || e.Doubt != c.want {
			t.Errorf("%s: got doubt %v, want %v; %v", name, e.Doubt, c.want, err)
		}
	}
}

func TestWhichSharingIsAccidental(t *testing.T) {
	for s, want := range map[sharing]bool{
		{returns: 400, within: 8000, variance: 4900}:               true,
		{returns: 400, within: 8000, variance: 4900, news: true}:   false,
		{returns: 400, within: 8000, variance: 4900, excess: 200}:  false,
		{returns: 400, within: 8000, variance: 4900, excess: -300}: false,
		{returns: 400, within: 1000, variance: 4900}:               false,
		{returns: 200, within: 8000, variance: 4900}:               false,
	} {
		if s.isAccidental() != want {
			t.Errorf("%+v: want %t", s, want)
		}
	}
}

func TestSharingCountsEachNameOnce(t *testing.T) {
	session := func(user uint32) hostlog.Session {
		return hostlog.Session{User: user, Visits: []hostlog.Visit{{Host: 7, Count: 1}}}
	}
	var s sharing
	for range 2 { // the table must come back clean
		s.add([]hostlog.Session{session(0), session(0), session(1)}, []hostlog.Session{session(0), session(0), session(2)})
	}
	// Of four pairs across the periods, one has the same name. Two pairs lie within a period. Each weighs a quarter.
	if want := (sharing{returns: 0.5, within: 1, excess: 0.5, variance: 0.125}); s != want {
		t.Errorf("got %+v, want %+v", s, want)
	}
}

func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return names
}
