package defense

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/tracegen"
	"github.com/telltale-privacy/telltale/trace"
)

// padOnce is a machine that sends one dummy, 5 ms after the first real cell.
const padOnce = "02eNr7rcPIAAYP7BlggAlCMTICpRoQwoyMMFbHZgcUGhMwMv75DwTI+gEBAgu9"

// steadyPadding is a machine that sends about 38 dummies a second for ever.
const steadyPadding = "02eJxiwABMEIqRkZGBocEeLgzicoBZPncdoGIOmLqx6QUEAAD//4zrAzo="

func run(t *testing.T, d Defense, traces ...trace.Trace) ([]trace.Trace, Overhead) {
	t.Helper()
	seen, o, err := Run(t.Context(), d, traces, 1)
	if err != nil {
		t.Fatal(err)
	}
	return seen, o
}

func TestPaddingDelaysRealCellsAtABottleneck(t *testing.T) {
	pages := slices.Repeat([]trace.Trace{visit("+0 -100 +1000 -1100 +3000 -3100 +9000 -9100")}, 10)
	for _, text := range []string{"front", "wtf-pad:scale=0.2"} {
		d := mustParse(t, text)
		_, paper := run(t, d, pages...)
		_, fast := run(t, carry(t, Link{Delay: 50 * ms, PacketsPerSecond: 40_000}, d), pages...)
		_, slow := run(t, carry(t, Link{Delay: 50 * ms, PacketsPerSecond: 30}, d), pages...)
		if paper.Link != nil || paper.Time.Value != 0 || fast.Time.Value != 0 || !(slow.Time.Value > 0) ||
			slow.Latency.Defined() || *slow.Link != (Link{Delay: 50 * ms, PacketsPerSecond: 30}) {
			t.Errorf("%s: the time overhead is %v as in the paper, %v on a fast link and %v on a slow one", text, paper.Time, fast.Time, slow.Time)
		}
	}
}

func TestALateRequestDelaysItsResponse(t *testing.T) {
	d, page := mustParse(t, "tamaraw:out=100ms:in=1ms:multiple=1"), visit("+0 +130 -500")
	paper, _ := run(t, d, page)
	linked, _ := run(t, carry(t, Link{Delay: 50 * ms, PacketsPerSecond: 40_000}, d), page)
	if a, b := realTimes(paper[0], trace.Incoming)[0], realTimes(linked[0], trace.Incoming)[0]; a != 500*ms || b != 570*ms {
		t.Errorf("the request waits 70 ms; the response came at %v as in the paper, and at %v on a link", a, b)
	}
}

func TestAShortPageGetsTheOthersRate(t *testing.T) {
	stub := visit("-0 +2000 -4000")
	run(t, carry(t, Link{Delay: 50 * ms}, mustParse(t, "tamaraw:in=1ms")), stub)
	d := mustParse(t, "maybenot:server="+steadyPadding)
	_, err := Apply(t.Context(), d, []trace.Trace{stub}, 1)
	if hint.Of(err) != (hint.SlowLink{}) || !strings.Contains(err.Error(), "link's 10 packets") {
		t.Errorf("alone, the page cannot load at its peak rate; got %v", err)
	}
	run(t, d, append(tracegen.World{Sites: 2, Cells: 2000}.Crawl(1, 0), stub)...)
}

func TestCarryRefuses(t *testing.T) {
	for want, l := range map[string]Link{"delay is from": {Delay: -1}, "packets a second": {PacketsPerSecond: -1}, "cannot run": {}} {
		if _, err := l.Carry(echo{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEachVisitDrawsOneOfAFilesDefenses(t *testing.T) {
	seen, o := run(t, mustParse(t, "maybenot:testdata/two.def"), slices.Repeat([]trace.Trace{visit("+0 -100")}, 200)...)
	once := len(slices.DeleteFunc(seen, func(v trace.Trace) bool { return v.Len() != 3 }))
	if once < 60 || once > 140 || *o.Link != (Link{Delay: DefaultDelay}) {
		t.Errorf("%d of 200 visits drew the first defense, on %v", once, o.Link)
	}
	if want := fmt.Sprintf("in %d visits the machines had not stopped", 200-once); !strings.Contains(fmt.Sprint(o.Warnings), want) {
		t.Errorf("the second pads on; got the warnings %q", o.Warnings)
	}
}

func TestTenRealDefensesRunOnRealTraces(t *testing.T) {
	var some []trace.Trace
	for i, v := range wang(t) {
		if i%5 == 0 {
			some = append(some, v)
		}
	}
	_, o := run(t, mustParse(t, "maybenot:"+filepath.Join(os.Getenv("TELLTALE_DATA"), "maybenot", "10-padding-defenses.def")), some...)
	if !(o.Data.Value > 0.5 && o.Data.Value < 2 && o.Time.Value < 0.1) {
		t.Errorf("they only pad, and about double the traffic; got %+v", o)
	}
}
