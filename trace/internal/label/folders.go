package label

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale-privacy/telltale/trace/internal/record"
)

const (
	relaySide     record.Problem = "traces from the relay's end were left out, since the client's end is there too"
	folderWithout record.Problem = "traces were taken as unmonitored because their folder lies beside SITE-INSTANCE files"
)

// goodenoughPages is how many pages each site has in the Goodenough dataset, which numbers them all through.
const goodenoughPages = 10

// A folder is the visits that lie side by side.
type folder struct {
	path  string
	files []*record.File
	names []visitName
}

func (d *folder) isMaybenot() bool { return d.files[0].Naming == record.ClassFolders }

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

func count[T any](all []T, is func(T) bool) (n int) {
	for _, one := range all {
		if is(one) {
			n++
		}
	}
	return n
}

// labelVisits labels the files that hold one visit each, by their paths.
func (s *Set) labelVisits(files []*record.File, paths []string) error {
	folders, indexes := s.groupVisits(files), indexesByFolder(files)
	s.root = commonRoot(folders)
	for _, d := range folders {
		for i, f := range d.files {
			f.Records[0].Name = strings.TrimPrefix(path.Join(d.path, d.names[i].stem), s.root+"/")
		}
	}
	asFound := len(folders)
	folders = liftVisitFolders(folders, indexes)
	s.lifted = len(folders) < asFound
	var open, indexed []*folder // the open ones have neither an index nor a word such as "unmonitored" to label them
	others := slices.ContainsFunc(folders, func(d *folder) bool {
		says, _ := d.saysUnmonitored(paths)
		return !says
	})
	for _, d := range folders {
		if ix := indexes[d.path]; ix != nil {
			s.labelByName(d)
			s.restoreVisits(ix, d)
			indexed = append(indexed, d)
		} else if says, surely := d.saysUnmonitored(paths); !surely && (!says || !others) {
			open = append(open, d)
		}
	}
	if s.Pattern != nil {
		return s.labelByPattern(open)
	}
	l, err := newLayout(open, indexed, commonRoot(folders), s.Source)
	l.folders = len(folders) // beside a folder that says "unmonitored", no other is taken for that
	for _, d := range open {
		switch l.labeling(d) {
		case ByName:
			s.labelByName(d)
		case ByFolder:
			s.labelByFolder(d)
		default:
			s.Notes.Add(folderWithout, len(d.files), d.path, 0)
		}
	}
	s.folders = open
	return s.doubt(err)
}

func commonRoot(folders []*folder) (root string) {
	for _, d := range folders {
		for root = cmp.Or(root, d.path); root != path.Dir(root) && !strings.HasPrefix(d.path+"/", root+"/"); {
			root = path.Dir(root)
		}
	}
	return root
}

// A grouping sorts visits into folders, in the order in which it first sees those.
type grouping struct {
	folders []*folder
	byPath  map[string]*folder
}

func (g *grouping) add(dir string, f *record.File, name visitName) {
	d := g.byPath[dir]
	if d == nil {
		d = &folder{path: dir}
		g.byPath[dir], g.folders = d, append(g.folders, d)
	}
	d.files, d.names = append(d.files, f), append(d.names, name)
}

func (s *Set) groupVisits(files []*record.File) []*folder {
	isVisit := func(f *record.File) bool { return f.Kind == record.Visit && len(f.Records) > 0 }
	hasClientSide := slices.ContainsFunc(files, func(f *record.File) bool { return isVisit(f) && f.RelayFolder() == "" })
	g := grouping{byPath: map[string]*folder{}}
	for _, f := range files {
		switch {
		case !isVisit(f):
		case hasClientSide && f.RelayFolder() != "":
			s.Notes.Add(relaySide, 1, f.RelayFolder(), 0)
			f.Records = nil
		default:
			g.add(f.Folder(), f, parseName(path.Base(f.Name)))
		}
	}
	return g.folders
}

// liftVisitFolders lets a folder that a crawler made for one visit stand for its file, as in 0_3_1/capture.pcap or shop/17/capture.pcap.
func liftVisitFolders(folders []*folder, indexes map[string]*record.Index) []*folder {
	holdsOne := func(d *folder) bool {
		return indexes[d.path] == nil && !slices.ContainsFunc(d.names, func(n visitName) bool { return n.stem != d.names[0].stem })
	}
	if 2*count(folders, holdsOne) <= len(folders) {
		return folders
	}
	stems, bases := map[string]int{}, map[string]int{}
	for _, d := range folders {
		stems[d.names[0].stem]++
		bases[path.Base(d.path)]++
	}
	numbersRepeat := slices.ContainsFunc(folders, func(d *folder) bool { return isNumber(path.Base(d.path)) && bases[path.Base(d.path)] > 1 })
	g := grouping{byPath: map[string]*folder{}}
	for _, d := range folders {
		own, name := d.names[0], parseVisitFolder(path.Base(d.path))
		stock := !own.isVisit() && stems[own.stem] > 1 // a name such as "capture"
		lift := holdsOne(d) && (name.crawled || name.site != "" && (stock || own.stem == name.stem) || name.numbers != nil && numbersRepeat)
		for i, f := range d.files {
			if lift {
				g.add(path.Dir(d.path), f, name)
			} else {
				g.add(d.path, f, d.names[i])
			}
		}
	}
	return g.folders
}

func (s *Set) labelByName(d *folder) {
	hasPattern := slices.ContainsFunc(d.names, visitName.isVisit)
	for i, f := range d.files {
		n, r := d.names[i], f.Records[0]
		s.sources[f] = ByName
		switch {
		case len(n.numbers) == 1: // unmonitored
		case len(n.numbers) == 2 && f.Naming == record.Goodenough && path.Base(d.path) == "monitored":
			page, _ := strconv.Atoi(n.site) // one out of range becomes the largest
			r.Site, r.Page = strconv.Itoa(page/goodenoughPages), n.site
		case len(n.numbers) == 3:
			r.Site, r.Page = n.site, n.numbers[1]
		case n.site != "":
			r.Site = siteOf(n.site)
		case hasPattern: // a stray table of numbers among the traces
			s.Notes.Add(record.UnlabeledTrace, 1, f.Path, 0)
			f.Records = nil
		default:
			r.Site = printable(n.stem)
		}
	}
}

func (s *Set) labelByFolder(d *folder) {
	site := path.Base(d.path)
	if absolute, err := filepath.Abs(d.path); err == nil { // the path may be "."
		site = filepath.Base(absolute)
	}
	site = withoutZeros(site)
	for i, f := range d.files {
		f.Records[0].Site, s.sources[f] = siteOf(site), ByFolder
		// SITE-PAGE-SAMPLE, or Maybenot's SITE-SAMPLE, whose "sites" are the pages of one class
		if n := d.names[i].numbers; len(n) == 3 && n[0] == site || len(n) > 1 && d.isMaybenot() {
			f.Records[0].Page = n[len(n)-2]
		}
	}
}
