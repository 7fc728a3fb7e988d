package tracefile

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

const (
	relaySide      problem = "traces from the relay's end were left out, since the client's end is there too"
	folderWithout  problem = "traces were taken as unmonitored because their folder lies beside SITE-INSTANCE files"
	folderOverName problem = "folders were each taken as one site, though their files' names might tell several apart"
	nameOverFolder problem = "folders with the file names of another were labeled by those names, and not as one site each"
)

// goodenoughPages is how many pages each site has in the Goodenough dataset, which numbers them all through.
const goodenoughPages = 10

// A visitName is the name of a visit's file, taken apart.
type visitName struct {
	stem    string   // without the ending
	numbers []string // of N, SITE-INSTANCE or SITE-PAGE-INSTANCE, without leading zeros
	site    string   // of SITE-INSTANCE, where SITE may also be a name such as news.example
}

func parseName(base string) visitName {
	n := visitName{stem: base}
	switch ext := path.Ext(base); strings.ToLower(ext) {
	case ".cell", ".log", ".trace", ".pcap", ".pcapng", ".cap", ".txt", ".csv", ".tsv", ".dat":
		n.stem = strings.TrimSuffix(base, ext)
	}
	parts := strings.Split(strings.ReplaceAll(n.stem, "_", "-"), "-")
	if !slices.ContainsFunc(parts, func(p string) bool { return !isNumber(p) }) {
		for _, p := range parts {
			n.numbers = append(n.numbers, withoutZeros(p))
		}
		if len(parts) > 1 {
			n.site = n.numbers[0]
		}
	} else if last := parts[len(parts)-1]; isNumber(last) {
		n.site = n.stem[:len(n.stem)-len(last)-1]
	}
	return n
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func withoutZeros(number string) string {
	return number[min(len(number)-len(strings.TrimLeft(number, "0")), len(number)-1):]
}

// printable keeps labels apart that differ in bytes that are not UTF-8.
func printable(label string) string {
	if utf8.ValidString(label) {
		return label
	}
	return strings.Trim(strconv.Quote(label), `"`)
}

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

// looksLikeDomain reports whether a name ends as a site's does.
func looksLikeDomain(name string) bool {
	suffix, public := publicsuffix.PublicSuffix(strings.ToLower(name))
	known := public && suffix != "zip" || strings.Contains(suffix, ".") || suffix == "example" || suffix == "onion"
	return known && len(name) > len(suffix)
}

// labelVisits labels the files that hold one visit each, by their names or by that of their folder.
func (c *collection) labelVisits(files []*file, paths []string) {
	folders, indexes := c.groupVisits(files), indexesByFolder(files)
	root := commonRoot(folders)
	numbered, domains := count(folders, (*folder).numbered), count(folders, (*folder).isDomain)
	others := slices.ContainsFunc(folders, func(d *folder) bool {
		says, _ := d.saysUnmonitored(paths)
		return !says
	})
	firstNames := map[string]bool{}
	for _, d := range folders {
		for i, f := range d.files {
			f.records[0].Name = strings.TrimPrefix(path.Join(d.path, d.names[i].stem), root+"/")
		}
		oneSite := d.all(1) && (d.isMaybenot() || d.isDomain())
		unmonitored, surely := d.saysUnmonitored(paths)
		switch ix := indexes[d.path]; {
		case ix != nil:
			c.labelByName(d)
			ix.restoreVisits(d)
		case surely, unmonitored && others: // the traces stay without a site
		case oneSite:
			d.labelByFolder()
		case domains > 1 && d.isDomain() && d.path != root: // as in news.example/BATCH-INSTANCE
			d.labelByFolder()
			if d.numbered() || d.hasSeveralPrefixes() {
				c.notes.add(folderOverName, 1, d.path, 0)
			}
		case d.path == root, d.numbered(), numbered > 0 && d.all(2), strings.EqualFold(path.Base(d.path), "monitored"):
			c.labelByName(d)
			if firstNames[d.names[0].stem] && d.numbered() {
				c.notes.add(nameOverFolder, 1, d.path, 0)
			}
			firstNames[d.names[0].stem] = true
		case d.all(1) && numbered == len(folders)-1:
			c.notes.add(folderWithout, len(d.files), d.path, 0)
		default:
			d.labelByFolder()
			if d.hasSeveralPrefixes() {
				c.notes.add(folderOverName, 1, d.path, 0)
			}
		}
	}
}

// bothSides returns an error if one path holds visits in both exit/ and entry/, as a lab run does.
// An audit would score each visit just after learning its other side.
func bothSides(files []*file) error {
	type place struct {
		arg    int
		parent string
	}
	sides := map[place]string{}
	for _, f := range files {
		parent, side := path.Split(f.folder())
		if len(f.records) == 0 || f.records[0].Site == side || side != "exit" && side != "entry" {
			continue
		}
		if other := sides[place{f.arg, parent}]; other != "" && other != side {
			return fmt.Errorf("%[1]sexit and %[1]sentry hold two sides of the same visits; name one of them, or use traces transfer", parent)
		}
		sides[place{f.arg, parent}] = side
	}
	return nil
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
	hasPattern := slices.ContainsFunc(d.names, func(n visitName) bool { return n.site != "" || n.numbers != nil })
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
