// Package hostlog holds a proxy or DNS log as requests of (time, user, host), and cuts it into sessions.
//
// A [Source] gives a log in one of two shapes. [Sessions] are counts, take little memory and are all that an audit
// needs. A [Log] has every request, for work that changes requests or cuts them in several ways. Package logfile
// reads both from files, and package trino from a cluster.
//
// [Counter] and [Stream] are for writing another Source.
//
// Users and hosts are numbers that index lists of names. Users are numbered in sorted order, so that a tie can go to
// the first. The numbers of hosts mean nothing, but the same input always gives the same ones.
package hostlog

import (
	"context"
	"errors"
	"time"

	"github.com/telltale-privacy/telltale/hostlog/internal/naming"
	"github.com/telltale-privacy/telltale/result"
)

// A Source is somewhere that a log can be read from. Each call of Sessions or Log reads it anew,
// which standard input allows only once.
type Source interface {
	// Sessions reads the log as counts.
	Sessions(ctx context.Context, cut Cut) (*Sessions, error)
	// Log reads every request.
	Log(ctx context.Context) (*Log, error)
	// Annotate adds the settings and warnings of the latest reading to r, such as the lines that were left out.
	Annotate(r *result.Result)
}

// A Request says that a user asked for a host.
type Request struct {
	Time       int64 // Unix seconds
	User, Host uint32
}

// A Log is a list of requests in no particular order. Its lists may hold names that no request uses.
type Log struct {
	Users    []string // sorted: by value if all are whole numbers, and otherwise by their bytes
	Hosts    []string // normalized, see NormalizeHost
	Requests []Request
}

// NewLog returns the log of requests whose users are numbered in any order. It takes over and changes its arguments.
func NewLog(users, hosts []string, requests []Request) *Log {
	rank := naming.SortUsers(users)
	for i := range requests {
		requests[i].User = rank[requests[i].User]
	}
	return &Log{Users: users, Hosts: hosts, Requests: requests}
}

// Sessions cuts the log into sessions. It panics if cut is not valid.
func (l *Log) Sessions(cut Cut) *Sessions {
	counter := NewCounter(cut)
	counter.Add(l.Requests)
	return counter.Sessions(l.Users, l.Hosts)
}

// Source returns l as a Source, which can be cut any number of times and has nothing to annotate.
func (l *Log) Source() Source { return memory{l} }

type memory struct{ log *Log }

func (m memory) Log(context.Context) (*Log, error) { return m.log, nil }

func (m memory) Annotate(*result.Result) {}

func (m memory) Sessions(ctx context.Context, cut Cut) (*Sessions, error) {
	if err := errors.Join(ctx.Err(), cut.Validate()); err != nil {
		return nil, err
	}
	return m.log.Sessions(cut), nil
}

// A Span selects the requests from one time and before another. A zero time leaves that side open.
type Span struct{ From, Until time.Time }

// Contains reports whether the span holds a time in Unix seconds.
func (s Span) Contains(t int64) bool {
	return (s.From.IsZero() || t >= s.From.Unix()) && (s.Until.IsZero() || t < s.Until.Unix())
}

// Columns names the columns or keys that hold a request. One that is left empty is found by its common names.
type Columns struct{ Time, User, Host string }
