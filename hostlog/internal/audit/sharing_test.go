package audit

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog"
)

// faintLog has two days of users who seldom go to a favorite. The names of some are shuffled on the second day.
func faintLog(users, changing int) *hostlog.Log {
	const hosts, favorites, visits = 1_000_000, 60, 17
	random := rand.New(rand.NewPCG(1, 2))
	zipf := func(n float64) uint32 { return uint32(math.Pow(n, random.Float64())) - 1 }
	var requests []hostlog.Request
	for user := range users {
		var own [favorites]uint32
		for i := range own {
			own[i] = zipf(hosts)
		}
		for day := range 2 {
			name := user
			if user < changing {
				name = (user + day) % changing
			}
			for i := 0; i < visits && (i > 0 || random.IntN(5) > 0); i++ {
				host := zipf(hosts)
				if random.Float64() < 0.15 {
					host = own[zipf(favorites)]
				}
				for range 1 + random.IntN(9) {
					requests = append(requests, hostlog.Request{Time: int64(day*86400 + random.IntN(86400)), User: uint32(name), Host: host})
				}
			}
		}
	}
	return hostlog.NewLog(numbered("user", users), numbered("host", hosts), requests)
}

func TestAccidentsInALargeCrowdDoNotPutStableNamesInDoubt(t *testing.T) {
	const users = 12_000
	for changing, want := range map[int]Doubt{0: NoDoubt, users * 4 / 5: NamesRefuted} {
		e, err := Expose(t.Context(), faintLog(users, changing).Sessions(hostlog.Cut{}), ExposeOptions{})
		if err != nil || e.Doubt != want {
			t.Errorf("%d names change: got doubt %v, want %v; %v", changing, e.Doubt, want, err)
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
