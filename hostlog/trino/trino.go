// Package trino reads a log from a table of a Trino cluster, without copying it.
//
// The cluster scans the table and counts each user's requests for each host in each stretch of time. Those counts
// arrive in time order, and are normalized and joined into sessions by the same code as the requests of a file.
// Nothing is ever written to the cluster.
package trino

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/result"
)

// Options say what to read of a table, and how to prove who is asking.
type Options struct {
	Columns hostlog.Columns
	// Span leaves out the requests outside it, and lets the cluster skip their partitions.
	Span hostlog.Span
	// Zone is that of times that name none. Nil means UTC.
	Zone *time.Location
	// Users, if set, keeps only a sample of this many users, chosen by Seed.
	Users int
	Seed  uint64

	// Password or Token is sent over TLS only, and only to the host that the address names.
	Password, Token string
	// Authorities holds PEM certificates to trust in place of the system's.
	Authorities []byte

	// Progress, if set, returns the function that is told how far a step has come, from any goroutine.
	Progress func(step string) func(done, total int)
}

// A Table is a log on a cluster. It is a [hostlog.Source], and not safe for concurrent use.
type Table struct {
	address address
	options Options
	client  *client

	// Set by the first reading.
	columns *columns
	survey  *survey

	latest tally
}

// A tally is what the latest pass over the counts saw.
type tally struct {
	rows                   int // that crossed the wire
	requests               int
	noHost, reverseLookups int
}

// Open returns the table at trino://USER@HOST:PORT/CATALOG/SCHEMA/TABLE, or at trino+http://… for a local cluster
// without TLS. It sends nothing yet.
func Open(location string, options Options) (*Table, error) {
	address, err := parseAddress(location)
	if err != nil {
		return nil, err
	}
	if options.Progress == nil {
		options.Progress = func(string) func(int, int) { return func(int, int) {} }
	}
	client, err := newClient(address, &options)
	if err != nil {
		return nil, err
	}
	return &Table{address: address, options: options, client: client}, nil
}

// Log always fails, because single requests never leave the cluster.
func (t *Table) Log(context.Context) (*hostlog.Log, error) {
	return nil, errors.New("only counts are read from a cluster, never its requests; export the table to a file first")
}

// Sessions finds the table's users. Each range over the periods is then one query, which ends with ctx.
func (t *Table) Sessions(ctx context.Context, cut hostlog.Cut) (*hostlog.Sessions, error) {
	if err := cut.Validate(); err != nil {
		return nil, err
	}
	if t.survey == nil {
		var err error
		if t.columns, err = t.describe(ctx); err != nil {
			return nil, err
		}
		if t.survey, err = t.takeSurvey(ctx); err != nil {
			return nil, err
		}
	}
	sessions := &hostlog.Sessions{Cut: cut.WithDefaults(), Users: t.survey.users}
	sessions.Periods = hostlog.Stream(cut, t.sums(ctx, sessions))
	return sessions, nil
}

var errChanged = errors.New("the table changed while it was read; stop at a time that is complete with --until")

// sums streams the cluster's counts, and adds new hosts to sessions.
func (t *Table) sums(ctx context.Context, sessions *hostlog.Sessions) iter.Seq2[hostlog.Sum, error] {
	numbers := map[string]uint32{}
	number := func(host string) uint32 {
		n, known := numbers[host]
		if !known {
			n = uint32(len(numbers))
			numbers[host], sessions.Hosts = n, append(sessions.Hosts, host)
		}
		return n
	}
	return func(yield func(hostlog.Sum, error) bool) {
		for c, err := range t.counts(ctx, sessions.Cut) {
			if err != nil {
				yield(hostlog.Sum{}, err)
				return
			}
			if host := hostlog.NormalizeHost(c.host); c.User != nobody && t.latest.admit(host, int(c.Count)) {
				if c.Host = number(host); !yield(c.Sum, nil) {
					return
				}
			}
		}
	}
}

// A count is a sum whose host is still as the table spells it.
type count struct {
	hostlog.Sum
	host string
}

// counts streams the rows of the count query, and ends with an error unless they are all that the survey saw.
func (t *Table) counts(ctx context.Context, cut hostlog.Cut) iter.Seq2[count, error] {
	return func(yield func(count, error) bool) {
		if t.latest = (tally{}); t.survey.requests == 0 {
			return
		}
		var c count
		var user string
		progress := t.options.Progress("Receiving counts")
		for err := range t.client.rows(ctx, "Counting", t.countQuery(cut), &user, &c.host, &c.Count, &c.First, &c.Last, &c.Slots) {
			var known bool
			if c.User, known = t.survey.numbers[user]; err == nil && !known {
				err = errChanged
			}
			if !yield(c, err) || err != nil {
				return
			}
			t.latest.rows++
			if t.latest.requests += int(c.Count); t.latest.rows%1024 == 0 {
				progress(t.latest.requests, t.survey.requests)
			}
		}
		if t.latest.requests < t.survey.requests {
			yield(c, errChanged)
		}
	}
}

// admit reports whether requests for a normalized host are visits, and counts them if not.
func (t *tally) admit(host string, requests int) bool {
	switch {
	case host == "":
		t.noHost += requests
	case hostlog.IsReverseLookup(host):
		t.reverseLookups += requests
	default:
		return true
	}
	return false
}

// Annotate adds to r what was read of the table, and what was left out.
func (t *Table) Annotate(r *result.Result) {
	if t.survey == nil {
		return
	}
	r.Set("format", "trino")
	r.Set("columns", t.columns.description)
	if t.columns.zoneless() {
		hostlog.AnnotateZone(r, t.options.Zone)
	}
	if t.options.Span.Annotate(r); t.columns.day.name != "" && t.options.Span != (hostlog.Span{}) {
		r.Set("partition_column", t.columns.day.name)
	}
	r.AddCount("rows_transferred", "Rows that the cluster sent", t.survey.rows+t.latest.rows)

	for _, left := range []struct {
		what  string
		count int
	}{
		{"rows whose time is null or not understood", t.survey.noTime},
		{"requests with no user", t.survey.noUser},
		{"rows with no host", t.latest.noHost},
		{"reverse lookups, which are not visits", t.latest.reverseLookups},
	} {
		if left.count > 0 {
			r.Warnf("left out %s: %d", left.what, left.count)
		}
	}
	if t.columns.doubt != "" {
		r.Warnf("%s", t.columns.doubt)
	}
	if t.options.Users > 0 {
		r.Set("users", t.options.Users)
		r.AddCount("population", "Users that the sample was drawn from", t.survey.population)
	}
	if t.survey.sampled {
		r.Warnf("these figures are for a sample of %d of %d users; a smaller crowd makes linking easier, "+
			"so expect a lower link rate among all of them", len(t.survey.users), t.survey.population)
	}
	if !t.address.secure && !t.address.isLoopback() {
		r.Warnf("user and host names crossed the network unencrypted; use trino://")
	}
	hostlog.WarnAboutUsers(r, t.survey.users)
}
