package label

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/telltale-privacy/telltale/internal/hint"
)

// A layout is what some folders of visits show together, and none does alone.
type layout struct {
	root   string
	chosen Source // by the user
	// patterned is the labeling of the folders that hold names such as 3-17: the 3 may be a site, or a page of the folder's site.
	patterned Source
	prefixed  bool // the folders are parts of one dataset, with names such as shop-1 and news-1

	folders, numbered, domains int
}

// newLayout returns an error beside its best guess if the folders can be read in two ways.
// The indexed ones have their labels, but still show what the others are.
func newLayout(folders, indexed []*folder, root string, chosen Source) (l layout, err error) {
	l = layout{root: root, chosen: chosen, patterned: ByName}
	all := slices.Concat(folders, indexed)
	l.numbered, l.domains = count(all, (*folder).numbered), count(all, (*folder).isDomain)
	doubtful := slices.DeleteFunc(slices.Clone(folders), func(d *folder) bool {
		return d.path == root || d.names[0].crawled || l.domains > 1 && d.isDomain() || !d.numbered() && !d.all(2) && !d.hasSeveralPrefixes()
	})
	parts := count(doubtful, (*folder).isPart) == len(doubtful)
	l.prefixed = parts && slices.ContainsFunc(doubtful, (*folder).hasSeveralPrefixes)
	if chosen == "" && !parts && slices.ContainsFunc(doubtful, (*folder).numbered) {
		l.patterned, err = sitesOrParts(doubtful)
	}
	return l, err
}

// labeling returns "" for a folder of unmonitored traces.
func (l layout) labeling(d *folder) Source {
	switch {
	case l.chosen != "":
		return l.chosen
	case d.names[0].crawled:
		return ByName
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
func sitesOrParts(folders []*folder) (Source, error) {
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
			own := d.files[i].Records[0].Summary.Cells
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
	for _, d := range folders {
		for i, n := range d.names {
			if base := path.Base(d.path); n.site != "" && n.site != withoutZeros(base) {
				err := fmt.Errorf("%s may be a visit to the site %s, or to the site %s", d.files[i].Path, base, n.site)
				return hint.Wrap(err, hint.FolderOrName{})
			}
		}
	}
	return hint.Wrap(errors.New("the folders or the names of the files may be the sites"), hint.FolderOrName{})
}

// occasions are words for when a visit was made, or for what.
const occasions = "train|training|test|testing|val|valid|validation|batch|part|split|fold|run|round|crawl|day|week|month"

// partName matches the names that people give to the parts of a dataset, such as wang-train, batch2 and 2024-05-01.
var partName = sync.OnceValue(func() *regexp.Regexp {
	const words = occasions + "|dev|mon|monitored|closed|open|exit|entry"
	return regexp.MustCompile(`(?i)(^|[^a-z])(` + words + `)(set|data)?($|[^a-z])|(19|20)\d\d[-_.]?[01]\d`)
})

func (d *folder) isPart() bool { return partName().MatchString(path.Base(d.path)) }
