package label

import (
	"fmt"
	"math"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

const unmatched record.Problem = "files whose paths do not match the pattern were left out"

// labelByPattern matches the path of each file below the one that the user gave. If none matches, it tries the
// path without an archive's top folder, and then the whole path, since a shell may have named each file.
func (s *Set) labelByPattern(folders []*folder) error {
	if len(folders) == 0 {
		return nil
	}
	for _, pathOf := range []func(*record.File) string{
		func(f *record.File) string { return f.Name }, s.shortPath, func(f *record.File) string { return filepath.ToSlash(f.Path) },
	} {
		matches := func(f *record.File) bool { return s.Pattern.MatchString(pathOf(f)) }
		if !slices.ContainsFunc(folders, func(d *folder) bool { return slices.ContainsFunc(d.files, matches) }) {
			continue
		}
		for _, d := range folders {
			s.matchFolder(d, pathOf)
		}
		return nil
	}
	return fmt.Errorf("the pattern %s matches no file, such as %s", s.Pattern, printable(folders[0].files[0].Name))
}

func (s *Set) matchFolder(d *folder, pathOf func(*record.File) string) {
	var others []int
	for i, f := range d.files {
		if groups := s.Pattern.FindStringSubmatch(pathOf(f)); groups != nil {
			f.Records[0].Site, s.sources[f] = siteOf(withoutZeros(groups[1])), byPattern
		} else {
			others = append(others, i)
		}
	}
	for _, i := range others {
		bareNumber := len(d.names[i].numbers) == 1 && len(others) < len(d.files) // unmonitored, as in Wang's layout
		if f := d.files[i]; !bareNumber && !isUnder(f, s.Unmonitored) {
			s.Notes.Add(unmatched, 1, f.Path, 0)
			f.Records = nil
		}
	}
}

// siteWords come before the number of a site.
const siteWords = "website|site|grid|class|label|url|query"

// candidatePatterns returns the ways in which a path such as the example may name a site, the likeliest first.
func candidatePatterns(example string) (patterns []string) {
	for _, word := range regexp.MustCompile(`(?i)(?:^|[^a-z])((?:`+siteWords+`)[-_]?)\d`).FindAllStringSubmatch(example, -1) {
		patterns = append(patterns, word[1]+`(\d+)`)
	}
	base := path.Base(example)
	stem := parseName(base).stem
	end := regexp.QuoteMeta(base[len(stem):]) + "$"
	const mostFields = 8
	for _, separator := range []string{"_", "-"} {
		field := "[^/" + separator + "]+"
		for after := min(strings.Count(stem, separator), mostFields); after >= 0 && strings.Contains(stem, separator); after-- {
			patterns = append(patterns, "("+field+")"+strings.Repeat(separator+field, after)+end)
		}
	}
	patterns = append(patterns, `([^/]+)_[^/_]+`+end, `([^/\d]+)\d+`+end, `([^/]+)`+end, `(\d+)`+end)
	for depth := range min(strings.Count(example, "/"), 3) {
		below := strings.Repeat(`/[^/]+`, depth+1) + "$"
		patterns = append(patterns, `([^/]+)`+below, `([^/_]+)_[^/]*`+below, `([^/_]+)`+below, `([^/\d]+)\d+`+below)
	}
	return patterns
}

// suggest returns the pattern whose sites best explain the lengths of the visits, among those that give
// most sites several visits and differ from the present labels. It returns no pattern if none does.
func suggest(visits []*record.Record) (best hint.LabelPattern) {
	const mostJudged = 5000
	var sample []*record.Record
	for i := 0; i < len(visits); i += 1 + len(visits)/mostJudged {
		sample = append(sample, visits[i])
	}
	present, bestScore := sitesOf(sample), math.Inf(-1)
	for _, text := range candidatePatterns(sample[0].File.Name) {
		pattern, err := regexp.Compile(text)
		if err != nil { // the example is not UTF-8
			continue
		}
		sites := make([]string, 0, len(sample))
		for _, r := range sample {
			if groups := pattern.FindStringSubmatch(r.File.Name); groups != nil {
				sites = append(sites, withoutZeros(groups[1]))
			}
		}
		all, single := countSites(sites)
		if len(sites) < len(sample) || all < 2 || 2*single > all || samePartition(sites, present) || count(sites, isOccasion) > 0 {
			continue
		}
		// An earlier pattern is likelier, so a later one has to be clearly better.
		if score := explained(sample, sites); score > bestScore+margin(len(sample)) {
			best, bestScore = hint.LabelPattern{Pattern: text, File: printable(sample[0].File.Name), Site: printable(sites[0])}, score
		}
	}
	return best
}

func isOccasion(site string) bool { return occasion().ReplaceAllString(site, "") == "" }

func samePartition(a, b []string) bool {
	pairs := make([]string, len(a))
	for i := range a {
		pairs[i] = a[i] + "/" + b[i]
	}
	return distinct(pairs) == distinct(a) && distinct(a) == distinct(b)
}
