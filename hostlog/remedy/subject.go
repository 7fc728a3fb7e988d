package remedy

import (
	"math"
	"slices"
	"sync"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/splitmix"
)

// A Subject is a log to try remedies on. It counts the log's hosts once for all of them, and is safe for concurrent use.
type Subject struct {
	users          []string
	requests       []hostlog.Request
	hosts, domains func() *hostTable
}

// Study returns log as a subject. The log must not change afterward.
func Study(log *hostlog.Log) *Subject {
	return &Subject{
		users:    log.Users,
		requests: log.Requests,
		hosts: sync.OnceValue(func() *hostTable {
			numbers := make([]uint32, len(log.Hosts))
			for host := range numbers {
				numbers[host] = uint32(host)
			}
			return newHostTable(log, log.Hosts, numbers)
		}),
		domains: sync.OnceValue(func() *hostTable {
			names, numbers := domainsOf(log.Hosts)
			return newHostTable(log, names, numbers)
		}),
	}
}

// Part returns the subject of only some requests. Whether a host is popular still depends on the whole log.
func (s *Subject) Part(keep func(hostlog.Request) bool) *Subject {
	part := *s
	part.requests = nil
	for _, r := range s.requests {
		if keep(r) {
			part.requests = append(part.requests, r)
		}
	}
	return &part
}

func (s *Subject) hostsUnder(r Remedy) *hostTable {
	if r.Domains {
		return s.domains()
	}
	return s.hosts()
}

// A hostTable describes a log's hosts, or their domains.
type hostTable struct {
	log      *hostlog.Log
	numbers  []uint32 // by host of the log, its place in the other lists
	names    []string
	requests []int
	users    func() []int
	entropy  func() float64
	marks    func() []splitmix.Hash // see splitmix.OfRequest

	drawing sync.Mutex // guards the next two
	drawn   draw
	queues  map[userPeriod]queue
}

func newHostTable(log *hostlog.Log, names []string, numbers []uint32) *hostTable {
	t := &hostTable{log: log, numbers: numbers, names: names, requests: make([]int, len(names))}
	for _, r := range log.Requests {
		t.requests[numbers[r.Host]]++
	}
	t.entropy = sync.OnceValue(func() float64 { return entropy(t.requests) })
	t.users = sync.OnceValue(t.countUsers)
	t.marks = sync.OnceValue(func() []splitmix.Hash {
		marks := make([]splitmix.Hash, len(names))
		for _, r := range log.Requests {
			marks[numbers[r.Host]] += splitmix.OfRequest(r.User, r.Time)
		}
		return marks
	})
	return t
}

// countUsers groups the requests by user first, and so needs no set of pairs.
func (t *hostTable) countUsers() []int {
	hostsByUser := make([][]uint32, len(t.log.Users))
	for _, r := range t.log.Requests {
		hostsByUser[r.User] = append(hostsByUser[r.User], t.numbers[r.Host])
	}
	users, lastUser := make([]int, len(t.names)), slices.Repeat([]int{-1}, len(t.names))
	for user, hosts := range hostsByUser {
		for _, host := range hosts {
			if lastUser[host] != user {
				users[host], lastUser[host] = users[host]+1, user
			}
		}
	}
	return users
}

// remaining returns the requests for each host, with zero for the hosts that r drops for everybody.
func (t *hostTable) remaining(r Remedy) []int {
	remaining := slices.Clone(t.requests)
	for host, dropped := range DroppedByRank(t.requests, r.KeepTop, r.SkipTop) {
		if dropped || r.MinUsers > 1 && t.users()[host] < r.MinUsers {
			remaining[host] = 0
		}
	}
	return remaining
}

// DroppedByRank marks the hosts that go if only the most popular share keepTop stays and the share skipTop is removed.
// A share of 0 drops nothing. Shares are of the hosts that have requests, rounded up. Hosts that tie with the last of a
// share belong to it, so that a name never decides.
func DroppedByRank(requestsByHost []int, keepTop, skipTop float64) []bool {
	dropped := make([]bool, len(requestsByHost))
	counts := slices.DeleteFunc(slices.Clone(requestsByHost), func(n int) bool { return n == 0 })
	if len(counts) == 0 || keepTop == 0 && skipTop == 0 {
		return dropped
	}
	slices.Sort(counts)
	fewest := func(share float64) int {
		return counts[len(counts)-max(int(math.Ceil(share*float64(len(counts))-1e-9)), 1)]
	}
	keepFrom, skipFrom := fewest(keepTop), fewest(skipTop)
	for host, n := range requestsByHost {
		dropped[host] = keepTop > 0 && n < keepFrom || skipTop > 0 && n >= skipFrom
	}
	return dropped
}

func domainsOf(hosts []string) (names []string, numbers []uint32) {
	known := map[string]uint32{}
	for _, host := range hosts {
		domain := hostlog.RegistrableDomain(host)
		number, ok := known[domain]
		if !ok {
			number = uint32(len(names))
			known[domain], names = number, append(names, domain)
		}
		numbers = append(numbers, number)
	}
	return names, numbers
}
