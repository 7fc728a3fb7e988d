// Package grouped holds a log as counts of the requests that agree in session, rounded time, host and kept columns.
// That is all that a sanitized copy says, so memory follows the distinct rows of the copy and not the requests.
package grouped

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/scratch"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/splitmix"
)

// A Log is a list of sessions. Clones share all but the sessions, so the other slices must be replaced and not changed.
type Log struct {
	Cut      hostlog.Cut
	TimeStep time.Duration
	Users    []string
	// Hosts names the hosts of the original, and from FirstDomain on, their registrable domains.
	Hosts       []string
	FirstDomain uint32
	Domain      []uint32 // by host or domain
	// Popularity holds, by host, the requests before any were dropped.
	Popularity []int
	// Hourly counts the requests of the original by hour since 1970, on the clock of Cut.Zone.
	Hourly map[int64]int
	// Columns names the kept columns, and Values lists each distinct row of their values.
	Columns []string
	Values  [][]string
	// Sessions is sorted by period, user and time.
	Sessions []Session

	hashes []splitmix.Hash // by host, of its name
	digest splitmix.Hash   // of all rows of the original
	memory *[]Row          // behind the rows of a clone
}

// A Session is what one pseudonym of the copy asks for. It has at least one row.
type Session struct {
	User   uint32
	Period int64
	Origin int64 // Unix seconds, at or before the first row
	Rows   []Row // sorted by time
}

// A Row stands for Count equal lines of the copy.
type Row struct {
	Seconds uint32 // since the session's origin
	Host    uint32 // plus Masked, if it is
	Values  uint32
	Count   uint32
}

// Masked marks a host whose pseudonym lasts for one session.
const Masked = 1 << 31

// IsMasked reports whether the row's host is masked.
func (r Row) IsMasked() bool { return r.Host >= Masked }

// Time returns the time of a row in Unix seconds.
func (s *Session) Time(r Row) int64 { return s.Origin + int64(r.Seconds) }

// Requests returns the number of lines that s has in the copy.
func (s *Session) Requests() (n int) {
	for _, r := range s.Rows {
		n += int(r.Count)
	}
	return n
}

// Requests returns the number of lines of the copy.
func (l *Log) Requests() (n int) {
	for i := range l.Sessions {
		n += l.Sessions[i].Requests()
	}
	return n
}

// DomainOf returns the registrable domain of a row, masked or not.
func (l *Log) DomainOf(r Row) uint32 { return l.Domain[r.Host&^Masked] }

// Clone returns a copy whose rows can be changed.
func (l *Log) Clone() *Log {
	clone, count := *l, 0
	for _, s := range l.Sessions {
		count += len(s.Rows)
	}
	clone.Sessions, clone.memory = slices.Clone(l.Sessions), memories.Get()
	*clone.memory = scratch.Resized(*clone.memory, count)
	rest := *clone.memory
	for i, s := range l.Sessions {
		n := copy(rest, s.Rows)
		clone.Sessions[i].Rows, rest = rest[:n:n], rest[n:]
	}
	return &clone
}

// memories lends clones their rows. A search makes dozens, and fresh pages would cost more than its remedies do.
var memories scratch.Pool[[]Row]

// Discard ends a clone, and lets the next one have its memory.
func (l *Log) Discard() {
	memories.Put(l.memory)
	*l = Log{}
}

// Update lets change alter each row, or drop it by setting its count to 0. Call [Log.Tidy] after dropping any.
func (l *Log) Update(change func(*Session, *Row)) {
	for i := range l.Sessions {
		s := &l.Sessions[i]
		for j := range s.Rows {
			change(s, &s.Rows[j])
		}
	}
}

// Tidy adds up equal rows, removes empty rows and sessions, and sorts both.
func (l *Log) Tidy() {
	_ = parallel.Chunks(context.Background(), len(l.Sessions), 256, func(from, to int) { // only its context can fail it
		for i := from; i < to; i++ {
			l.Sessions[i].Rows = merge(l.Sessions[i].Rows)
		}
	})
	l.Sessions = slices.DeleteFunc(l.Sessions, func(s Session) bool { return len(s.Rows) == 0 })
	clock := l.Cut.Clock()
	for i, s := range l.Sessions {
		l.Sessions[i].Period = clock.Period(s.Time(s.Rows[0]))
	}
	slices.SortStableFunc(l.Sessions, func(a, b Session) int {
		return cmp.Or(cmp.Compare(a.Period, b.Period), cmp.Compare(a.User, b.User), cmp.Compare(a.Time(a.Rows[0]), b.Time(b.Rows[0])))
	})
}

// merge sorts rows in place, adds up those that are equal, and leaves out the empty ones.
func merge(rows []Row) []Row {
	slices.SortFunc(rows, compareRows)
	merged := rows[:0]
	for _, r := range rows {
		if last := len(merged) - 1; last >= 0 && compareRows(merged[last], r) == 0 {
			merged[last].Count += r.Count
		} else if r.Count > 0 {
			merged = append(merged, r)
		}
	}
	return merged
}

func compareRows(a, b Row) int {
	if x, y := uint64(a.Seconds)<<32|uint64(a.Host), uint64(b.Seconds)<<32|uint64(b.Host); x != y {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(a.Values, b.Values)
}

// Random returns the source of the random choices about a host. They depend on the seed and on the whole original,
// but not on the order of its lines. So whoever has only the copy cannot repeat them to see which user they fit.
func (l *Log) Random(seed splitmix.Hash, host uint32) splitmix.Hash {
	return l.digest.Mix(uint64(seed)).Mix(uint64(l.hashes[host&^Masked]))
}

// UsersBy counts the users of each key below n.
func (l *Log) UsersBy(n int, key func(Row) uint32) []int {
	users, last := make([]int, n), slices.Repeat([]int{-1}, n)
	for user, sessions := range l.ByUser() {
		for _, s := range sessions {
			for _, r := range s.Rows {
				if k := key(r); last[k] != user {
					users[k], last[k] = users[k]+1, user
				}
			}
		}
	}
	return users
}

// ByUser lists each user's sessions in time order.
func (l *Log) ByUser() [][]*Session {
	sessions := make([][]*Session, len(l.Users))
	for i, s := range l.Sessions {
		sessions[s.User] = append(sessions[s.User], &l.Sessions[i])
	}
	return sessions
}

// ByDomain reports whether the hosts that keep their identity are domains, as after masking.
func (l *Log) ByDomain() bool {
	return !slices.ContainsFunc(l.Sessions, func(s Session) bool {
		return slices.ContainsFunc(s.Rows, func(r Row) bool { return r.Host < l.FirstDomain })
	})
}

// RequestsByHost counts the requests for each host or domain that keeps its identity.
func (l *Log) RequestsByHost() []int {
	requests := make([]int, len(l.Hosts))
	for _, s := range l.Sessions {
		for _, r := range s.Rows {
			if !r.IsMasked() {
				requests[r.Host] += int(r.Count)
			}
		}
	}
	return requests
}

// Top returns the n hosts with the most requests, the busiest first. It leaves out those that have none.
func (l *Log) Top(requests []int, n int) (hosts []uint32) {
	for host, count := range requests {
		if count > 0 {
			hosts = append(hosts, uint32(host))
		}
	}
	slices.SortFunc(hosts, func(a, b uint32) int { return cmp.Or(requests[b]-requests[a], cmp.Compare(l.hashes[a], l.hashes[b])) })
	return hosts[:min(n, len(hosts))]
}
