package label

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// FewestToJudge is how many sites it takes for their single visits to be a sign of misreading.
const FewestToJudge = 4

// checkGuesses looks for signs that sites were read wrongly from paths.
func (s *Set) checkGuesses(files []*record.File) error {
	var visits []*record.Record
	for _, r := range s.Records {
		if source := s.sources[r.File]; r.Site != "" && (source == ByName || source == ByFolder || source == byPattern) {
			visits = append(visits, r)
		}
	}
	err := s.checkSingleVisits(visits)
	if err == nil && s.Source == "" && s.Pattern == nil && len(visits) > 0 {
		if err = s.checkNames(visits); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(files, func(f *record.File) bool { return f.Index != nil && f.Index.Doubtful }); i >= 0 && s.Source != ByName {
		err = hint.Wrap(fmt.Errorf("%s was converted from files whose names were probably misread, since most sites had a single visit",
			files[i].Folder()), hint.ConvertAgain{})
	}
	if s.SingleVisits && !s.LabelsOptional {
		s.Doubt, err = err, nil
	}
	return err
}

func (s *Set) misread(visits []*record.Record, sign string) error {
	err := fmt.Errorf("%s, so the names were probably misread: %s was taken for a visit to the site %s",
		sign, s.shortPath(visits[0].File), visits[0].Site)
	h := suggest(visits)
	if source := s.sources[visits[0].File]; s.Pattern == nil && !mostlySingle(visits, source) {
		h.Confirm = string(source)
	}
	return hint.Wrap(err, h)
}

func (s *Set) checkSingleVisits(visits []*record.Record) error {
	chosen := s.Source
	if s.Pattern != nil {
		chosen = byPattern
	}
	if !mostlySingle(visits, chosen) {
		return nil
	}
	sites, single := countSites(sitesOf(visits))
	return s.misread(visits, fmt.Sprintf("%s of %s have a single visit", prose.Number(single), prose.Count(sites, "site")))
}

// mostlySingle reports whether most sites have a single visit. If the user chose the source of the labels, it takes more:
// names that number no visits, or else labels that leave nearly every visit alone.
func mostlySingle(visits []*record.Record, chosen Source) bool {
	sites, single := countSites(sitesOf(visits))
	switch {
	case sites < FewestToJudge || 2*single <= sites:
		return false
	case chosen == ByName:
		return slices.ContainsFunc(visits, func(r *record.Record) bool { return parseStem(path.Base(r.Name)).site == "" })
	}
	return chosen == "" || 10*single >= 9*len(visits)
}

// checkNames looks for labels that split or mix sites, though each has several visits.
func (s *Set) checkNames(visits []*record.Record) error {
	switch {
	case numbersSitesOtherwise(visits):
		return s.misread(visits, "the paths number the sites in another place than the labels were read from")
	case differByOccasion(visits):
		return s.misread(visits, "some sites differ only by a date, a run or a further number")
	case s.middleMayBeSite(visits):
		return s.misread(visits, "of three numbers, the middle one may be the site")
	case lastMayBeSite(visits):
		return s.misread(visits, "the last number of each name tells the visits apart, and the label does not")
	}
	return s.checkFolders(visits)
}

// numbersSitesOtherwise finds names such as monday_grid_7, in which the number of a site varies under one label.
func numbersSitesOtherwise(visits []*record.Record) bool {
	pattern := regexp.MustCompile(`(?i)(?:^|[^a-z])(?:` + siteWords + `)[-_]?(\d+)`)
	if !pattern.MatchString(visits[0].Name) {
		return false
	}
	numbers := map[string]string{}
	return slices.ContainsFunc(visits, func(r *record.Record) bool {
		groups := pattern.FindStringSubmatch(r.Name)
		if groups == nil {
			return false
		}
		numbers[r.Site] = cmp.Or(numbers[r.Site], groups[1])
		return numbers[r.Site] != groups[1]
	})
}

// occasion matches the part of a name that says when a visit was made: run2, 2024-05-01, 08h or a Unix time.
var occasion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[^a-z])(` + occasions + `)([-_]?\d+|$|[^a-z])|(19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d|\d{9,}|\d\dh`)
})

// differByOccasion finds labels such as shop_train and shop_test, or 1_shop and 2_shop, unless their visits differ as sites do.
func differByOccasion(visits []*record.Record) bool {
	digits := regexp.MustCompile(`\d+`)
	labels := slices.Compact(slices.Sorted(slices.Values(sitesOf(visits))))
	rests, words := map[string]string{}, make([]string, len(labels))
	for i, label := range labels {
		words[i] = digits.ReplaceAllString(label, "")
	}
	named := distinct(words) > 1 && count(labels, digits.MatchString) == len(labels) // the words alone name sites
	for _, label := range labels {
		_, err := netip.ParseAddr(label)
		rest := occasion().ReplaceAllString(label, "")
		if err == nil || looksLikeDomain(label) && !strings.Contains(label, "_") && !isNumber(label[:1]) {
			rest = label
		} else if named || len(digits.FindAllString(rest, 2)) > 1 {
			rest = digits.ReplaceAllString(rest, "")
		}
		rests[label] = rest
	}
	sites := sitesOf(visits)
	merged := make([]string, len(sites))
	for i, site := range sites {
		merged[i] = rests[site]
	}
	return 4*distinct(merged) <= 3*len(labels) && !explainsMore(visits, sites, merged)
}

// middleMayBeSite tells files named BATCH_SITE_INSTANCE from SITE-PAGE-INSTANCE.
func (s *Set) middleMayBeSite(visits []*record.Record) bool {
	visits = slices.DeleteFunc(slices.Clone(visits), func(r *record.Record) bool {
		return r.Page == "" || s.sources[r.File] != ByName || r.File.Naming != record.Usual
	})
	if len(visits) == 0 {
		return false
	}
	firsts, middles := sitesOf(visits), make([]string, len(visits))
	for i, r := range visits {
		middles[i] = r.Page
	}
	asCrawlers := strings.Contains(path.Base(visits[0].Name), "_") || distinct(firsts) == 1
	return asCrawlers && distinct(firsts) < distinct(middles) || explainsMore(visits, middles, firsts)
}

// lastMayBeSite finds names that are INSTANCE-SITE. Visits may also drift along their numbers, but then neighbors are alike.
func lastMayBeSite(visits []*record.Record) bool {
	byLabel := explained(visits, sitesOf(visits))
	if byLabel > margin(len(visits)) {
		return false
	}
	numbers := make([]int, len(visits))
	for i, r := range visits {
		var err error
		if numbers[i], err = strconv.Atoi(r.Name[strings.LastIndexAny(r.Name, "/_-")+1:]); err != nil {
			return false
		}
	}
	ranked := slices.Compact(slices.Sorted(slices.Values(numbers)))
	lasts, neighbors := make([]string, len(visits)), make([]string, len(visits))
	for i, n := range numbers {
		rank, _ := slices.BinarySearch(ranked, n)
		lasts[i], neighbors[i] = strconv.Itoa(rank), strconv.Itoa(rank/2)
	}
	const clearly, alike = 0.25, 0.8
	byLast := explained(visits, lasts)
	return byLast > byLabel+margin(len(visits))+clearly && explained(visits, neighbors) < alike*byLast
}

// checkFolders asks if the folders were taken for sites, while the same names in all of them are likelier to be.
func (s *Set) checkFolders(visits []*record.Record) error {
	words := map[*record.File]string{}
	for _, d := range s.folders {
		if s.sources[d.files[0]] != ByFolder || d.isDomain() || d.isMaybenot() {
			continue
		}
		for i, n := range d.names {
			if word := cmp.Or(n.site, n.stem); !isNumber(word) && !isOccasion(word) && (n.site != "" || !isNumber(word[len(word)-1:])) {
				words[d.files[i]] = word
			}
		}
	}
	visits = slices.DeleteFunc(slices.Clone(visits), func(r *record.Record) bool { return words[r.File] == "" })
	names := make([]string, len(visits))
	for i, r := range visits {
		names[i] = words[r.File]
	}
	all, single := countSites(names)
	if all < 2 || 2*single > all || count(names, looksLikeDomain) < len(names) && !explainsMore(visits, names, sitesOf(visits)) {
		return nil
	}
	return s.misread(visits, "the names of the files tell the visits apart better than their folders do")
}
