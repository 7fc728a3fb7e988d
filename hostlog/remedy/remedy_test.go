package remedy_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/loggen"
)

func ExampleSubject_Apply() {
	log := hostlog.NewLog([]string{"user1", "user2"}, []string{"www.example.org", "mail.example.org", "rare.example"},
		[]hostlog.Request{{Time: 4000, User: 0, Host: 0}, {Time: 8000, User: 1, Host: 1}, {Time: 9000, User: 1, Host: 2}})
	treated := remedy.Study(log).Apply(remedy.Remedy{TimeStep: time.Hour, Domains: true, MinUsers: 2}, hostlog.Cut{}, 1)
	for _, r := range treated.Log.Requests {
		fmt.Println(r.Time, treated.Log.Hosts[r.Host])
	}
	// Output:
	// 3600 example.org
	// 7200 example.org
}

func TestDroppedByRank(t *testing.T) {
	requests := []int{9, 0, 5, 5, 2, 1}
	for _, c := range []struct {
		keep, skip float64
		left       []int
	}{
		{0, 0, []int{9, 5, 5, 2, 1}},
		{1, 0, []int{9, 5, 5, 2, 1}},
		{0.001, 0, []int{9}},
		{0.2, 0, []int{9}},
		{0.4, 0, []int{9, 5, 5}}, // the tie stays together
		{0, 0.4, []int{2, 1}},
		{0.8, 0.2, []int{5, 5, 2}},
	} {
		var left []int
		for host, dropped := range remedy.DroppedByRank(requests, c.keep, c.skip) {
			if !dropped && requests[host] > 0 {
				left = append(left, requests[host])
			}
		}
		if !slices.Equal(left, c.left) {
			t.Errorf("%+v: got %v", c, left)
		}
	}
}

func TestRoundingStaysInThePeriodWhenClocksChange(t *testing.T) {
	changes := map[string]string{
		"Europe/Paris": "2024-03-31", "America/New_York": "2024-11-03", "America/Sao_Paulo": "2018-11-04", "Asia/Kolkata": "2024-01-01",
	}
	for name, date := range changes {
		zone, _ := time.LoadLocation(name)
		day, _ := time.Parse(time.DateOnly, date)
		log := &hostlog.Log{Users: []string{"u"}, Hosts: []string{"h"}}
		for at := day.Unix() - 86400; at < day.Unix()+2*86400; at += 601 {
			log.Requests = append(log.Requests, hostlog.Request{Time: at})
		}
		for _, step := range []time.Duration{time.Hour, 6 * time.Hour, 24 * time.Hour} {
			clock, starts := hostlog.Cut{Length: step, Zone: zone}.Clock(), map[int64]int64{}
			for i, r := range remedy.Study(log).Apply(remedy.Remedy{TimeStep: step}, hostlog.Cut{Zone: zone}, 1).Log.Requests {
				was := log.Requests[i].Time
				start, seen := starts[clock.Period(was)]
				if r.Time > was || clock.Period(r.Time) != clock.Period(was) || seen && start != r.Time && step > time.Hour {
					t.Fatalf("%s, %v: %v became %v", name, step, time.Unix(was, 0).In(zone), time.Unix(r.Time, 0).In(zone))
				}
				starts[clock.Period(was)] = r.Time
			}
		}
	}
}

// census returns the requests that are left, and the users of each host.
func census(t *rapid.T, treated *remedy.Treated) (requests int, users map[uint32]map[uint32]bool) {
	users = map[uint32]map[uint32]bool{}
	for period, err := range treated.Sessions().Periods {
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range period.Sessions {
			requests += s.Requests()
			for _, v := range s.Visits {
				if users[v.Host] == nil {
					users[v.Host] = map[uint32]bool{}
				}
				users[v.Host][s.User] = true
			}
		}
	}
	return requests, users
}

func TestApplyKeepsWhatItSays(t *testing.T) {
	log := loggen.Office(8, 3, 1).Log()
	subject, original := remedy.Study(log), slices.Clone(log.Requests)
	rapid.Check(t, func(t *rapid.T) {
		shares := rapid.SampledFrom([]float64{0, 0.01, 0.3, 1})
		r := remedy.Remedy{
			Domains: rapid.Bool().Draw(t, "domains"), KeepTop: shares.Draw(t, "keep"), SkipTop: shares.Draw(t, "skip"),
			MinUsers: rapid.IntRange(0, 4).Draw(t, "users"), Split: rapid.IntRange(0, 4).Draw(t, "split"),
			MaxHosts: rapid.IntRange(0, 3).Draw(t, "hosts"),
			SplitBy:  rapid.SampledFrom([]remedy.Strategy{remedy.AtRandom, remedy.ByTime, remedy.ByHost}).Draw(t, "by"),
		}
		requests, users := census(t, subject.Apply(r, hostlog.Cut{}, 1))
		for host, own := range users {
			if len(own) < r.MinUsers && r.MaxHosts == 0 || len(own) > len(log.Users) {
				t.Fatalf("host %d has %d users", host, len(own))
			}
		}
		kept := subject.Kept(r, hostlog.Cut{}, 1)
		if kept.Requests != float64(requests)/float64(len(original)) || kept.Hosts != len(users) || !slices.Equal(log.Requests, original) {
			t.Fatalf("%d requests and %d hosts are left, against %+v", requests, len(users), kept)
		}
	})
}

func TestMaxHostsKeepsWholeVisits(t *testing.T) {
	log := loggen.Office(8, 3, 1).Log()
	visits := func(log *hostlog.Log) (counts map[[3]int64]int, bySession map[[2]int64]int) {
		counts, bySession = map[[3]int64]int{}, map[[2]int64]int{}
		for _, r := range log.Requests {
			key := [3]int64{int64(r.User), r.Time / 86400, int64(r.Host)}
			if counts[key]++; counts[key] == 1 {
				bySession[[2]int64(key[:2])]++
			}
		}
		return counts, bySession
	}
	counts, hosts := visits(log)
	keptCounts, keptHosts := visits(remedy.Study(log).Apply(remedy.Remedy{MaxHosts: 20}, hostlog.Cut{}, 1).Log)
	for key, n := range keptCounts {
		if n != counts[key] {
			t.Errorf("a visit has %d of its %d requests", n, counts[key])
		}
	}
	for key, n := range hosts {
		if keptHosts[key] != min(n, 20) {
			t.Errorf("a session has %d of its %d hosts", keptHosts[key], n)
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
		rows := func(log *hostlog.Log, seed uint64) (rows []string) {
			left := remedy.Study(log).Apply(r, hostlog.Cut{}, seed).Log
			for _, request := range left.Requests {
				rows = append(rows, fmt.Sprint(request.Time, request.User, left.Hosts[request.Host]))
			}
			return slices.Sorted(slices.Values(rows))
		}
		want := rows(log, 1)
		if !slices.Equal(rows(backward, 1), want) || slices.Equal(rows(log, 2), want) {
			t.Errorf("%+v: want the same rows in any order, and others for another seed", r)
		}
		if share := float64(len(want)) / float64(len(log.Requests)); r.Sample == 0.3 && math.Abs(share-0.3) > 0.04 {
			t.Errorf("the sample has %v of the requests", share)
		}
	}
}

func TestSplitsDoNotDependOnTheUser(t *testing.T) {
	subject := remedy.Study(loggen.Office(8, 3, 1).Log())
	for by, key := range map[remedy.Strategy]func(hostlog.Request) int64{
		remedy.ByHost: func(r hostlog.Request) int64 { return int64(r.Host) },
		remedy.ByTime: func(r hostlog.Request) int64 { return r.Time % 86400 / 21600 },
	} {
		fragments, used := map[int64]uint32{}, map[uint32]bool{}
		for _, r := range subject.Apply(remedy.Remedy{Split: 4, SplitBy: by}, hostlog.Cut{}, 1).Log.Requests {
			if earlier, ok := fragments[key(r)]; ok && earlier != r.User%4 {
				t.Fatalf("%s: one key lies in two fragments", by)
			}
			fragments[key(r)], used[r.User%4] = r.User%4, true
		}
		if len(used) < 2 {
			t.Errorf("%s: only the fragments %v are used", by, used)
		}
	}
}

func TestEachLossIsCharged(t *testing.T) {
	// Four hosts of two domains, with a request each: two bits of hosts, and one of domains.
	log := hostlog.NewLog([]string{"u"}, []string{"a.one.org", "b.one.org", "a.two.org", "b.two.org"},
		[]hostlog.Request{{Host: 0}, {Host: 1}, {Host: 2}, {Host: 3}})
	subject, cut := remedy.Study(log), hostlog.Cut{Length: 128 * time.Second}
	if kept := subject.Kept(remedy.Remedy{MaxHosts: 1}, cut, 1); kept.Total() != 0 || kept.Requests != 0.25 {
		t.Errorf("a single host is of use: %+v", kept)
	}
	if total := subject.Kept(remedy.Remedy{}, cut, 1).Total(); total != 1 {
		t.Errorf("no remedy keeps %v", total)
	}
	got := subject.Kept(remedy.Remedy{Domains: true, TimeStep: 64 * time.Second, Sample: 0.5, Split: 6}, cut, 1)
	want := remedy.Kept{Requests: 0.5, HostDetail: 0.5, TimeDetail: 2.0 / 8, Sessions: 1.0 / 6, Hosts: 2}
	if got != want || math.Abs(got.Total()-0.25/math.Sqrt(24)) > 1e-12 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestValidate(t *testing.T) {
	for _, r := range []remedy.Remedy{
		{TimeStep: 7 * time.Hour}, {TimeStep: 48 * time.Hour}, {TimeStep: time.Millisecond}, {KeepTop: 5}, {Sample: math.NaN()},
		{MinUsers: -1}, {MaxHosts: -1}, {Split: 101}, {SplitBy: "user"}, {Split: 2, SplitBy: remedy.ByTime, TimeStep: 24 * time.Hour},
	} {
		if r.Validate(hostlog.Cut{}) == nil {
			t.Errorf("%+v passed", r)
		}
	}
}
