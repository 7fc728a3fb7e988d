package visit

import "github.com/telltale-privacy/telltale/trace/internal/attack"

const (
	// MaxSites is the most sites that can be monitored, since each trace is compared with all of them.
	MaxSites = 100_000
	// Buckets is how many groups the unmonitored sites are spread over, for resampling.
	Buckets = 64
	// rememberedOthers bounds the unmonitored sites whose bucket is kept. Popular sites come early, and only they matter.
	rememberedOthers = 1 << 16
)

// A Truth is what a visit's label says.
type Truth struct {
	Site   int // its number among the monitored sites, or [attack.Unmonitored]
	Bucket int // the same for all visits to one unmonitored site
}

// Monitored reports whether the visit went to a monitored site.
func (t Truth) Monitored() bool { return t.Site != attack.Unmonitored }

// A Site is a monitored site.
type Site struct {
	Name    string
	Private bool // some of its traces are other people's
}

// An Index numbers the monitored sites.
type Index struct {
	Sites []Site
	Full  bool // a label was turned away at MaxSites

	open       bool
	numbers    map[string]int
	buckets    map[string]int
	nextBucket int
}

// NewIndex returns an index of the named sites. In an open one, every new label becomes a monitored site too.
func NewIndex(names []string, open bool) *Index {
	x := &Index{open: open, numbers: map[string]int{}, buckets: map[string]int{}}
	for _, name := range names {
		x.Add(name)
	}
	return x
}

// Add monitors a site.
func (x *Index) Add(name string) {
	if _, known := x.numbers[name]; known || name == "" {
		return
	}
	if len(x.Sites) == MaxSites {
		x.Full = true
		return
	}
	x.numbers[name] = len(x.Sites)
	x.Sites = append(x.Sites, Site{Name: name})
}

// Number returns the number of a site, if it is monitored.
func (x *Index) Number(name string) (number int, monitored bool) {
	number, monitored = x.numbers[name]
	return number, monitored
}

// Truth looks up a visit's label. A visit at the entry leaves no mark on the index.
func (x *Index) Truth(v Visit) Truth {
	if v.Role == AtEntry {
		return x.peek(v)
	}
	if x.open {
		x.Add(v.Site)
	}
	if number, monitored := x.numbers[v.Site]; monitored {
		x.Sites[number].Private = x.Sites[number].Private || v.Private
		return Truth{Site: number}
	}
	bucket, known := x.buckets[v.Site]
	if !known {
		bucket, x.nextBucket = x.nextBucket, (x.nextBucket+1)%Buckets
		if v.Site != "" && len(x.buckets) < rememberedOthers {
			x.buckets[v.Site] = bucket
		}
	}
	return Truth{Site: attack.Unmonitored, Bucket: bucket}
}

func (x *Index) peek(v Visit) Truth {
	if number, monitored := x.numbers[v.Site]; monitored {
		return Truth{Site: number}
	}
	if x.open {
		return Truth{Site: len(x.Sites)} // monitored, but not yet known
	}
	return Truth{Site: attack.Unmonitored, Bucket: v.Row % Buckets}
}
