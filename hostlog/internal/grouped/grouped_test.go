package grouped

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/internal/property"
)

func group(log *hostlog.Log, cut hostlog.Cut, step time.Duration) *Log {
	b := NewBuilder(cut, step)
	for batch := range slices.Chunk(log.Requests, 500) {
		b.Add(batch, nil)
	}
	return b.Log(log.Users, log.Hosts)
}

// describe spells out sessions without the numbers of their hosts.
func describe(sessions *hostlog.Sessions) (lines []string) {
	for period, err := range sessions.Periods {
		if err != nil {
			panic(err)
		}
		for _, s := range period.Sessions {
			var visits []string
			for _, v := range s.Visits {
				visits = append(visits, fmt.Sprint(v.Count, v.First, v.Last, v.Slots))
			}
			slices.Sort(visits)
			lines = append(lines, fmt.Sprint(period.Index, s.User, s.Start, s.End, visits))
		}
	}
	return lines
}

func TestAnObserverSeesWhatAReaderOfTheRoundedLogWould(t *testing.T) {
	log := loggen.Office(4, 3, 1).Log()
	property.Check(t, func(t *rapid.T) {
		step := rapid.SampledFrom([]time.Duration{time.Second, time.Minute, time.Hour, 6 * time.Hour}).Draw(t, "step")
		cut := hostlog.Cut{
			Length: rapid.SampledFrom([]time.Duration{6 * time.Hour, 24 * time.Hour}).Draw(t, "length"),
			Gap:    rapid.SampledFrom([]time.Duration{0, 20 * time.Minute, 18 * time.Hour}).Draw(t, "gap"),
			Zone:   time.FixedZone("", 6*3600*rapid.IntRange(-2, 2).Draw(t, "zone")),
		}
		mixed := &hostlog.Log{Users: log.Users, Hosts: log.Hosts, Requests: slices.Clone(log.Requests)}
		if rapid.Bool().Draw(t, "shuffled") {
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(log.Requests), func(i, j int) {
				mixed.Requests[i], mixed.Requests[j] = mixed.Requests[j], mixed.Requests[i]
			})
		}
		got := group(mixed, cut, step)
		for i := range mixed.Requests {
			mixed.Requests[i].Time -= mixed.Requests[i].Time % int64(step.Seconds())
		}
		if !slices.Equal(describe(got.Observed(false)), describe(mixed.Sessions(cut))) {
			t.Fatal("the sessions differ")
		}
		latest, requests := int64(0), 0
		for at, parts := range got.Steps() {
			if at <= latest {
				t.Fatalf("the step %d comes after %d", at, latest)
			}
			for _, part := range parts {
				latest, requests = at, requests+(&Session{Rows: part.Rows}).Requests()
			}
		}
		if requests != len(log.Requests) {
			t.Fatalf("the steps hold %d of %d requests", requests, len(log.Requests))
		}
		checkStretches(t, got)
	})
}

func checkStretches(t *rapid.T, log *Log) {
	var earlier, latest int64
	count := 0
	for sessions := range log.Stretches {
		for i, s := range sessions {
			if s.Time(s.Rows[0]) <= earlier || i > 0 && s.User < sessions[i-1].User {
				t.Fatalf("session %d shares a time with an earlier stretch, or is out of order", count)
			}
			latest, count = max(latest, s.end()), count+1
		}
		earlier = latest
	}
	if count != len(log.Sessions) {
		t.Fatalf("the stretches hold %d of %d sessions", count, len(log.Sessions))
	}
}

func TestAMaskedHostIsSeenInOneSessionOnly(t *testing.T) {
	log := group(loggen.Office(4, 3, 1).Log(), hostlog.Cut{}, time.Hour)
	want := describe(log.Observed(false))
	log.Update(func(_ *Session, r *Row) { r.Host |= Masked })
	seen := map[uint32]bool{}
	for period, err := range log.Observed(false).Periods {
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range period.Sessions {
			for _, v := range s.Visits {
				if seen[v.Host] {
					t.Fatalf("host %d is in two sessions", v.Host)
				}
				seen[v.Host] = true
			}
		}
	}
	if !slices.Equal(describe(log.Observed(false)), want) {
		t.Error("masking changed the sizes or times of visits")
	}
}

func TestMemoryFollowsDistinctRows(t *testing.T) {
	b, batch := NewBuilder(hostlog.Cut{}, time.Hour), make([]hostlog.Request, 1000)
	for round := range 300 {
		for i := range batch {
			batch[i] = hostlog.Request{Time: int64(round), Host: uint32(i % 100)}
		}
		b.Add(batch, nil)
	}
	if room := cap(b.latest[0].Rows); room > 300 {
		t.Errorf("100 distinct rows take the room of %d", room)
	}
}

func TestRoundingStaysInThePeriodWhenClocksChange(t *testing.T) {
	changes := map[string]string{
		"Europe/Paris": "2024-03-31", "America/New_York": "2024-11-03", "America/Sao_Paulo": "2018-11-04", "Asia/Kolkata": "2024-01-01",
	}
	for name, date := range changes {
		zone, _ := time.LoadLocation(name)
		day, _ := time.Parse(time.DateOnly, date)
		for _, step := range []time.Duration{time.Hour, 6 * time.Hour, 24 * time.Hour} {
			clock, steps, starts := hostlog.Cut{Length: step, Zone: zone}.Clock(), newRounder(step, zone), map[int64]int64{}
			for was := day.Unix() - 86400; was < day.Unix()+2*86400; was += 601 {
				now := steps.round(was)
				start, seen := starts[clock.Period(was)]
				if now > was || clock.Period(now) != clock.Period(was) || seen && start != now && step > time.Hour {
					t.Fatalf("%s, %v: %v became %v", name, step, time.Unix(was, 0).In(zone), time.Unix(now, 0).In(zone))
				}
				starts[clock.Period(was)] = now
			}
		}
	}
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
		for host, dropped := range DroppedByRank(requests, c.keep, c.skip) {
			if !dropped && requests[host] > 0 {
				left = append(left, requests[host])
			}
		}
		if !slices.Equal(left, c.left) {
			t.Errorf("%+v: got %v", c, left)
		}
	}
}

func TestClonesShareNoRowsThoughTheyReuseMemory(t *testing.T) {
	log := group(loggen.Office(4, 3, 1).Log(), hostlog.Cut{}, time.Hour)
	want := describe(log.Observed(false))
	log.Clone().Discard()
	kept := log.Clone()
	for range 3 {
		changed := log.Clone()
		changed.Update(func(_ *Session, r *Row) { r.Count++ })
		changed.Discard()
	}
	for _, l := range []*Log{log, kept, log.Clone()} {
		if !slices.Equal(describe(l.Observed(false)), want) {
			t.Error("the rows changed with those of another clone")
		}
	}
}
