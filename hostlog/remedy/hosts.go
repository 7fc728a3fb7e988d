package remedy

import (
	"math"
	"slices"

	"github.com/telltale-privacy/telltale/hostlog"
)

// Popular marks the given share of hosts that have the most requests, rounded up. Hosts without any do not count.
// Those that tie with the last one are marked too, so that a host's name or number never decides.
func Popular(requestsByHost []int, share float64) []bool {
	counts := slices.DeleteFunc(slices.Clone(requestsByHost), func(n int) bool { return n == 0 })
	slices.Sort(counts)
	popular := make([]bool, len(requestsByHost))
	if n := int(math.Ceil(share*float64(len(counts)) - 1e-9)); n > 0 {
		for host, requests := range requestsByHost {
			popular[host] = requests >= counts[len(counts)-n]
		}
	}
	return popular
}

// RequestsByHost counts the requests for each host.
func RequestsByHost(log *hostlog.Log) []int {
	counts := make([]int, len(log.Hosts))
	for _, r := range log.Requests {
		counts[r.Host]++
	}
	return counts
}

func (r Remedy) droppedHosts(log *hostlog.Log) []bool {
	dropped := make([]bool, len(log.Hosts))
	if r.SkipTop > 0 {
		dropped = Popular(RequestsByHost(log), r.SkipTop)
	}
	if r.KeepTop > 0 {
		for host, popular := range Popular(RequestsByHost(log), r.KeepTop) {
			dropped[host] = dropped[host] || !popular
		}
	}
	if r.MinUsers > 1 {
		for host, users := range usersByHost(log) {
			dropped[host] = dropped[host] || users < r.MinUsers
		}
	}
	return dropped
}

// usersByHost counts the distinct users of each host. It groups the requests by user first, and so needs no set of pairs.
func usersByHost(log *hostlog.Log) []int {
	hostsByUser := make([][]uint32, len(log.Users))
	for _, r := range log.Requests {
		hostsByUser[r.User] = append(hostsByUser[r.User], r.Host)
	}
	users, lastUser := make([]int, len(log.Hosts)), slices.Repeat([]int{-1}, len(log.Hosts))
	for user, hosts := range hostsByUser {
		for _, host := range hosts {
			if lastUser[host] != user {
				users[host], lastUser[host] = users[host]+1, user
			}
		}
	}
	return users
}

func coarsenHosts(log *hostlog.Log) {
	var domains []string
	numbers, domainOf := map[string]uint32{}, make([]uint32, len(log.Hosts))
	for host, name := range log.Hosts {
		domain := hostlog.RegistrableDomain(name)
		number, ok := numbers[domain]
		if !ok {
			number = uint32(len(domains))
			numbers[domain], domains = number, append(domains, domain)
		}
		domainOf[host] = number
	}
	for i, r := range log.Requests {
		log.Requests[i].Host = domainOf[r.Host]
	}
	log.Hosts = domains
}
