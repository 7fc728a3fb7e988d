package logfile

import (
	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
)

const (
	maxName   = 1024 // bytes of a user or host; DNS allows 253
	batchRows = 4096 // of a format that is not text
	examples  = 3    // lines that a warning points to
)

// An entry is a request as a file spells it.
type entry struct {
	time, date   string // date is set where the day has a column of its own
	user, client string // client stands in if there is no user
	host         string
	anonymous    bool // the format names no user, so the file is one
}

// set stores the value of a column, if it has a role.
func (e *entry) set(at *schema.Layout, column int, value string) {
	switch column {
	case at[schema.Time]:
		e.time = value
	case at[schema.User]:
		e.user = value
	case at[schema.Host]:
		e.host = value
	case at[schema.Client]:
		e.client = value
	case at[schema.Date]:
		e.date = value
	}
}

// inOrder is the layout in which each role is its own column.
var inOrder = schema.Layout{0, 1, 2, 3, 4}

// A batch is a run of records from one file, with all the work done on them that needs no other batch.
// Its names may point into the text that they came from.
type batch struct {
	rows      []row
	lines     int // read so far, requests or not
	left      [verdicts]leftOut
	orderLine [MonthFirst + 1]int // the first line whose date can only be in each order, or 0
	anonymous bool                // a request took fileUser
	zoneless  bool                // a time named no zone

	options  *Options
	fileUser string
	spanned  bool // options has a Span
	// The latest time, since the next line often has the same.
	lastTime, lastDate string
	lastStamp          stamp
	lastVerdict        verdict
}

// A row is a request whose names are normalized but not yet numbered.
type row struct {
	at                     stamp
	user, host             string
	userDigest, hostDigest digest
}

// leftOut counts the lines with one verdict.
type leftOut struct {
	count int
	lines [examples]int // the first ones, counted from 1 in the batch
}

func (b *batch) reset(f *file) {
	*b = batch{
		rows: b.rows[:0], options: f.options, fileUser: f.user, lastVerdict: noTime,
		spanned: f.options.Span != hostlog.Span{},
	}
}

// add appends the request in e, or says why it is none.
func (b *batch) add(e *entry) verdict {
	if e.time != b.lastTime || e.date != b.lastDate {
		b.lastTime, b.lastDate = e.time, e.date
		b.lastStamp, b.lastVerdict = parseTime(withDate(e.date, e.time), b.options)
	}
	if b.lastVerdict != request {
		return b.lastVerdict
	}
	return b.addAt(&b.lastStamp, e)
}

// addAt is add for a format whose times are not text.
func (b *batch) addAt(at *stamp, e *entry) verdict {
	host, user := hostlog.NormalizeHost(e.host), b.fileUser
	if e.anonymous || b.options.UserPerFile {
		b.anonymous = true
	} else if user = hostlog.NormalizeUser(e.user); user == "" {
		user = hostlog.NormalizeUser(e.client)
	}
	if at.order != FromData && b.orderLine[at.order] == 0 {
		b.orderLine[at.order] = b.lines
	}
	switch {
	case b.spanned && at.doubt == certain && !b.options.Span.Contains(at.unix):
		return outsideSpan
	case host == "":
		return noHost
	case user == "":
		return noUser
	case len(host) > maxName || len(user) > maxName:
		return longName
	case hostlog.IsReverseLookup(host):
		return reverseLookup
	}
	b.zoneless = b.zoneless || at.zoneless
	b.rows = append(b.rows, row{})
	r := &b.rows[len(b.rows)-1] // filling it in place is much faster than copying it in
	r.at, r.user, r.host = *at, user, host
	r.userDigest = digestOf(user)
	r.hostDigest = digestOf(host)
	return request
}

// note records what became of the latest line.
func (b *batch) note(v verdict) {
	if v > blank {
		left := &b.left[v]
		if left.count < examples {
			left.lines[left.count] = b.lines
		}
		left.count++
	}
}
