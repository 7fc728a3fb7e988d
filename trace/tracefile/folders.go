package tracefile

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	relaySide      problem = "traces from the relay's end were left out, since the client's end is there too"
	folderWithout  problem = "traces were taken as unmonitored because their folder lies beside SITE-INSTANCE files"
	folderOverName problem = "folders were each taken as one site, though with --labels name their files' names would tell several apart"
)

// goodenoughPages is how many pages each site has in the Goodenough dataset, which numbers them all through.
const goodenoughPages = 10

// A folder is the visits that lie side by side.
type folder struct {
	path  string
	files []*file
	names []visitName
}

func (d *folder) isMaybenot() bool { return d.files[0].format == maybenotFormat{} }

// numbered reports whether the names of the files alone tell several classes apart.
func (d *folder) numbered() bool {
	if d.isMaybenot() && isNumber(path.Base(d.path)) {
		return false // in CLASS/SITE-SAMPLE.log, the class counts
	}
	const longestSiteNumber = 6 // a longer one is a date or a time
	classes := map[string]bool{}
	for _, n := range d.names {
		if n.numbers != nil && len(n.site) <= longestSiteNumber && len(n.numbers) <= 3 || looksLikeDomain(n.site) {
			classes[n.site] = true
		}
	}
	return len(classes) > 1
}

// hasSeveralPrefixes reports whether the folder has names such as both shop-1 and news-1.
func (d *folder) hasSeveralPrefixes() bool {
	first := d.names[0]
	return first.site != "" && first.numbers == nil &&
		slices.ContainsFunc(d.names, func(n visitName) bool { return n.site != "" && n.site != first.site })
}

// all reports whether each name is the given count of numbers.
func (d *folder) all(numbers int) bool {
	return !slices.ContainsFunc(d.names, func(n visitName) bool { return len(n.numbers) != numbers })
}

func (d *folder) isDomain() bool { return looksLikeDomain(path.Base(d.path)) }

func count(folders []*folder, is func(*folder) bool) int {
	return len(slices.DeleteFunc(slices.Clone(folders), func(d *folder) bool { return !is(d) }))
}

// labelVisits labels the files that hold one visit each, by their names or by that of their folder.
func (c *collection) labelVisits(files []*file, paths []string) error {
	folders, indexes := c.groupVisits(files), indexesByFolder(files)
	root := commonRoot(folders)
	var open, indexed []*folder // the open ones have neither an index nor a word such as "unmonitored" to label them
	others := slices.ContainsFunc(folders, func(d *folder) bool {
		says, _ := d.saysUnmonitored(paths)
		return !says
	})
	for _, d := range folders {
		for i, f := range d.files {
			f.records[0].Name = strings.TrimPrefix(path.Join(d.path, d.names[i].stem), root+"/")
		}
		if ix := indexes[d.path]; ix != nil {
			c.labelByName(d)
			ix.restoreVisits(d)
			indexed = append(indexed, d)
		} else if says, surely := d.saysUnmonitored(paths); !surely && (!says || !others) {
			open = append(open, d)
		}
	}
	l, err := newLayout(open, indexed, root, c.Labels)
	l.folders = len(folders) // beside a folder that says "unmonitored", no other is taken for that
	for _, d := range open {
		switch l.labeling(d) {
		case ByName:
			c.labelByName(d)
		case ByFolder:
			if d.labelByFolder(); c.Labels == "" && (d.numbered() || d.hasSeveralPrefixes()) {
				c.notes.add(folderOverName, 1, d.path, 0)
			}
		default:
			c.notes.add(folderWithout, len(d.files), d.path, 0)
		}
	}
	return c.doubt(err)
}

func commonRoot(folders []*folder) (root string) {
	for _, d := range folders {
		for root = cmp.Or(root, d.path); root != path.Dir(root) && !strings.HasPrefix(d.path+"/", root+"/"); {
			root = path.Dir(root)
		}
	}
	return root
}

func (c *collection) groupVisits(files []*file) []*folder {
	hasClientSide := slices.ContainsFunc(files, func(f *file) bool { return f.visit && len(f.records) > 0 && f.relayFolder() == "" })
	var folders []*folder
	byPath := map[string]*folder{}
	for _, f := range files {
		if !f.visit || len(f.records) == 0 {
			continue
		}
		if hasClientSide && f.relayFolder() != "" {
			c.notes.add(relaySide, 1, f.relayFolder(), 0)
			f.records = nil
			continue
		}
		d := byPath[f.folder()]
		if d == nil {
			d = &folder{path: f.folder()}
			byPath[d.path], folders = d, append(folders, d)
		}
		d.files, d.names = append(d.files, f), append(d.names, parseName(path.Base(f.name)))
	}
	return folders
}

func (c *collection) labelByName(d *folder) {
	hasPattern := slices.ContainsFunc(d.names, visitName.isVisit)
	for i, f := range d.files {
		n, r := d.names[i], f.records[0]
		_, isCircpad := f.format.(circpadFormat)
		switch {
		case len(n.numbers) == 1: // unmonitored
		case len(n.numbers) == 2 && isCircpad && path.Base(d.path) == "monitored":
			page, _ := strconv.Atoi(n.site) // one out of range becomes the largest
			r.Site, r.Page = strconv.Itoa(page/goodenoughPages), n.site
		case len(n.numbers) == 3:
			r.Site, r.Page = n.site, n.numbers[1]
		case n.site != "":
			r.Site = label(n.site).site()
		case hasPattern: // a stray table of numbers among the traces
			c.notes.add(unlabeledTrace, 1, f.path, 0)
			f.records = nil
		default:
			r.Site = printable(n.stem)
		}
	}
}

func (d *folder) labelByFolder() {
	site := path.Base(d.path)
	if absolute, err := filepath.Abs(d.path); err == nil { // the path may be "."
		site = filepath.Base(absolute)
	}
	if isNumber(site) {
		site = withoutZeros(site)
	}
	for i, f := range d.files {
		f.records[0].Site = label(site).site()
		// SITE-PAGE-SAMPLE, or Maybenot's SITE-SAMPLE, whose "sites" are the pages of one class
		if n := d.names[i].numbers; len(n) == 3 && n[0] == site || len(n) > 1 && d.isMaybenot() {
			f.records[0].Page = n[len(n)-2]
		}
	}
}
