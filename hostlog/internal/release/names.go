package release

import (
	"regexp"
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
func nameDomains(copied *grouped.Log, named []bool) (requests int) {
	isUser := map[string]bool{}
	for _, user := range copied.Users {
		isUser[strings.ToLower(user)] = true
	}
	masked := uint32(len(named))
	users, byHost := copied.UsersBy(len(named)+1, func(r grouped.Row) uint32 { return min(r.Host, masked) }), copied.RequestsByHost()
	for host := copied.FirstDomain; host < masked; host++ {
		domain := copied.Hosts[host]
		label, _, _ := strings.Cut(domain, ".")
		if users[host] >= 2 && publicName.MatchString(domain) && !localName.MatchString(domain) && !isUser[domain] && !isUser[label] {
			named[host], requests = true, requests+byHost[host]
		}
	}
	return requests
}
