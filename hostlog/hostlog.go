// Package hostlog holds a proxy or DNS log as requests of (time, user, host), and cuts it into sessions.
//
// A [Source] gives a log in one of two shapes. [Sessions] are counts, take little memory and are all that an audit
// needs. A [Log] has every request, for work that changes requests or cuts them in several ways. Package logfile
// reads both from files, and package trino from a cluster.
//
// Users and hosts are numbers that index lists of names. Users are numbered in sorted order, so that a tie can go to
// the first. The numbers of hosts mean nothing, but the same input always gives the same ones.
package hostlog

import (
	"cmp"
	"context"
	"slices"
	"strings"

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

// A Log is a list of requests in no particular order.
type Log struct {
	Users    []string // sorted, see SortUsers
	Hosts    []string // normalized, see NormalizeHost
	Requests []Request
}

// NewLog returns the log of requests whose users are numbered in any order. It takes over and changes its arguments.
func NewLog(users, hosts []string, requests []Request) *Log {
	rank := SortUsers(users)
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

// SortUsers sorts names in place, by value if all are whole numbers and otherwise by their bytes.
// It returns the new position of each old one.
func SortUsers(names []string) (rank []uint32) {
	compare := strings.Compare
	if !slices.ContainsFunc(names, func(name string) bool { return !isWholeNumber(name) }) {
		compare = func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	}
	old := slices.Clone(names)
	order := make([]uint32, len(names))
	for i := range order {
		order[i] = uint32(i)
	}
	slices.SortStableFunc(order, func(a, b uint32) int { return compare(old[a], old[b]) })
	rank = make([]uint32, len(names))
	for position, i := range order {
		names[position], rank[i] = old[i], uint32(position)
	}
	return rank
}

func isWholeNumber(s string) bool {
	return s == "0" || s != "" && s[0] != '0' && strings.Trim(s, "0123456789") == ""
}
