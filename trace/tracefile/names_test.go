package tracefile

import (
	"path/filepath"
	"strings"
	"testing"
)

// visits makes a file of one cell for each name, in the format that its ending suggests.
func visits(names string) files {
	f := files{}
	for name := range strings.FieldsSeq(names) {
		f[name] = "0.0\t1\n"
		if text, ok := map[string]string{".log": "0,s\n", ".trace": "0 circpad_cell_event_nonpadding_sent\n"}[filepath.Ext(name)]; ok {
			f[name] = text
		}
	}
	return f
}

func TestLabelsFromNames(t *testing.T) {
	for names, want := range map[string]string{
		"0-0 0-1.cell 10-0 2-0 7":                "0 0 10 2 ?",
		"3-0 3-1":                                "3 3",
		"0 1":                                    "? ?",
		"007-1.txt 7_2.txt":                      "7 7",
		"0-0 1-0 labels.txt":                     "0 1",
		"a.example-0 a.example-1 my-b.example_0": "a.example a.example my-b.example",
		"a.example/0 a.example/1 b.example/0":    "a.example a.example b.example",
		"a.example/0":                            "a.example",
		"wang.test/0-0 wang.test/1-0 wang.train/2-0 wang.train/3-0": "0 1 2 3",
		"0/0 0/1 1/0":                               "0 0 1",
		"a/0-0 a/0-1 b/0-0":                         "a a b",
		"a/run1 a/run2 b/first":                     "a a b",
		"a/home-1 a/news-1 b/home-1 b/news-1":       "a a b b",
		"0 a/0 b/0":                                 "? a b",
		"a/0 unmonitored/0 unmonitored/c.example/0": "a ? ?",
		"test/0-0 test/1-0 train/0-1 train/5":       "0 1 0 ?",
		"batch1/0-0 batch1/1-0 batch2/1-1":          "0 1 1",
		"mon/0-0 mon/1-0 unmon/0-0":                 "0 1 ?",
		"closed/0-0 closed/1-0 open/0 open/1":       "0 1 ? ?",

		"with-unmonitored/0-0 with-unmonitored/1-0 with-unmonitored/5": "0 1 ?",
		"wf_mon/0-0 wf_mon/1-0 wf_unmon/0-0":                           "0 1 ?",
		"wang.others/0":                                                "?",

		"a.com/0_0 a.com/1_0 b.org/0_0 b.org/1_0": "a.com a.com b.org b.org",
		"wang.data/0-0 wang.data/1-0":             "0 1",

		"4/0.log 4/1.log":                                                            "4 4",
		"0/0-0.log 0/1-0.log 1/0-0.log":                                              "0/0 0/1 1/0",
		"0/0000-0003-0000.log 1/0001-0009-0019.log":                                  "0/3 1/9",
		"0000-0003-0000.log 0001-0009-0019.log":                                      "0/3 1/9",
		"monitored/9-0.trace monitored/10-0.trace unmonitored/0-0.trace":             "1/10 0/9 ?",
		"s/client-traces/monitored/0-0.trace s/fakerelay-traces/monitored/0-0.trace": "0/0",
	} {
		for _, path := range []string{visits(names).save(t), visits(names).pack(t)} {
			if got := labelsOf(must(read(Options{}, path))); got != want {
				t.Errorf("%s in %s: got %s, want %s", names, filepath.Base(path), got, want)
			}
		}
	}
}

func TestDoubtfulLayoutsGetAWarning(t *testing.T) {
	for names, want := range map[string]string{
		"day1/shop-1 day1/news-1 day2/shop-1":   "might tell several apart: 1",
		"closed/0-0 closed/1-0 open/0":          "taken as unmonitored",
		"shop/0-0 shop/1-0 news/0-0 news/1-0":   "and not as one site each: 1",
		"a.com/0-0 a.com/1-0 b.org/0-0":         "might tell several apart: 1",
		"test/0-0 test/1-0 train/0-1 train/1-1": "",
		"shop/run-1 shop/run-2 news/run-1":      "",
	} {
		wantWarning(t, must(read(Options{}, visits(names).save(t))).Warnings, want)
	}
}

func TestBothSidesOfVisitsAreNotMixedByAccident(t *testing.T) {
	dir := visits("exit/0-0 exit/1-0 entry/0-0 entry/1-0").save(t)
	_, err := read(Options{}, dir)
	wantError(t, err, "two sides of the same visits")
	if got := labelsOf(must(read(Options{}, dir+"/exit", dir+"/entry"))); got != "0 1 0 1" {
		t.Errorf("named one by one: got %s", got)
	}
}

func TestLabelsDoNotDependOnHowThePathsAreSpelled(t *testing.T) {
	t.Chdir(visits("a/0 a/1 b/0 w/0-0 w/1-0 w/5 x/0-0").save(t))
	for paths, want := range map[string]string{
		"b a":        "b a a",
		"a/0 b/0":    "a b",
		"./a/ ./b/":  "a a b",
		"w/5 w/0-0":  "? 0",
		"w w/0-0":    "0 1 ?",
		"w ../set/w": "0 1 ?",
		"a ../set/b": "a a b",
	} {
		if got := labelsOf(must(read(Options{}, strings.Fields(paths)...))); got != want {
			t.Errorf("%s: got %s, want %s", paths, got, want)
		}
	}
	t.Chdir("w")
	if d := must(read(Options{}, ".")); labelsOf(d) != "0 1 ?" || d.Traces[0].Name != "0-0" {
		t.Errorf("got %+v", d.Traces)
	}
}

func TestNamesPairAFolderWithAnArchive(t *testing.T) {
	exit, entry := must(read(Options{}, visits("a/0.cell b/0.cell").save(t))), must(read(Options{}, visits("a/0.log b/0.log").pack(t)))
	if exit.Traces[1].Name != "b/0" || entry.Traces[1].Name != "b/0" {
		t.Errorf("got %q and %q", exit.Traces[1].Name, entry.Traces[1].Name)
	}
}

func TestUnmonitoredOption(t *testing.T) {
	dir := visits("x/0-0 x/1-0 y/1-1 y/2-0").save(t)
	for value, want := range map[string]string{"1": "0 ? ? 2", None: "0 1 1 2", filepath.Join(dir, "y"): "0 1 ? ?"} {
		if got := labelsOf(must(read(Options{Unmonitored: value}, dir))); got != want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
	_, err := read(Options{Unmonitored: "95"}, dir)
	wantError(t, err, "--unmonitored 95 matches no label")
	must(read(Options{Unmonitored: "95", UnmonitoredOptional: true}, dir))
}

func TestRelayTracesAloneAreTurnedAround(t *testing.T) {
	d := must(read(Options{}, visits("fakerelay-traces/monitored/0-0.trace").save(t)))
	if got := cellsOf(d.Traces[0]); got != "-0" {
		t.Errorf("got %s", got)
	}
}
