package hostlog_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/logtest"
	"github.com/telltale-privacy/telltale/internal/property"
)

// drawLog returns a small log around the night in which Paris sets its clocks back or the last day of a leap year,
// and a way to cut it.
func drawLog(t *rapid.T) (*hostlog.Log, hostlog.Cut) {
	change := rapid.SampledFrom([]int64{1729990800, 2240524800}).Draw(t, "change") // 2024-10-27 01:00 and 2040-12-31 00:00 UTC
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	cut := hostlog.Cut{
		Length: rapid.SampledFrom([]time.Duration{0, 10 * time.Minute, 7 * time.Hour}).Draw(t, "length"),
		Zone:   rapid.SampledFrom([]*time.Location{nil, paris, time.FixedZone("", -34200)}).Draw(t, "zone"),
		Gap:    rapid.SampledFrom([]time.Duration{0, 0, 5 * time.Minute, 3 * time.Hour}).Draw(t, "gap"),
	}
	log := &hostlog.Log{Users: []string{"a", "b", "c"}, Hosts: strings.Split("p q r s t u v w", " ")}
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	minutes := rapid.SampledFrom([]int64{30, 300, 3000}).Draw(t, "minutes")
	for range rapid.SampledFrom([]int{0, 1, 20, 200, 4000}).Draw(t, "requests") {
		at := change + 60*(random.Int64N(2*minutes)-minutes) + random.Int64N(2)
		log.Requests = append(log.Requests, hostlog.Request{Time: at, User: random.Uint32N(3), Host: random.Uint32N(8)})
	}
	return log, cut
}

// place returns the period of a time and its 24th of that, the slow way.
func place(t int64, cut hostlog.Cut) (period int64, slots uint32) {
	cut = cut.WithDefaults()
	_, offset := time.Unix(t, 0).In(cut.Zone).Zone()
	local, length := t+int64(offset), int64(cut.Length.Seconds())
	return local / length, 1 << (local % length * 24 / length)
}

// naiveLines cuts a log in the obvious way.
func naiveLines(log *hostlog.Log, cut hostlog.Cut) []string {
	type key struct{ period, user, start int64 }
	sessions, open, last := map[key][]hostlog.Request{}, map[[2]int64]key{}, map[uint32]int64{}
	for _, r := range slices.SortedFunc(slices.Values(log.Requests), func(a, b hostlog.Request) int { return cmp.Compare(a.Time, b.Time) }) {
		period, _ := place(r.Time, cut)
		whose := [2]int64{int64(r.User), period}
		if cut.Gap > 0 {
			whose[1] = 0
		}
		if _, ok := open[whose]; !ok || cut.Gap > 0 && r.Time-last[r.User] > int64(cut.Gap.Seconds()) {
			open[whose] = key{period, int64(r.User), r.Time}
		}
		sessions[open[whose]], last[r.User] = append(sessions[open[whose]], r), r.Time
	}
	var lines []string
	for _, k := range slices.SortedFunc(maps.Keys(sessions), func(a, b key) int {
		return cmp.Or(cmp.Compare(a.period, b.period), cmp.Compare(a.user, b.user), cmp.Compare(a.start, b.start))
	}) {
		all := sessions[k]
		line := fmt.Sprintf("%d %s %d-%d", k.period, log.Users[k.user], k.start, all[len(all)-1].Time)
		for host, name := range log.Hosts {
			own := slices.DeleteFunc(slices.Clone(all), func(r hostlog.Request) bool { return int(r.Host) != host })
			var slots uint32
			for _, r := range own {
				_, slot := place(r.Time, cut)
				slots |= slot
			}
			if len(own) > 0 {
				line += fmt.Sprintf(" %s*%d@%d-%d/%x", name, len(own), own[0].Time-k.start, own[len(own)-1].Time-k.start, slots)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func wantLines(t *rapid.T, sessions *hostlog.Sessions, want []string) {
	got, err := logtest.Lines(sessions)
	if difference := logtest.Difference(got, want); err != nil || difference != "" {
		t.Fatal(difference, err)
	}
}

func TestSessionsEqualTheNaiveOnes(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		log, cut := drawLog(t)
		wantLines(t, log.Sessions(cut), naiveLines(log, cut))
	})
}

func TestStreamEqualsTheNaiveSessions(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		log, cut := drawLog(t)
		bin := func(r hostlog.Request) int64 {
			if cut.Gap > 0 {
				return r.Time / int64(cut.Gap.Seconds())
			}
			period, _ := place(r.Time, cut)
			return period
		}
		slices.SortStableFunc(log.Requests, func(a, b hostlog.Request) int { return cmp.Compare(bin(a), bin(b)) })
		periods := hostlog.Stream(cut, func(yield func(hostlog.Sum, error) bool) {
			for _, r := range log.Requests {
				_, slots := place(r.Time, cut)
				if !yield(hostlog.Sum{User: r.User, Host: r.Host, Count: 1, Slots: slots, First: r.Time, Last: r.Time}, nil) {
					return
				}
			}
		})
		wantLines(t, &hostlog.Sessions{Users: log.Users, Hosts: log.Hosts, Periods: periods}, naiveLines(log, cut))
	})
}

func TestStreamLetsGoOfCompletePeriods(t *testing.T) {
	for _, cut := range []hostlog.Cut{{}, {Gap: time.Hour}} {
		var day int64
		for period, err := range hostlog.Stream(cut, func(yield func(hostlog.Sum, error) bool) {
			for day = 1; day < 10 && yield(hostlog.Sum{Count: 1, First: day*86400 + 40000, Last: day*86400 + 40000}, nil); {
				day++
			}
		}) {
			if err != nil || period.Index != day-1 {
				t.Errorf("%+v: day %d came out on day %d", cut, period.Index, day)
			}
		}
	}
}

func ExampleLog_Sessions() {
	log := hostlog.NewLog([]string{"bo", "al"}, []string{"a.example", "b.example"}, []hostlog.Request{
		{Time: 100, User: 0, Host: 0}, {Time: 160, User: 0, Host: 0}, {Time: 200, User: 1, Host: 1}, {Time: 90000, User: 0, Host: 1},
	})
	sessions := log.Sessions(hostlog.Cut{Length: 24 * time.Hour})
	for period, err := range sessions.Periods {
		if err != nil {
			fmt.Println(err) // only a cluster can fail here
			return
		}
		for _, s := range period.Sessions {
			fmt.Println("day", period.Index, sessions.Users[s.User], sessions.Hosts[s.Visits[0].Host], s.Requests())
		}
	}
	// Output:
	// day 0 al b.example 1
	// day 0 bo a.example 2
	// day 1 bo b.example 1
}
