package linkage

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/audit"
	"github.com/telltale-privacy/telltale/hostlog/internal/logtest"
	"github.com/telltale-privacy/telltale/hostlog/logfile"
	"github.com/telltale-privacy/telltale/internal/loggen"
	"github.com/telltale-privacy/telltale/internal/property"
	"github.com/telltale-privacy/telltale/result"
)

func runAudit(t testing.TB, log *hostlog.Log, options Options) *result.Result {
	t.Helper()
	r, err := Audit(t.Context(), log.Sessions(hostlog.Cut{}), options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func value(r *result.Result, name string) float64 {
	m, _ := r.Metric(name)
	return m.Value
}

func rows(r *result.Result, name string) [][]any {
	return r.Tables[slices.IndexFunc(r.Tables, func(t result.Table) bool { return t.Name == name })].Rows
}

func TestAuditByHand(t *testing.T) {
	r := runAudit(t, logtest.Of(
		"1 ann a", "1 bob b", "1 cem c", "1 dee d", "1 eva e", "1 fay f",
		"25 ann a",             // case 1; bob is gone, case 2
		"25 cem f",             // goes to fay, who is absent: case 6
		"25 new c", "25 eva c", // both go to cem: case 3; eva is lost, case 5
		"25 dee d", "25 other d unheard-of", // both go to dee: case 4
	), Options{Attacker: Attacker{Linker: Paper}})
	for name, want := range map[string]float64{
		"case_1": 1, "case_2": 1, "case_3": 1, "case_4": 1, "case_5": 1, "case_6": 1,
		"accuracy": 2.0 / 6, "baseline_accuracy": 2.0 / 6, "detectable_errors": 2.0 / 6, "undetectable_errors": 2.0 / 6,
		"link_rate": 1.0 / 4, "link_precision": 1.0 / 2, "link_f1": 2.0 / 6, "forced_link_rate": 2.0 / 4, "chance_link_rate": 1.0 / 6,
		"returning_users": 4, "users_ever_linked": 1,
	} {
		if got := value(r, name); fmt.Sprintf("%.9f", got) != fmt.Sprintf("%.9f", want) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}

func TestLinkabilityByHand(t *testing.T) {
	r := runAudit(t, logtest.Of(
		"1 ann own shared", "9 ann shared", "25 ann own", // own is hers alone, on both days but in two of three hours
		"1 bob shared mostly mostly", "25 bob shared mostly", "49 bob shared", // 3 of 4 requests for mostly, on 2 of 3 days
		"25 cem mostly once", // one session makes any private host distinctive
	), Options{ShowNames: true})
	want := "[[1h 1 1 0] [6h 1 1 0] [24h 2 2 1] [48h 2 2 0]]"
	var got [][]any
	for _, row := range rows(r, "linkability") {
		got = append(got, row[:4])
	}
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %v", got, want)
	}
	// For bob, shared has 3/5 × 3/3, and mostly has 3/4 × 2/3.
	for _, row := range rows(r, "most_exposed") {
		if want := map[any]string{"ann": "[1 own]", "bob": "[0.6 shared]", "cem": "[1 once]"}[row[0]]; fmt.Sprint(row[3:]) != want {
			t.Errorf("got %v, want %s", row, want)
		}
	}
}

func TestLearningRemembersOlderHosts(t *testing.T) {
	// On the third day, zoe is back on a host of her first. Without learning it is unknown, and the tie goes to ann.
	log := logtest.Of("1 ann a", "1 zoe y z", "25 ann a", "25 zoe z", "49 ann a", "49 zoe y")
	for learning, want := range map[bool]float64{false: 2, true: 4} {
		if got := value(runAudit(t, log, Options{Attacker: Attacker{Linker: Paper}, Learning: learning}), "case_1"); got != want {
			t.Errorf("learning %v: %v users linked, want %v", learning, got, want)
		}
	}
}

func TestAuditRefusesPoorGroundTruth(t *testing.T) {
	daily := []string{"1 lucky a", "25 lucky a"}
	for i := range 60 {
		daily = append(daily, fmt.Sprint(24*(i%2), " address", i, " a"))
	}
	for want, lines := range map[string][]string{
		"holds no requests":       nil,
		"only one user":           {"1 ann a", "25 ann a"},
		"only one day":            {"1 ann a", "2 bob a"},
		"no two days in a row":    {"1 ann a", "1 bob a", "49 ann a"},
		"same name (0 of 2)":      {"1 ann a", "1 bob a", "25 cem a"},
		"same name (1 of 31)":     daily,
		"is nobody to tell apart": {"1 ann a", "25 ann a", "99 bob a"},
	} {
		_, err := Audit(t.Context(), logtest.Of(lines...).Sessions(hostlog.Cut{}), Options{})
		if !errors.Is(err, ErrNoGroundTruth) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNamesThatChangeHandsAreInconclusive(t *testing.T) {
	// The larger log is too long for a referee to check in full at once.
	for _, users := range []uint32{30, 130} {
		for _, changing := range []uint32{0, users * 2 / 3, users * 4 / 5} {
			log := loggen.Office(int(users), 12, 1).Log()
			for i, r := range log.Requests {
				if r.User < changing {
					log.Requests[i].User = (r.User + uint32(r.Time/86400)) % changing
				}
			}
			for i := range log.Users {
				log.Users[i] = fmt.Sprint("192.0.2.", i)
			}
			paper := Attacker{Linker: Paper}
			for name, r := range map[string]*result.Result{
				"default":              runAudit(t, log, Options{}),
				"paper":                runAudit(t, log, Options{Attacker: paper}),
				"all transforms":       runAudit(t, log, Options{Attacker: Attacker{Transform: AllTransforms}}),
				"simulation":           simulate(t, log, Simulation{Repeats: 2}),
				"simulation for paper": simulate(t, log, Simulation{Attacker: paper, Repeats: 2}),
			} {
				doubted := changing > 0
				if strings.Contains(r.Inconclusive, "bear different names") != doubted || strings.Contains(r.Finding, "count as wrong") != doubted ||
					!doubted && r.Inconclusive != "" || name == "default" && strings.Contains(r.Advice, "users are addresses") != doubted {
					t.Errorf("%s, %d of %d names change hands: got %q, %q", name, changing, users, r.Finding, r.Inconclusive)
				}
			}
		}
	}
}

// ratioLog has users who all ask for the same two hosts, each in a ratio of their own.
func ratioLog(users, days int) *hostlog.Log {
	var lines []string
	for i := range users * days {
		user := i / days
		lines = append(lines, fmt.Sprint(i%days*24, " u", user, strings.Repeat(" a", 5+10*user), strings.Repeat(" b", 10*(users-user)-5)))
	}
	return logtest.Of(lines...)
}

func TestNoTransformBeatsTheBestLinker(t *testing.T) {
	rare := loggen.Office(30, 4, 1)
	rare.Pages, rare.Habit, rare.Favorites, rare.Sites, rare.Routine = 200, 0.01, 1, 100_000, false
	logs := map[string]*hostlog.Log{"ratios": ratioLog(30, 25), "rare hosts": rare.Log(), "office": loggen.Office(80, 16, 1).Log()}
	for name, log := range logs {
		best := runAudit(t, log, Options{})
		exposure, err := audit.Expose(t.Context(), log.Sessions(hostlog.Cut{}), audit.ExposeOptions{})
		if err != nil || exposure.Found.Value != value(best, "forced_link_rate") {
			t.Errorf("%s: got %+v, %v", name, exposure, err)
		}
		for _, transform := range Transforms() {
			paper := runAudit(t, log, Options{Attacker: Attacker{Transform: transform}})
			for _, metric := range []string{"link_rate", "forced_link_rate"} {
				if value(paper, metric) > value(best, metric) {
					t.Errorf("%s: %s is %v with %s, and %v by default", name, metric, value(paper, metric), transform, value(best, metric))
				}
			}
		}
	}
}

func TestDenseLogsAreLinkedFarBetterThanByThePaper(t *testing.T) {
	for name, crowd := range map[string]loggen.Crowd{
		"faint habits": {Users: 50, Days: 5, Presence: 1, Pages: 150, Sites: 5000, Favorites: 12, Habit: 0.1, Repeats: 3, Scatter: true},
		"taste alone":  {Users: 100, Days: 3, Presence: 1, Pages: 250, Sites: 60, Taste: 1},
	} {
		log := crowd.Log()
		found := func(l Linker) float64 {
			return value(runAudit(t, log, Options{Attacker: Attacker{Linker: l}}), "forced_link_rate")
		}
		best, cosine, paper := found(Best), found("cosine"), found(Paper)
		if t.Log(name, best, cosine, paper); best < max(cosine, paper+0.1, 0.75) {
			t.Errorf("%s: the default finds %.2f, a cosine %.2f, and the paper's linker %.2f", name, best, cosine, paper)
		}
	}
}

func TestSteadyVolumesAreFoundWhereNoHostIsShared(t *testing.T) {
	var lines []string
	for i := range 20 * 4 {
		line := fmt.Sprint(24*(i/20), " device", i%20)
		for host := range 30 * (1 + i%20) {
			line += fmt.Sprint(" ", i, "-", host)
		}
		lines = append(lines, line)
	}
	if r := runAudit(t, logtest.Of(lines...), Options{}); value(r, "forced_link_rate") != 1 || r.Inconclusive != "" {
		t.Errorf("found %v: %s", value(r, "forced_link_rate"), r.Inconclusive)
	}
}

func TestAuditGivesNoResultFromPartOfALog(t *testing.T) {
	sessions, broken := loggen.Office(10, 4, 1).Log().Sessions(hostlog.Cut{}), errors.New("broken")
	whole := sessions.Periods
	sessions.Periods = func(yield func(*hostlog.Period, error) bool) {
		whole(yield)
		yield(nil, broken)
	}
	if r, err := Audit(t.Context(), sessions, Options{}); r != nil || !errors.Is(err, broken) {
		t.Errorf("got %v, %v", r, err)
	}
}

func TestRenamingHostsAndReorderingRowsChangesNothing(t *testing.T) {
	property.Check(t, func(rt *rapid.T) {
		crowd := loggen.Office(5, 3, rapid.Uint64().Draw(rt, "seed"))
		crowd.Presence, crowd.Pages, crowd.Sites = 1, 3, rapid.IntRange(2, 30).Draw(rt, "sites")
		log := crowd.Log()
		renamed := &hostlog.Log{Users: log.Users, Hosts: rapid.Permutation(log.Hosts).Draw(rt, "names")}
		numbers := rapid.Permutation(log.Hosts).Draw(rt, "numbers")
		for _, r := range rapid.Permutation(log.Requests).Draw(rt, "rows") {
			r.Host = uint32(slices.Index(numbers, log.Hosts[r.Host]))
			renamed.Requests = append(renamed.Requests, r)
		}
		attackers := []Attacker{{}}
		for _, transform := range Transforms() {
			attackers = append(attackers, Attacker{Transform: transform}, Attacker{})
		}
		options := Options{Attacker: rapid.SampledFrom(attackers).Draw(rt, "attacker"), Learning: rapid.Bool().Draw(rt, "learning")}
		if want, got := fmt.Sprint(runAudit(t, log, options)), fmt.Sprint(runAudit(t, renamed, options)); got != want {
			rt.Fatalf("got  %s\nwant %s", got, want)
		}
	})
}

func TestRealLog(t *testing.T) {
	dir := os.Getenv("TELLTALE_DATA")
	if dir == "" || testing.Short() {
		t.Skip("set TELLTALE_DATA to the folder that holds pascal-150.csv.xz and checkins.csv.xz")
	}
	log, err := logfile.Open([]string{filepath.Join(dir, "pascal-150.csv.xz")}, logfile.Options{}).Log(t.Context())
	text, errRead := os.ReadFile(filepath.Join(dir, "pascal-150.expected.json"))
	var expected map[string]struct{ Cases []int }
	if err := errors.Join(err, errRead, json.Unmarshal(text, &expected)); err != nil {
		t.Fatal(err)
	}
	for _, row := range rows(runAudit(t, log, Options{Attacker: Attacker{Transform: AllTransforms}}), "transforms") {
		if got, want := fmt.Sprint(row[len(row)-6:]), fmt.Sprint(expected[row[0].(string)].Cases); got != want {
			t.Errorf("%s: got %s, want %s", row[0], got, want)
		}
	}
	// The model was fitted on both logs, so this guards against damage and measures nothing.
	checkins, err := logfile.Open([]string{filepath.Join(dir, "checkins.csv.xz")}, logfile.Options{}).Log(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for least, log := range map[float64]*hostlog.Log{0.49: log, 0.72: checkins} {
		for _, attacker := range []Attacker{{Linker: Paper}, {}} {
			r := runAudit(t, log, Options{Attacker: attacker, Seed: 1})
			if found := value(r, "forced_link_rate"); attacker.Linker == "" && found < least || r.Inconclusive != "" {
				t.Errorf("%+v finds %v, want %v by default: %s", attacker, found, least, r.Inconclusive)
			}
		}
	}
}

func BenchmarkAudit(b *testing.B) {
	crowd := loggen.Office(2000, 4, 1)
	crowd.Pages, crowd.Sites, crowd.Spread, crowd.Embeds = 350, 1_000_000, 0.1, 0
	sessions := crowd.Log().Sessions(hostlog.Cut{Length: 24 * time.Hour})
	for _, linker := range []Linker{Paper, Best} {
		b.Run(string(linker), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Audit(b.Context(), sessions, Options{Attacker: Attacker{Linker: linker}}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
