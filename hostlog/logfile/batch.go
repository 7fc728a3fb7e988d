package logfile

import (
	"strings"
	"unsafe"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/naming"
	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/logtime"
)

const (
	maxName  = 1024 // bytes of a user or host; DNS allows 253
	stride   = 128  // rows whose names are looked up together
	examples = 3    // lines that a warning points to
)

// A batch is a run of records from one file, with all the work done on them that needs no other batch.
// Its names may point into the text that they came from.
type batch struct {
	requests  []hostlog.Request
	extras    []string // of each request, if any were asked for: its further values, each ended by a zero byte
	newNames  []newName
	irregular []irregular
	unended   string // the last line, if no line end follows it
	lines     int    // read so far, requests or not
	left      [format.Outcomes]leftOut
	orderLine [logtime.MonthFirst + 1]int // the first line whose date can only be in each order, or 0
	anonymous bool                        // a request took the file for its user
	zoneless  bool                        // a time named no zone
	queried   bool                        // the file has shown a query, so replies no longer count
	replies   int                         // that were taken for requests

	file    *file // of which only what never changes may be used, and the indexes of names
	perFile bool  // the file is the user, whatever its lines say
	spanned bool  // the options have a Span
	times   logtime.Reader
	// The latest time, and whether it can be that of a request.
	at        logtime.Stamp
	atOutcome format.Outcome

	waiting      [stride]row
	waitingExtra [stride]string
	rows         int    // that are waiting
	extraText    []byte // that extras point into
}

// A row is a request whose names are still as the file spells them.
type row struct {
	at            logtime.Stamp
	user, host    string
	line, repeats int32
}

// A newName marks a request whose user or host had no number when it was read.
type newName struct {
	request    int
	user, host string // normalized
}

// An irregular request is repeated, or has a date that only the whole log can settle.
type irregular struct {
	request, repeats int
	at               logtime.Stamp
}

// leftOut counts the lines with one outcome.
type leftOut struct {
	count int
	lines [examples]int // the first ones, counted from 1 in the batch
}

func (b *batch) reset(f *file) {
	*b = batch{
		requests: b.requests[:0], extras: b.extras[:0], newNames: b.newNames[:0], irregular: b.irregular[:0], extraText: b.extraText[:0],
		file: f, perFile: f.options.UserPerFile, spanned: f.options.Span != hostlog.Span{}, queried: f.queried.Load(),
		times: logtime.Reader{Options: f.times}, atOutcome: format.NoTime,
	}
}

// add takes the record in e, if its outcome makes it a request, or says why it is none.
func (b *batch) add(e *format.Entry, v format.Outcome) format.Outcome {
	if !b.counts(v) {
		return v
	}
	if b.times.Same(e.Date, e.Time) {
		return b.addNames(e)
	}
	if unix, ok := b.times.Step(e.Date, e.Time); !ok {
		b.setTime(b.times.Read(e.Date, e.Time))
	} else if b.at.Unix = unix; b.spanned {
		b.setTime(b.at, logtime.None)
	}
	return b.addNames(e)
}

// counts reports whether a record is a request. A reply is one until the file shows a query.
func (b *batch) counts(v format.Outcome) bool {
	if v == format.Request {
		b.queried = true
		return true
	} else if v != format.Reply || b.queried {
		return false
	}
	b.replies++
	return true
}

var timeOutcomes = [...]format.Outcome{
	logtime.None: format.Request, logtime.Missing: format.NoTime, logtime.Bad: format.BadTime,
	logtime.ShortYear: format.ShortYear, logtime.Rounded: format.Rounded,
}

// setTime sets the time of the requests that follow.
func (b *batch) setTime(at logtime.Stamp, fault logtime.Fault) {
	if at.Order != logtime.FromData && b.orderLine[at.Order] == 0 {
		b.orderLine[at.Order] = b.lines
	}
	v := timeOutcomes[fault]
	if v == format.Request && b.spanned && at.Certain() && !b.file.options.Span.Contains(at.Unix) {
		v = format.OutsideSpan
	}
	b.at, b.atOutcome, b.zoneless = at, v, b.zoneless || at.Zoneless
}

// addNames is add for a request whose time has been set.
func (b *batch) addNames(e *format.Entry) format.Outcome {
	if b.atOutcome != format.Request {
		return b.atOutcome
	}
	r := &b.waiting[b.rows]
	r.at, r.user, r.host, r.line, r.repeats = b.at, e.User, e.Host, int32(b.lines), int32(e.Repeats)
	switch {
	case e.Anonymous || b.perFile:
		r.user, b.anonymous = b.file.user, true
	case e.Client != "" && (e.User == "" || e.User == "-" || hostlog.NormalizeUser(e.User) == ""):
		r.user = e.Client
	}
	if len(e.Picks) > 0 {
		b.waitingExtra[b.rows] = b.joinExtra(e)
	}
	if b.rows++; b.rows == stride {
		b.flush()
	}
	return format.Request
}

func (b *batch) joinExtra(e *format.Entry) string {
	start := len(b.extraText)
	for _, i := range e.Picks {
		if i >= 0 {
			value := strings.TrimSpace(e.Extra[i])
			b.extraText = append(b.extraText, strings.ReplaceAll(value[:min(len(value), maxName)], "\x00", "")...)
		}
		b.extraText = append(b.extraText, 0)
	}
	return view(b.extraText[start:])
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
	users, hosts, extras := *b.file.users.index.Load(), *b.file.hosts.index.Load(), len(b.file.asked.Extras) > 0
	hosts.warm(hostDigests[:len(rows)])
	for i := range rows {
		r := &rows[i]
		user, host := users.number(userDigests[i]), hosts.number(hostDigests[i])
		if user == unknown || host == unknown {
			if v := r.normalize(); v != format.Request {
				b.noteLine(v, int(r.line))
				continue
			}
			if user, host = users.number(digestOf(r.user)), hosts.number(digestOf(r.host)); user == unknown || host == unknown {
				b.newNames = append(b.newNames, newName{len(b.requests), r.user, r.host})
			}
		}
		if !r.at.Certain() || r.repeats > 0 {
			b.irregular = append(b.irregular, irregular{len(b.requests), int(r.repeats), r.at})
		}
		if b.requests = append(b.requests, hostlog.Request{Time: r.at.Unix, User: user, Host: host}); extras {
			b.extras = append(b.extras, b.waitingExtra[i])
		}
	}
}

// normalize gives the row's names their one spelling, and says whether they make a request.
func (r *row) normalize() format.Outcome {
	r.user, r.host = hostlog.NormalizeUser(r.user), hostlog.NormalizeHost(r.host)
	switch {
	case r.host == "":
		return format.NoHost
	case r.user == "":
		return format.NoUser
	case r.user == schema.Unspecified:
		return format.OwnLookup
	case len(r.host) > maxName || len(r.user) > maxName:
		return format.LongName
	case logtime.IsRounded(r.user):
		return format.Rounded
	case naming.IsReverseLookup(r.host):
		return format.ReverseLookup
	}
	return format.Request
}

// note records what became of the latest line.
func (b *batch) note(v format.Outcome) {
	if v > format.Blank {
		b.noteLine(v, b.lines)
	}
}

func (b *batch) noteLine(v format.Outcome, line int) {
	left := &b.left[v]
	if left.count < examples {
		left.lines[left.count] = line
	}
	left.count++
}

// view returns b as a string without copying it. The bytes must not change while the string is in use.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
