package fingerprint

// rememberedOthers bounds the unmonitored sites whose bucket is kept. Popular sites come early, and only they matter.
const rememberedOthers = 1 << 16

// A register numbers the monitored sites.
type register struct {
	open    bool // every new label becomes a monitored site
	numbers map[string]int
	sites   []registeredSite
	refused bool // a label was turned away at maxSites

	buckets    map[string]int
	nextBucket int
}

type registeredSite struct {
	name    string
	private bool // some of its traces are other people's
}

func newRegister(sites []string, open bool) *register {
	r := &register{open: open, numbers: map[string]int{}, buckets: map[string]int{}}
	for _, name := range sites {
		r.enroll(name)
	}
	return r
}

func (r *register) enroll(name string) {
	if _, known := r.numbers[name]; known || name == "" {
		return
	}
	if len(r.sites) == maxSites {
		r.refused = true
		return
	}
	r.numbers[name] = len(r.sites)
	r.sites = append(r.sites, registeredSite{name: name})
}

func (r *register) truth(v Visit) truth {
	if v.Role == AtEntry {
		return r.peek(v)
	}
	if r.open {
		r.enroll(v.Site)
	}
	if number, monitored := r.numbers[v.Site]; monitored {
		r.sites[number].private = r.sites[number].private || v.Private
		return truth{site: number}
	}
	bucket, known := r.buckets[v.Site]
	if !known {
		bucket, r.nextBucket = r.nextBucket, (r.nextBucket+1)%otherGroups
		if v.Site != "" && len(r.buckets) < rememberedOthers {
			r.buckets[v.Site] = bucket
		}
	}
	return truth{site: nobody, bucket: bucket}
}

// peek is truth for a visit that must leave no mark.
func (r *register) peek(v Visit) truth {
	if number, monitored := r.numbers[v.Site]; monitored {
		return truth{site: number}
	}
	if r.open {
		return truth{site: len(r.sites)} // monitored, but not yet known
	}
	return truth{site: nobody, bucket: v.row % otherGroups}
}
