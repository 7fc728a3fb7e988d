package tracefile

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Labeling says what names the site of a file that holds one visit.
type Labeling string

// The labelings.
const (
	ByName   Labeling = "name"   // the file's name, as in 3-17 for a visit to site 3
	ByFolder Labeling = "folder" // the name of its folder
)

// A layout is what some folders of visits show together, and none does alone.
type layout struct {
	root   string
	chosen Labeling // by the user
	// patterned is the labeling of the folders that hold names such as 3-17: the 3 may be a site, or a page of the folder's site.
	patterned Labeling
	prefixed  bool // the folders are parts of one dataset, with names such as shop-1 and news-1

	folders, numbered, domains int
}

// newLayout returns an error beside its best guess if the folders can be read in two ways.
// The indexed ones have their labels, but still show what the others are.
func newLayout(folders, indexed []*folder, root string, chosen Labeling) (l layout, err error) {
	l = layout{root: root, chosen: chosen, patterned: ByName}
	all := slices.Concat(folders, indexed)
	l.numbered, l.domains = count(all, (*folder).numbered), count(all, (*folder).isDomain)
	doubtful := slices.DeleteFunc(slices.Clone(folders), func(d *folder) bool {
		return d.path == root || l.domains > 1 && d.isDomain() || !d.numbered() && !d.all(2) && !d.hasSeveralPrefixes()
	})
	parts := count(doubtful, (*folder).isPart) == len(doubtful)
	l.prefixed = parts && slices.ContainsFunc(doubtful, (*folder).hasSeveralPrefixes)
	if chosen == "" && !parts && slices.ContainsFunc(doubtful, (*folder).numbered) {
		l.patterned, err = sitesOrParts(doubtful)
	}
	return l, err
}

// labeling returns "" for a folder of unmonitored traces.
func (l layout) labeling(d *folder) Labeling {
	switch {
	case l.chosen != "":
		return l.chosen
	case d.all(1) && (d.isMaybenot() || d.isDomain()), l.domains > 1 && d.isDomain() && d.path != l.root:
		return ByFolder
	case d.path == l.root, strings.EqualFold(path.Base(d.path), "monitored"), l.prefixed && d.isPart():
		return ByName
	case d.numbered(), l.numbered > 0 && (d.all(2) || looksLikeDomain(d.names[0].site)):
		return l.patterned
	case d.all(1) && l.numbered == l.folders-1 && l.numbered > 0 && l.patterned == ByName:
		return ""
	default:
		return ByFolder
	}
}

// sitesOrParts tells whether each folder is one site. Folders of sites number their files alike, and there are at least
// as many sites as pages or batches of one. But so it is with many crawlers of a few sites, so those signs settle it only if
// the names hold no second site. Where they leave a doubt, it returns an error beside its guess.
func sitesOrParts(folders []*folder) (Labeling, error) {
	var (
		sites, cells   = map[string]bool{}, map[string]int{}
		mostPrefixes   int
		alike, differs bool
	)
	for _, d := range folders {
		prefixes := map[string]bool{}
		for i, n := range d.names {
			if looksLikeDomain(n.site) {
				return ByName, nil
			}
			own := d.files[i].records[0].summary.cells
			earlier, seen := cells[n.stem]
			alike, differs = alike || seen, differs || seen && earlier != own
			prefixes[n.site], cells[n.stem] = true, own
		}
		sites[path.Base(d.path)], mostPrefixes = true, max(mostPrefixes, len(prefixes))
	}
	guess, many := ByName, len(sites) >= mostPrefixes
	if many {
		guess = ByFolder
	}
	if len(sites) == 1 || mostPrefixes == 1 && alike || !many && !differs { // files that are alike and do not differ are copies
		return guess, nil
	}
	return guess, askForLabeling(folders)
}

// askForLabeling gives as its example a file whose folder and name would be different sites.
func askForLabeling(folders []*folder) error {
	const advice = "say which with --labels folder or --labels name"
	for _, d := range folders {
		for i, n := range d.names {
			if base := path.Base(d.path); n.site != "" && n.site != withoutZeros(base) {
				return fmt.Errorf("%s may be a visit to the site %s, or to the site %s; "+advice, d.files[i].path, base, n.site)
			}
		}
	}
	return errors.New("the folders or the names of the files may be the sites; " + advice)
}

// partName matches the names that people give to the parts of a dataset, such as wang-train, batch2 and 2024-05-01.
var partName = sync.OnceValue(func() *regexp.Regexp {
	const words = "train|training|test|testing|val|valid|validation|dev|mon|monitored|closed|open|exit|entry|" +
		"batch|part|split|fold|run|round|crawl|day|week|month"
	return regexp.MustCompile(`(?i)(^|[^a-z])(` + words + `)(set|data)?($|[^a-z])|(19|20)\d\d[-_.]?[01]\d`)
})

func (d *folder) isPart() bool { return partName().MatchString(path.Base(d.path)) }
