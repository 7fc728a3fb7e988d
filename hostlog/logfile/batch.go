package logfile

import "github.com/telltale-privacy/telltale/hostlog"

const (
	maxName   = 1024 // bytes of a user or host; DNS allows 253
	batchRows = 4096 // of a format that is not text
	stride    = 128  // rows whose names are looked up together
	examples  = 3    // lines that a warning points to
)

// A batch is a run of records from one file, with all the work done on them that needs no other batch.
// Its names may point into the text that they came from.
type batch struct {
	requests  []hostlog.Request
	newcomers []newcomer
	doubts    []doubtful
	unended   string // the last line, if no line end follows it
	lines     int    // read so far, requests or not
	left      [verdicts]leftOut
	orderLine [MonthFirst + 1]int // the first line whose date can only be in each order, or 0
	anonymous bool                // a request took the file for its user
	zoneless  bool                // a time named no zone

	file    *file // of which only what never changes may be used, and the indexes of names
	perFile bool  // the file is the user, whatever its lines say
	spanned bool  // the options have a Span
	times   timeReader
	// The latest time, and whether it can be that of a request.
	at        stamp
	atVerdict verdict

	waiting [stride]row
	rows    int // that are waiting
}

// A row is a request whose names are still as the file spells them.
type row struct {
	at         stamp
	user, host string
	line       int
}

// A newcomer is a request whose user or host had no number when it was read.
type newcomer struct {
	request    int
	user, host string // normalized
}

// A doubtful request has a date that only the whole log can settle.
type doubtful struct {
	request int
	at      stamp
}

// leftOut counts the lines with one verdict.
type leftOut struct {
	count int
	lines [examples]int // the first ones, counted from 1 in the batch
}

func (b *batch) reset(f *file) {
	*b = batch{
		requests: b.requests[:0], newcomers: b.newcomers[:0], doubts: b.doubts[:0],
		file: f, perFile: f.options.UserPerFile, spanned: f.options.Span != hostlog.Span{},
		times: timeReader{options: f.options}, atVerdict: noTime,
	}
}

// add takes the request in e, or says why it is none.
func (b *batch) add(e *entry) verdict {
	if e.time == b.times.text && e.date == b.times.date {
		return b.addNames(e)
	}
	if unix, ok := b.times.step(e.date, e.time); !ok {
		b.setTime(b.times.read(e.date, e.time))
	} else if b.at.unix = unix; b.spanned {
		b.setTime(b.at, request)
	}
	return b.addNames(e)
}

// setTime sets the time of the requests that follow.
func (b *batch) setTime(at stamp, v verdict) {
	if at.order != FromData && b.orderLine[at.order] == 0 {
		b.orderLine[at.order] = b.lines
	}
	if v == request && b.spanned && at.doubt == certain && !b.file.options.Span.Contains(at.unix) {
		v = outsideSpan
	}
	b.at, b.atVerdict, b.zoneless = at, v, b.zoneless || at.zoneless
}

// addNames is add for an entry whose time has been set.
func (b *batch) addNames(e *entry) verdict {
	if b.atVerdict != request {
		return b.atVerdict
	}
	r := &b.waiting[b.rows]
	r.at, r.user, r.host, r.line = b.at, e.user, e.host, b.lines
	switch {
	case e.anonymous || b.perFile:
		r.user, b.anonymous = b.file.user, true
	case e.client != "" && (e.user == "" || e.user == "-" || hostlog.NormalizeUser(e.user) == ""):
		r.user = e.client
	}
	if b.rows++; b.rows == stride {
		b.flush()
	}
	return request
}

// flush turns the waiting rows into requests. The indexes hold only names that are normalized and fit for a request,
// so a name that is found as it is spelled needs no other look.
func (b *batch) flush() {
	rows := b.waiting[:b.rows]
	if b.rows = 0; len(rows) == 0 {
		return
	}
	if first := rows[0].host; hostlog.NormalizeHost(first) != first { // URLs, perhaps, which would never be found
		for i := range rows {
			rows[i].host = hostlog.NormalizeHost(rows[i].host)
		}
	}
	var userDigests, hostDigests [stride]uint64
	for i := range rows {
		userDigests[i], hostDigests[i] = digestOf(rows[i].user), digestOf(rows[i].host)
	}
	users, hosts := *b.file.users.index.Load(), *b.file.hosts.index.Load()
	hosts.warm(hostDigests[:len(rows)])
	for i := range rows {
		r := &rows[i]
		user, host := users.number(userDigests[i]), hosts.number(hostDigests[i])
		if user == unknown || host == unknown {
			if v := r.normalize(); v != request {
				b.noteLine(v, r.line)
				continue
			}
			if user, host = users.number(digestOf(r.user)), hosts.number(digestOf(r.host)); user == unknown || host == unknown {
				b.newcomers = append(b.newcomers, newcomer{len(b.requests), r.user, r.host})
			}
		}
		if r.at.doubt != certain {
			b.doubts = append(b.doubts, doubtful{len(b.requests), r.at})
		}
		b.requests = append(b.requests, hostlog.Request{Time: r.at.unix, User: user, Host: host})
	}
}

// normalize gives the row's names their one spelling, and says whether they make a request.
func (r *row) normalize() verdict {
	r.user, r.host = hostlog.NormalizeUser(r.user), hostlog.NormalizeHost(r.host)
	switch {
	case r.host == "":
		return noHost
	case r.user == "":
		return noUser
	case len(r.host) > maxName || len(r.user) > maxName:
		return longName
	case isRounded(r.user):
		return rounded
	case hostlog.IsReverseLookup(r.host):
		return reverseLookup
	}
	return request
}

// note records what became of the latest line.
func (b *batch) note(v verdict) {
	if v > blank {
		b.noteLine(v, b.lines)
	}
}

func (b *batch) noteLine(v verdict, line int) {
	left := &b.left[v]
	if left.count < examples {
		left.lines[left.count] = line
	}
	left.count++
}
