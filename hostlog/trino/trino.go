// Package trino reads a log from a table of a Trino cluster, without copying it.
//
// The cluster scans the table and counts each user's requests for each host in each stretch of time. Those counts
// arrive in time order, and are normalized and joined into sessions by the same code as the requests of a file.
// Nothing is ever written to the cluster.
package trino

import (
	"context"
	"errors"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/annotate"
	"github.com/telltale-privacy/telltale/internal/metric"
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

	// Password or Token is sent over TLS only, and only with queries to the host and port that the address names.
	Password, Token string
	// Authorities holds PEM certificates to trust: for the coordinator in place of the system's, and for other servers beside them.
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
	if t.survey.sampled {
		sessions.Population, sessions.Draws = t.survey.population, t.survey.places
	}
	sessions.Periods = hostlog.Stream(cut, t.sums(ctx, sessions))
	return sessions, nil
}

// Annotate adds to r what was read of the table, and what was left out.
func (t *Table) Annotate(r *result.Result) {
	if t.survey == nil {
		return
	}
	r.Set("format", "trino")
	if annotate.Columns(r, t.columns.description); t.columns.kind.name != "" {
		r.Set("kind_column", t.columns.kind.name)
	}
	if t.columns.zoneless() {
		annotate.Zone(r, t.options.Zone)
	}
	if annotate.Span(r, t.options.Span); t.columns.day.name != "" && t.options.Span != (hostlog.Span{}) {
		r.Set("partition_column", t.columns.day.name)
	}
	r.Metrics = append(r.Metrics, metric.RowsTransferred.Exactly(t.survey.rows+t.latest.rows))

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
	if t.options.Users > 0 {
		r.Set("users", t.options.Users)
		r.Metrics = append(r.Metrics, metric.Population.Exactly(t.survey.population))
	}
	if t.survey.sampled {
		r.Warnf("these figures are for a sample of %d of %d users; a smaller crowd makes linking easier, "+
			"so expect a lower link rate among all of them", len(t.survey.users), t.survey.population)
	}
	if !t.address.secure && !t.address.isLoopback() {
		r.Warnf("user and host names crossed the network unencrypted; use trino://")
	}
	annotate.Users(r, t.survey.users)
}
