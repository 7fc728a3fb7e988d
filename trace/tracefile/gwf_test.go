package tracefile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/trace"
)

func event(optIn bool, domain string, port, cells int) string {
	return fmt.Sprintf(`650 GWF {"time_created":946700000.5,"opt_in":%v,"domain":%q,"port":%d,"cells":[[0.0,1,0,3,0]%s]}`+"\n",
		optIn, domain, port, strings.Repeat(",[0.100000,1,1,3,0]", cells-1))
}

func TestEventLog(t *testing.T) {
	log := "250 OK\r\n" + strings.Repeat(event(true, "www.a.example", 443, 5000), 12) + // longer than a block
		"650 CIRC 3 BUILT\n" + event(true, "secret.example", 443, 3)[:80] + "\n\n" +
		"Jan 01 00:00:00 " + event(true, "192.0.2.1", 80, 1) +
		strings.Replace(event(true, "192.0.2.9", 9001, 1), "3,0]", "3,13]", 1) +
		strings.TrimSpace(strings.TrimPrefix(event(true, "192.0.2.1", 8000, 2), "650 GWF "))
	d := must(read(Options{Unmonitored: "80"}, files{"exit.log": log}.save(t)))
	if got, want := labelsOf(d), strings.Repeat("a.example ", 12)+"? 192.0.2.1:8000"; got != want || !d.Logged {
		t.Errorf("got %s, want %s", got, want)
	}
	wantWarning(t, d.Warnings, "exit.log line 15)")
	wantWarning(t, d.Warnings, "directory fetches, which are no visits, were left out: 1")

	_, err := read(Options{}, files{"exit.log": event(true, "a", 1, 1_000_000)}.save(t))
	wantError(t, err, "line 1 is above the limit of 16 MiB")
}

func TestOtherPeoplesCircuitsStayPrivate(t *testing.T) {
	log := strings.Repeat(event(false, "secret-a.example", 443, 7), pseudonym.MinAggregate) + event(false, "secret-b.example", 443, 4321) +
		event(false, "secret-c.example", 443, 3)[:80]
	path := files{"exit.log": log}.save(t)
	d := must(read(Options{}, path))
	if again := must(read(Options{}, path)); again.Traces[0].Site == d.Traces[0].Site {
		t.Error("two reads share their pseudonyms")
	}
	copied := t.TempDir()
	must(0, WriteFolder(t.Context(), copied, d))
	index := must(os.ReadFile(filepath.Join(copied, ".telltale-index.json")))

	for _, path := range []string{path, copied} {
		r := must(Inspect(t.Context(), []string{path}, Options{}))
		if all := fmt.Sprintf("%v %v %s", r, d, index); strings.Contains(all, "secret") || strings.Contains(string(index), "collected") {
			t.Errorf("a domain or a time got out: %s", all)
		}
		rows := r.Tables[0].Rows
		if len(rows) != 2 || rows[1][0] != "(1 private site with fewer than 20 traces)" || strings.Contains(fmt.Sprint(rows), "4321") {
			t.Errorf("the small site is not pooled: %v", rows)
		}
	}
}

func TestASiteHasOneLabelWhoeverVisitedIt(t *testing.T) {
	own := event(true, "a.example", 443, 3) + event(true, "b.example", 443, 4)
	path := files{"exit.log": own + event(false, "www.a.example", 443, 5)}.save(t)
	d := must(read(Options{}, path))
	for _, d := range []*trace.Dataset{d, must(read(Options{}, writeNPZ(t, d)))} {
		if sites := strings.Fields(labelsOf(d)); sites[0] != sites[2] || sites[0] == sites[1] || strings.Contains(labelsOf(d), "example") {
			t.Errorf("got %s", sites)
		}
	}
	for _, d := range []*trace.Dataset{must(read(Options{KeepOwnNames: true}, path)), must(read(Options{}, files{"exit.log": own}.save(t)))} {
		if got := labelsOf(d); !strings.HasPrefix(got, "a.example b.example") {
			t.Errorf("got %s", got)
		}
	}
}

func TestRotatedLogsAreTakenOldestFirst(t *testing.T) {
	log := func(site string, days ...int) (text string) {
		for _, day := range days {
			text += strings.Replace(event(true, site, 443, 3), "946700000.5", fmt.Sprint(946700000+day*86400), 1)
		}
		return text
	}
	for want, f := range map[string]files{
		"a a b b c c": {"exit.log": log("c", 5, 6), "exit.log.10": log("a", 1, 2), "exit.log.2": log("b", 3, 4)},
		"a a a b b b": {"run1.log": log("a", 1, 3, 5), "run2.log": log("b", 0, 2, 4)},
	} {
		if got := labelsOf(must(read(Options{}, f.save(t)))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
