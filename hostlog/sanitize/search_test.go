package sanitize

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/hostlog/linkage"
	"github.com/telltale-privacy/telltale/hostlog/logfile"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/loggen"
)

// office returns a log with short sessions, which are quick to audit.
func office(users, days int) *hostlog.Log {
	crowd := loggen.Office(users, days, 1)
	crowd.Pages, crowd.Embeds = 20, 1
	return crowd.Log()
}

func TestALooserLimitNeverGivesAWorseCopy(t *testing.T) {
	log, met := office(14, 8), 0
	last := map[string]float64{}
	for _, limit := range []float64{0.45, 0.55, 0.7, 0.99} {
		_, r, err := Sanitize(t.Context(), log, Options{MaxLinkRate: limit, NameHosts: true})
		if _, unmet := errors.AsType[*LimitError](err); unmet && met == 0 {
			continue
		} else if err != nil {
			t.Fatal(limit, err)
		}
		if met++; r.Under("link_rate_after", limit) != nil {
			t.Errorf("limit %v: the copy would not pass its own gate: %q", limit, r.Finding)
		}
		for _, name := range []string{"requests_kept", "requests_unmasked", "time_detail_kept", "total_kept"} {
			if estimate(r, name).Value < last[name] {
				t.Errorf("limit %v: %s falls from %v to %v", limit, name, last[name], estimate(r, name).Value)
			}
			last[name] = estimate(r, name).Value
		}
	}
	if met < 3 || last["requests_kept"] != 1 || last["requests_unmasked"] < 0.5 {
		t.Errorf("%d limits were met, and the loosest keeps %v", met, last)
	}
}

func TestTheSuggestedLimitIsMetAndALowerOneIsNot(t *testing.T) {
	log := office(8, 6)
	for _, cut := range []hostlog.Cut{{}, {Length: 48 * time.Hour, Zone: time.FixedZone("", 19800)}, {Gap: 5 * time.Hour}} {
		limit, err := SuggestLimit(t.Context(), log.Source(), log.Sessions(cut), 3)
		if err != nil || limit == 0 {
			t.Fatal("so few users need more than the default limit:", limit, err)
		}
		_, _, err = Sanitize(t.Context(), log, Options{Cut: cut, Seed: 3})
		if unmet, ok := errors.AsType[*LimitError](err); !ok || unmet.Lowest != limit || len(unmet.Result.Figures) == 0 {
			t.Fatalf("%+v: the suggestion is %v, but the default gives %v", cut, limit, err)
		}
		if rows, _ := sanitize(t, log, Options{Cut: cut, Seed: 3, MaxLinkRate: limit}); len(rows) != len(log.Requests) {
			t.Errorf("%+v: %d of %d requests are kept", cut, len(rows), len(log.Requests))
		}
	}
}

func TestBothCommandsLeadWithOneFigure(t *testing.T) {
	log := office(14, 5)
	audit, err := linkage.Audit(t.Context(), log.Sessions(hostlog.Cut{}), linkage.Options{Seed: 2})
	_, r := sanitize(t, log, Options{NoLimit: true, Seed: 2})
	if err != nil || estimate(r, "link_rate_before") != estimate(audit, "forced_link_rate") {
		t.Errorf("got %v, and the audit %v, %v", estimate(r, "link_rate_before"), estimate(audit, "forced_link_rate"), err)
	}
}

func TestALogThatCannotBeAuditedIsMasked(t *testing.T) {
	swapped := office(40, 5)
	for i, r := range swapped.Requests {
		swapped.Requests[i].User = (r.User + uint32(r.Time/86400)) % 40
	}
	for name, log := range map[string]*hostlog.Log{"one user": office(1, 9), "one day": office(40, 1), "names change hands": swapped} {
		if _, _, err := Sanitize(t.Context(), log, Options{MaxLinkRate: 0.9}); !errors.Is(err, linkage.ErrNoGroundTruth) {
			t.Errorf("%s, with a limit: got %v", name, err)
		}
		rows, r := sanitize(t, log, Options{NameHosts: true})
		if len(rows) != len(log.Requests) || r.Inconclusive == "" || !strings.Contains(r.Finding, "could not be measured") {
			t.Errorf("%s: got %d rows and %q", name, len(rows), r.Finding)
		}
		sessions := map[string]map[string]bool{}
		for _, row := range slices.DeleteFunc(rows, func(row []string) bool { return !strings.Contains(row[2], ".") }) {
			if sessions[row[0]+row[2]] == nil {
				sessions[row[0]+row[2]] = map[string]bool{}
			}
			sessions[row[0]+row[2]][row[1]] = true
		}
		for _, sharing := range sessions {
			if len(sharing) < 5 {
				t.Fatalf("%s: a domain is in clear for %d sessions", name, len(sharing))
			}
		}
	}
}

func TestASplitIsAlsoAuditedInOnePiece(t *testing.T) {
	log := office(14, 5)
	_, whole := sanitize(t, log, Options{NoLimit: true})
	for _, by := range []remedy.Strategy{remedy.AtRandom, remedy.ByTime, remedy.ByHost} {
		_, r := sanitize(t, log, Options{NoLimit: true, Remedy: remedy.Remedy{Split: 2, SplitBy: by}})
		if got, least := estimate(r, "link_rate_after"), estimate(whole, "link_rate_after"); got.Value < least.Value || got.High < least.High {
			t.Errorf("%s: got %v, against %v in one piece", by, got, least)
		}
	}
}

// maskLong is all that a new remedy takes, but for its line in remedy.Steps.
var maskLong = &remedy.Step{
	Name:      "mask-long",
	Usage:     "mask the hosts whose names are `N` letters from being too long",
	Strengths: func(int) []float64 { return []float64{1} },
	Describe:  func(float64) string { return "Hosts with long names are masked" },
	Apply: func(log *grouped.Log, s remedy.Setting) {
		log.Update(func(_ *grouped.Session, r *grouped.Row) {
			if len(log.Hosts[r.Host&^grouped.Masked]) > 40-int(s.Strength) {
				r.Host |= grouped.Masked
			}
		})
	},
}

func TestANewStepIsSearchedAndReported(t *testing.T) {
	defer func(steps []*remedy.Step) { remedy.Steps = steps }(remedy.Steps)
	remedy.Steps = append([]*remedy.Step{maskLong}, remedy.Steps...)

	safer, r, err := Sanitize(t.Context(), office(14, 5), Options{MaxLinkRate: 1})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := errors.Join(safer.WriteCSV(t.Context(), &text), safer.WriteRecord(&text, "")); err != nil {
		t.Fatal(err)
	}
	if safer.Remedy.Strength("mask-long") != 1 || !strings.Contains(text.String(), "Hosts with long names are masked.") {
		t.Errorf("got %v and %q", safer.Remedy.Settings(), r.Finding)
	}
}

func TestTheRealLogStaysOfUse(t *testing.T) {
	dir := os.Getenv("TELLTALE_DATA")
	if dir == "" || testing.Short() {
		t.Skip("set TELLTALE_DATA to the folder that holds pascal-150.csv.xz")
	}
	log, err := logfile.Open([]string{filepath.Join(dir, "pascal-150.csv.xz")}, logfile.Options{}).Log(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	_, r, err := Sanitize(t.Context(), log, Options{MaxLinkRate: 0.2, NameHosts: true, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	if r.Under("link_rate_after", 0.2) != nil || estimate(r, "requests_kept").Value < 1 ||
		estimate(r, "requests_named").Value < 0.48 || estimate(r, "top_domains_kept").Value < 0.65 {
		t.Errorf("got %q", r.Finding)
	}
}

// Each user asks for a number of hosts that is theirs alone, so the size of a session gives it away.
func TestOnlyALimitThatIsGivenDropsRequests(t *testing.T) {
	crowd := loggen.Office(20, 10, 1)
	crowd.Presence, crowd.Pages, crowd.Sites, crowd.Embeds = 1, 15, 20, 0
	log := crowd.Log()
	for day := range int64(10) {
		for user := range uint32(20) {
			for host := range 30 * user {
				log.Requests = append(log.Requests, hostlog.Request{Time: loggen.Start + day*86400, User: user, Host: uint32(len(log.Hosts))})
				log.Hosts = append(log.Hosts, strings.Repeat("x", int(host%9+1))+".example")
			}
		}
	}
	if _, _, err := Sanitize(t.Context(), log, Options{}); !strings.Contains(err.Error(), "even with every host masked") {
		t.Fatal(err)
	}
	if _, r := sanitize(t, log, Options{MaxLinkRate: 0.3}); estimate(r, "requests_kept").Value == 1 || r.Under("link_rate_after", 0.3) != nil {
		t.Errorf("got %q", r.Finding)
	}
}
