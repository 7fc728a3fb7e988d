package tracefile

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/trace"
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

		"a.com/0_0 a.com/1_0 b.org/0_0 b.org/1_0":      "a.com a.com b.org b.org",
		"shop/0-0 shop/0-1 news/0-0 news/0-1":          "news news shop shop",
		"4/0-0 4/0-1 7/0-0 7/0-1 unmonitored/0-0":      "4 4 7 7 ?",
		"train/a/0-0 train/a/0-1 test/b/0-0":           "b a a",
		"day1/0-0 day1/1-0 day2/0-0 day2/1-0":          "0 1 0 1",
		"2024-05-01/0-0 2024-05-01/1-0 2024-05-02/0-0": "0 1 0",
		"day1/shop-1 day1/news-1 day2/shop-1":          "news shop shop",
		"us/a.com-0 us/b.com-0 eu/a.com-0":             "a.com a.com b.com",
		"a/0-0 a/1-0 a/2-0 b/0-1":                      "0 1 2 0",
		"testset/0-0 testset/1-0 trainset/0-0":         "0 1 0",
		"closed/0-0 closed/1-0 shop/0 unmonitored/0":   "0 1 shop ?",
		"wang.data/0-0 wang.data/1-0":                  "0 1",

		"0-0.wfcells 0-1.data 1-0.pcap.txt 5.wfcells a.example-0.out":                   "0 0 1 ? a.example",
		"163.com a.example.pcap www.b.local.pcap":                                       "163.com a.example www.b.local",
		"0_3_0/capture.pcap 1_3_0/capture.pcap 1_4_1/capture.pcap":                      "3 3 4",
		"0_3_0/capture.pcap 0_3_0/capture.pcap.original":                                "3",
		"0_a.example_0/capture.pcap 1_b.example_0/capture.pcap":                         "a.example b.example",
		"160429/0_0_0/capture.pcap 160429/0_1_0/capture.pcap 160501/0_0_0/capture.pcap": "0 1 0",
		"0/3-shop/0/0_3_0.pcap 0/3-shop/1/0_3_1.pcap 0/4-news/0/0_4_0.pcap":             "3-shop 3-shop 4-news",
		"news/0/capture.pcap shop/0/capture.pcap shop/1/capture.pcap":                   "news shop shop",
		"news_1/capture.pcap shop_1/capture.pcap shop_2/capture.pcap":                   "news shop shop",
		"0/capture.pcap 1/capture.pcap":                                                 "0 1",
		"site1-0 site1-1 site2-0":                                                       "site1 site1 site2",
		"trace_3_0 trace_3_1 trace_4_0":                                                 "trace_3 trace_3 trace_4",

		"4/0.log 4/1.log":                                                            "4 4",
		"0/0-0.log 0/1-0.log 1/0-0.log":                                              "0/0 0/1 1/0",
		"0/0000-0003-0000.log 1/0001-0009-0019.log":                                  "0/3 1/9",
		"0000-0003-0000.log 0001-0009-0019.log":                                      "0/3 1/9",
		"monitored/9-0.trace monitored/10-0.trace unmonitored/0-0.trace":             "1/10 0/9 ?",
		"s/client-traces/monitored/0-0.trace s/fakerelay-traces/monitored/0-0.trace": "0/0",
	} {
		for _, path := range []string{visits(names).save(t), visits(names).pack(t)} {
			if got := labelsOf(must(read(Options{SingleVisits: true}, path))); got != want {
				t.Errorf("%s in %s: got %s, want %s", names, filepath.Base(path), got, want)
			}
		}
	}
}

func TestALoneFolderOfNumbersGetsAWarning(t *testing.T) {
	wantWarning(t, must(read(Options{}, visits("closed/0-0 closed/1-0 open/0").save(t))).Warnings, "taken as unmonitored")
}

func TestLayoutsWithTwoMeaningsNeedTheOption(t *testing.T) {
	unequal := visits("chrome/0-0 chrome/1-0 chrome/2-0 firefox/0-0")
	unequal["firefox/0-0"] += "0.1\t-1\n"
	asManyAsSites := visits("chrome/0-0 chrome/1-0 firefox/0-0 firefox/1-0")
	for _, f := range []files{unequal, asManyAsSites, visits("chrome/0-0 chrome/1-0 firefox/2-0 firefox/3-0")} {
		_, err := read(Options{}, f.save(t))
		wantError(t, err, "0-0 may be a visit to the site chrome, or to the site 0")
		wantHint(t, err, hint.FolderOrName{})
	}
	_, err := read(Options{}, visits("0/0-0 0/1-0 1/2-0 1/3-0").save(t))
	wantError(t, err, "1-0 may be a visit to the site 0, or to the site 1")
	for labeling, want := range map[Labeling]string{ByName: "0 1 2 0", ByFolder: "chrome chrome chrome firefox"} {
		d := must(read(Options{Labels: labeling}, unequal.save(t)))
		if wantWarning(t, d.Warnings, ""); labelsOf(d) != want {
			t.Errorf("by %s: got %s, want %s", labeling, labelsOf(d), want)
		}
	}
}

func TestAConvertedFolderShowsWhatTheOthersAre(t *testing.T) {
	converted := writeFolder(t, must(read(Options{}, visits("a/0 b/0").save(t))))
	for names, want := range map[string]string{"open/0 open/1": "a b ? ?", "more/7-0 more/7-1": "a b 7 7"} {
		if got := labelsOf(must(read(Options{}, converted, visits(names).save(t)))); got != want {
			t.Errorf("%s: got %s, want %s", names, got, want)
		}
	}
}

func TestBothSidesOfVisitsAreNotMixed(t *testing.T) {
	for _, names := range []string{"exit/0-0 exit/1-0 entry/0-0 entry/1-0", "exit/a/0 exit/b/0 entry/a/0 entry/b/0"} {
		dir := visits(names).save(t)
		converted := writeNPZ(t, must(read(Options{BothSides: true}, dir)))
		for _, paths := range [][]string{{dir}, {dir + "/exit", dir + "/entry"}, {converted}} {
			_, err := read(Options{}, paths...)
			wantError(t, err, "two sides of the same visits")
		}
	}
	must(read(Options{}, visits("exit/0 entry/0").save(t))) // sites of those names

	side := func(cells int, collected time.Time) string {
		return writeNPZ(t, &trace.Dataset{Traces: []trace.Trace{
			{Site: "a", Name: "0", Collected: collected, Directions: slices.Repeat([]int8{trace.Outgoing}, cells)},
		}})
	}
	noon := time.Unix(1e9, 0)
	_, err := read(Options{}, side(1, noon), side(2, noon.Add(time.Millisecond)))
	wantError(t, err, "some visits are here twice")
	asLong := trace.Trace{Site: "a", Name: "0", Collected: noon, Directions: []int8{trace.Incoming}}
	_, err = read(Options{}, side(1, noon), writeNPZ(t, &trace.Dataset{Traces: []trace.Trace{asLong}}))
	wantError(t, err, "some visits are here twice")
	wantWarning(t, must(read(Options{}, side(1, noon), side(2, noon.Add(time.Hour)))).Warnings, "") // two crawls
	wantWarning(t, must(read(Options{}, side(1, noon), side(1, noon))).Warnings, "")                // a copy
	wantWarning(t, must(read(Options{}, side(1, time.Time{}), side(2, time.Time{}))).Warnings, "file name of 1 trace")
}

func TestGapsSayWhereVisitsWereLeftOut(t *testing.T) {
	nan := math.NaN()
	array := files{"X.npy": floats([]float64{0, 1, 0, 1, 1, 0}, 6, 1), "y.npy": floats([]float64{0, 0, 0, nan, 1, 1}, 6)}
	folder := visits("0-1 1-0")
	folder["0-0"], folder["0-2"], folder["0-3"], folder["1-1"], folder["README"] = "", "\n", "junk", "", ""
	const event = `650 GWF {"opt_in":%v,"domain":"a.example","cells":[%s]}` + "\n"
	empty, full := fmt.Sprintf(event, true, ""), fmt.Sprintf(event, true, "[0,1,0,3,0]")
	unused := strings.Replace(full, `"domain":"a.example",`, "", 1)
	log := files{"log": empty + full + empty + unused + empty + fmt.Sprintf(event, false, "") + full + empty}
	for _, f := range []files{array, folder, log} {
		d := must(read(Options{}, f.save(t)))
		for _, got := range []*trace.Dataset{d, must(read(Options{}, writeNPZ(t, d))), must(read(Options{}, writeFolder(t, d)))} {
			if !slices.Equal(got.Gaps, []int{0, 1, 1, 2}) {
				t.Errorf("%v: got %v", slices.Sorted(maps.Keys(f)), got.Gaps)
			}
		}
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
	dir := visits("train/0-0 train/1-0 val/1-1 val/2-0").save(t)
	for value, want := range map[string]string{"1": "0 ? ? 2", None: "0 1 1 2", filepath.Join(dir, "val"): "0 1 ? ?"} {
		if got := labelsOf(must(read(Options{Unmonitored: value}, dir))); got != want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
	_, err := read(Options{Unmonitored: "95"}, dir)
	wantError(t, err, "95 matches no label")
	must(read(Options{Unmonitored: "95", UnmonitoredOptional: true}, dir))
}

func TestRelayTracesAloneAreTurnedAround(t *testing.T) {
	d := must(read(Options{}, visits("fakerelay-traces/monitored/0-0.trace").save(t)))
	if got := cellsOf(d.Traces[0]); got != "-0" {
		t.Errorf("got %s", got)
	}
}

func TestAFileThatIsReachedTwiceCountsOnce(t *testing.T) {
	crawls := visits("crawl1/0_0_0/capture.pcap crawl1/0_1_0/capture.pcap").save(t)
	if err := os.Symlink("crawl1", filepath.Join(crawls, "latest")); err != nil {
		t.Skip(err)
	}
	if got := labelsOf(must(read(Options{}, crawls))); got != "0 1" {
		t.Errorf("got %s", got)
	}
}
