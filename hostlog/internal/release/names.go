package release

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
)

var (
	// A public name has two labels or more, and the last is no number. Nothing that a spreadsheet runs has this form.
	publicName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*(\.[a-z0-9_-]+)*\.[a-z][a-z0-9-]*$`)
	// Under these endings, networks name their own devices, often after their owners, or look up addresses.
	localName = regexp.MustCompile(`\.(arpa|corp|domain|home|internal|intranet|lan|local|localdomain|localhost|private|router|box)$`)
)

// nameDomains marks the domains that can be written in clear, and returns their requests. Those need two users in the
// copy, whatever its remedy. Addresses, local names and names that begin with a user's keep their pseudonyms.
//
// Where names do not last, the remedy has already masked what two users do not share within a time step.
func nameDomains(copied *grouped.Log, named []bool, namesLast bool) (requests int) {
	isUser := map[string]bool{}
	for _, user := range copied.Users {
		isUser[strings.ToLower(user)] = true
	}
	masked := uint32(len(named))
	users, byHost := copied.UsersBy(len(named)+1, func(r grouped.Row) uint32 { return min(r.Host, masked) }), copied.RequestsByHost()
	shared := sharedSideBySide(copied)
	for host := copied.FirstDomain; host < masked; host++ {
		domain := copied.Hosts[host]
		label, _, _ := strings.Cut(domain, ".")
		if users[host] < 2 || namesLast && !shared[host] {
			continue
		}
		if publicName.MatchString(domain) && !localName.MatchString(domain) && !isUser[domain] && !isUser[label] {
			named[host], requests = true, requests+byHost[host]
		}
	}
	return requests
}

// sharedSideBySide marks the hosts of two users who are in the log side by side. A name that begins only when another
// has its last period may be the same person's, with a new address.
func sharedSideBySide(log *grouped.Log) []bool {
	last := func(sessions []*grouped.Session) int64 { return sessions[len(sessions)-1].Period }
	users := slices.DeleteFunc(log.ByUser(), func(sessions []*grouped.Session) bool { return len(sessions) == 0 })
	slices.SortFunc(users, func(a, b []*grouped.Session) int {
		return cmp.Or(cmp.Compare(a[0].Period, b[0].Period), cmp.Compare(last(a), last(b)))
	})
	shared, lastUser := make([]bool, len(log.Hosts)), slices.Repeat([]int{-1}, len(log.Hosts))
	until := slices.Repeat([]int64{math.MinInt64}, len(log.Hosts)) // the last period of any of a host's users so far
	for user, sessions := range users {
		for _, s := range sessions {
			for _, r := range s.Rows {
				if h := r.Host; !r.IsMasked() && lastUser[h] != user {
					shared[h], until[h], lastUser[h] = shared[h] || sessions[0].Period < until[h], max(until[h], last(sessions)), user
				}
			}
		}
	}
	return shared
}
