package tracefile

import (
	"fmt"
	"maps"
	"math/bits"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/internal/hint"
)

// crawl makes 24 visits to each of 5 sites, whose lengths differ. The layout takes the site's number and its name,
// the batch, the visit within the batch, and the visit in all.
func crawl(layout string) files {
	f := files{}
	for site, name := range []string{"blog", "github", "news", "shop", "wiki"} {
		for visit := range 24 {
			path, _, _ := strings.Cut(fmt.Sprintf(layout, site, name, visit/2, visit%2, visit), "%!")
			f[path] = strings.Repeat("0.0\t1\n", 10<<(site*2%5)+visit%5)
		}
	}
	return f
}

func TestMisreadNamesAreRefusedWithAPatternThatWorks(t *testing.T) {
	for _, layout := range []string{
		"%[2]s_train%[5]d", "%[2]s%[5]d.txt", "%[5]d_%[2]s.txt", "%[5]d-%[2]s.com.txt", "trace_01_%02[5]d_08h_grid_%[1]d.txt",
		"%[2]s_run%[3]d_%[4]d", "%[3]d_%[2]s_%[4]d", "2024-05-1%[4]d_%[2]s_%[3]d", "%[4]d_%[1]d_%[3]d.txt", "%[3]d-%[1]d-%[4]d",
		"run%[5]d/%[2]s.txt", "%[5]d/%[2]s.txt", "pc%[5]d/%[2]s.com.txt", "pc%[3]d/%[2]s-%[4]d", "alice%[5]d/site%[1]d.txt",
		"%[5]d-%[1]d", "%[5]d/%[1]d.txt", "%[2]s_visit%[5]d/capture.txt", "%[2]s_batch%[4]d/%[3]d",
	} {
		dir := crawl(layout).pack(t)
		_, err := read(Options{}, dir)
		h, _ := hint.Of(err).(hint.LabelPattern)
		if h.Pattern == "" {
			t.Errorf("%s: got %v, and no pattern", layout, err)
			continue
		}
		d := must(read(Options{LabelPattern: regexp.MustCompile(h.Pattern)}, dir))
		sites := map[string]int{}
		for _, visit := range d.Traces {
			sites[fmt.Sprint(visit.Site, " ", bits.Len(uint(visit.Len()/10)))]++
		}
		if len(sites) != 5 || len(d.Traces) != 120 {
			t.Errorf("%s by %s: got %v", layout, h.Pattern, sites)
		}
		wantWarning(t, must(Inspect(t.Context(), []string{dir}, Options{})).Warnings, "probably misread")
	}
}

func TestRightNamesAreNotRefused(t *testing.T) {
	for _, layout := range []string{
		"%[1]d-%[5]d", "%[2]s_%[5]d.txt", "site%[1]d/%[5]d", "%[1]d/train_%[5]d", "%[2]s/page%[3]d-%[4]d", "%[1]d-%[3]d-%[4]d",
		"%[3]d_%[1]d_%[4]d/capture.txt", "%[2]s/%[5]d/capture.txt", "192.0.2.%[1]d-%[5]d", "web%[1]d_v2-%[5]d", "%[2]s/visit%[5]d.txt",
	} {
		r, err := Inspect(t.Context(), []string{crawl(layout).pack(t)}, Options{})
		if err != nil || !strings.HasPrefix(counts(r), "120 5 0 ") || strings.Contains(fmt.Sprint(r.Warnings), "misread") {
			t.Errorf("%s: got %+v, %v", layout, r, err)
		}
	}
}

// Whoever shuffles labels to test an attack numbers the visits as they come, so that the number follows the true site.
func TestShuffledLabelsAreNotRefused(t *testing.T) {
	for seed := range uint64(5) {
		rng, f, counts := rand.New(rand.NewPCG(seed, 0)), files{}, map[int]int{}
		sorted := crawl("%[1]d-%[5]d")
		for _, name := range slices.Sorted(maps.Keys(sorted)) {
			site := rng.IntN(5)
			f[fmt.Sprint(site, "-", counts[site])] = sorted[name]
			counts[site]++
		}
		must(read(Options{}, f.pack(t)))
	}
}

func TestSingleVisitsAreNotScored(t *testing.T) {
	numbered, named := visits("0-0 1-0 2-0 3-0").save(t), visits("a1 a2 b1 b2").save(t)
	for _, c := range []struct {
		dir string
		o   Options
	}{{numbered, Options{}}, {named, Options{Labels: ByName}}, {named, Options{LabelPattern: regexp.MustCompile("(.+)")}}} {
		_, err := read(c.o, c.dir)
		wantError(t, err, "4 of 4 sites have a single visit")
	}
	sure := must(read(Options{Labels: ByName}, numbered))
	must(read(Options{}, writeFolder(t, sure)))

	doubtful := must(read(Options{SingleVisits: true}, named))
	for _, converted := range []string{writeNPZ(t, doubtful), writeFolder(t, doubtful)} {
		_, err := read(Options{}, converted)
		wantHint(t, err, hint.ConvertAgain{})
	}
}

func TestLabelPattern(t *testing.T) {
	f := visits("7 a_01.txt a_01.cell b_2.txt unmonitored/c_3.txt")
	f["a_01.cell"] += "0.5\t-1\n"
	o := Options{LabelPattern: regexp.MustCompile(`^\w_(\d+)\.txt`)}
	for _, path := range []string{f.save(t), f.pack(t)} {
		d := must(read(o, path))
		if wantWarning(t, d.Warnings, "do not match the pattern were left out: 1"); labelsOf(d) != "? 1 2 ?" {
			t.Errorf("got %s", labelsOf(d))
		}
		if want := "The sites come from the pattern: a_01.txt is a visit to 1, b_2.txt to 2, and 7 is unmonitored."; d.Labeling != want {
			t.Errorf("got %s", d.Labeling)
		}
	}
	_, err := read(Options{}, f.save(t))
	wantError(t, err, "one visit in two forms")
	_, err = read(Options{LabelPattern: regexp.MustCompile(`(\?)`)}, f.save(t))
	wantError(t, err, "matches no file")
	_, err = read(Options{LabelPattern: regexp.MustCompile(`a`)}, f.save(t))
	wantError(t, err, "has no group")
}
