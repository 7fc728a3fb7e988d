package remedy_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/hostlog/internal/naming"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/internal/property"
)

func ExampleRemedy_Apply() {
	log := hostlog.NewLog([]string{"user1", "user2"}, []string{"www.example.org", "mail.example.org", "rare.example"},
		[]hostlog.Request{{Time: 4000, User: 0, Host: 0}, {Time: 5000, User: 1, Host: 1}, {Time: 9000, User: 1, Host: 2}})
	masked := remedy.Remedy{TimeStep: time.Hour}.With("mask", 2)
	sessions, err := masked.Apply(log, hostlog.Cut{}, 1)
	if err != nil {
		panic(err)
	}
	for period, err := range sessions.Periods {
		if err != nil {
			panic(err)
		}
		for _, s := range period.Sessions {
			for _, v := range s.Visits {
				fmt.Println(sessions.Users[s.User], "asks for host", v.Host, "at", s.Start+int64(v.First))
			}
		}
	}
	// Output:
	// user1 asks for host 0 at 3600
	// user2 asks for host 0 at 3600
	// user2 asks for host 1 at 7200
}

func group(log *hostlog.Log) *grouped.Log {
	b := grouped.NewBuilder(hostlog.Cut{}, time.Hour)
	b.Add(log.Requests, nil)
	return b.Log(log.Users, log.Hosts)
}

// A line is one of a copy, with its true user and host.
type line struct {
	time   int64
	user   uint32
	host   string
	masked bool
}

func lines(log *grouped.Log) map[line]int {
	counts := map[line]int{}
	log.Update(func(s *grouped.Session, r *grouped.Row) {
		counts[line{s.Time(*r), s.User, log.Hosts[r.Host&^grouped.Masked], r.IsMasked()}] += int(r.Count)
	})
	return counts
}

// Each mask is checked against its definition, request by request.
func TestMasksKeepEveryRequestAndOnlySharedDomains(t *testing.T) {
	log := loggen.Office(8, 3, 1).Log()
	original := group(log)
	type place struct {
		window int64
		domain string
	}
	for step, seconds := range map[string]int64{"mask": 3600, "mask-light": 86400, "mask-rare": math.MaxInt64} {
		placeOf := func(r hostlog.Request) place {
			return place{r.Time / seconds, naming.RegistrableDomain(log.Hosts[r.Host])}
		}
		requests := map[place]map[uint32]int{}
		for _, r := range log.Requests {
			if requests[placeOf(r)] == nil {
				requests[placeOf(r)] = map[uint32]int{}
			}
			requests[placeOf(r)][r.User]++
		}
		for _, strength := range []int{1, 2, 3, 9} {
			users, least := strength, 1
			if step == "mask-light" {
				users, least = 2, strength
			}
			want := map[line]int{}
			for _, r := range log.Requests {
				byUser, l := requests[placeOf(r)], line{r.Time / 3600 * 3600, r.User, log.Hosts[r.Host], true}
				sharing := slices.DeleteFunc(slices.Collect(maps.Values(byUser)), func(n int) bool { return n < least })
				if byUser[r.User] >= least && len(sharing) >= users {
					l.host, l.masked = placeOf(r).domain, false
				}
				want[l]++
			}
			if got := lines(remedy.Remedy{}.With(step, float64(strength)).ApplyGrouped(original, 1)); !maps.Equal(got, want) {
				t.Errorf("%s %d: got %d different lines, and want %d others", step, strength, len(got), len(want))
			}
		}
	}
}

func TestStepsOnlyTakeAway(t *testing.T) {
	original := group(loggen.Office(8, 3, 1).Log())
	before := lines(original)
	property.Check(t, func(t *rapid.T) {
		shares := rapid.SampledFrom([]float64{0, 0.01, 0.3, 1})
		r := remedy.Remedy{
			KeepTop: shares.Draw(t, "keep"), SkipTop: shares.Draw(t, "skip"), Sample: shares.Draw(t, "sample"),
			MinUsers: rapid.IntRange(0, 4).Draw(t, "users"), MaxHosts: rapid.IntRange(0, 3).Draw(t, "hosts"),
		}
		whole, users := lines(r.ApplyGrouped(original, 1)), map[string]map[uint32]bool{}
		for l := range before {
			if users[l.host] == nil {
				users[l.host] = map[uint32]bool{}
			}
			users[l.host][l.user] = true
		}
		for l, n := range whole {
			if n > before[l] || n < before[l] && r.Sample == 0 || len(users[l.host]) < r.MinUsers {
				t.Fatalf("%d of %d requests are left for a host of %d users", n, before[l], len(users[l.host]))
			}
		}
		r.Split = rapid.IntRange(1, 4).Draw(t, "split")
		r.SplitBy = rapid.SampledFrom([]remedy.Strategy{remedy.AtRandom, remedy.ByTime, remedy.ByHost}).Draw(t, "by")
		if !maps.Equal(lines(r.ApplyGrouped(original, 1)), whole) || !maps.Equal(lines(original), before) {
			t.Fatal("a split changed the requests, or a remedy changed its original")
		}
	})
}

func TestMaxHostsKeepsSoManyOfEachSession(t *testing.T) {
	hosts := func(s grouped.Session) int {
		seen := map[uint32]bool{}
		for _, r := range s.Rows {
			seen[r.Host] = true
		}
		return len(seen)
	}
	original := group(loggen.Office(8, 3, 1).Log())
	for i, s := range (remedy.Remedy{MaxHosts: 20}).ApplyGrouped(original, 1).Sessions {
		if had := hosts(original.Sessions[i]); hosts(s) != min(had, 20) {
			t.Errorf("a session has %d of its %d hosts", hosts(s), had)
		}
	}
}

func TestChanceDependsOnTheSeedAndNotOnTheOrderOfRows(t *testing.T) {
	log := loggen.Office(8, 3, 1).Log()
	backward := &hostlog.Log{Users: log.Users, Hosts: slices.Clone(log.Hosts)}
	slices.Reverse(backward.Hosts)
	for _, r := range slices.Backward(log.Requests) {
		r.Host = uint32(len(log.Hosts)-1) - r.Host
		backward.Requests = append(backward.Requests, r)
	}
	for _, r := range []remedy.Remedy{
		{Sample: 0.3}, {Split: 3}, {Split: 3, SplitBy: remedy.ByHost}, {MaxHosts: 5}, {Domains: true, MaxHosts: 9, Sample: 0.5, Split: 2},
	} {
		sizes := func(log *hostlog.Log, seed uint64) (sizes []int) {
			for _, s := range r.ApplyGrouped(group(log), seed).Sessions {
				sizes = append(sizes, s.Requests())
			}
			return sizes
		}
		if want := sizes(log, 1); !slices.Equal(sizes(backward, 1), want) || slices.Equal(sizes(log, 2), want) {
			t.Errorf("%+v: want the same sessions in any order of rows, and others for another seed", r)
		}
	}
	kept := remedy.Remedy{Sample: 0.3}.ApplyGrouped(group(log), 1).Requests()
	if share := float64(kept) / float64(len(log.Requests)); math.Abs(share-0.3) > 0.04 {
		t.Errorf("the sample has %v of the requests", share)
	}
}

func TestSplitsDoNotDependOnTheUser(t *testing.T) {
	crowd := loggen.Office(8, 3, 1)
	crowd.Routine = false
	original := group(crowd.Log())
	for by, key := range map[remedy.Strategy]func(*grouped.Session, grouped.Row) int64{
		remedy.ByHost: func(_ *grouped.Session, r grouped.Row) int64 { return int64(r.Host) },
		remedy.ByTime: func(s *grouped.Session, r grouped.Row) int64 { return s.Time(r) % 86400 / 21600 },
	} {
		// Keys that share a fragment get one color, and so there can be no fewer colors than fragments.
		color := map[int64]int64{}
		root := func(k int64) int64 {
			for next, ok := color[k]; ok && next != k; next, ok = color[k] {
				k = next
			}
			return k
		}
		remedy.Remedy{Split: 4, SplitBy: by}.ApplyGrouped(original, 1).Update(func(s *grouped.Session, r *grouped.Row) {
			color[root(key(s, *r))] = root(key(s, s.Rows[0]))
		})
		colors := map[int64]bool{}
		for k := range color {
			colors[root(k)] = true
		}
		if len(colors) < 3 {
			t.Errorf("%s: users put the same keys into different fragments, which leaves %d groups", by, len(colors))
		}
	}
}

func TestValidate(t *testing.T) {
	for _, r := range []remedy.Remedy{
		{TimeStep: 7 * time.Hour}, {TimeStep: 48 * time.Hour}, {TimeStep: time.Millisecond}, {KeepTop: 5}, {Sample: math.NaN()},
		{MinUsers: -1}, {MaxHosts: -1}, {Split: 101}, {SplitBy: "user"}, {Split: 2, SplitBy: remedy.ByTime, TimeStep: 24 * time.Hour},
		remedy.Remedy{}.With("mask", 1.5), remedy.Remedy{}.With("mask", -1), remedy.Remedy{}.With("musk", 2),
	} {
		if r.Validate(hostlog.Cut{}) == nil {
			t.Errorf("%+v passed", r)
		}
	}
}
