// Package schema finds a log's time, user and host among the names of its columns or keys.
package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/hint"
)

// A Role is what a column means.
type Role int

// The roles.
const (
	Time   Role = iota
	Date        // the day, where Time may hold only the time of day
	User        // an authenticated name
	Client      // stands in for User where that is missing or empty
	Host
	Kind  // tells a query from a reply
	Roles // how many there are
)

// common lists the names of each role, folded and most telling first.
var common = [Roles]string{
	Time: "timestamp time ts datetime eventtime eventtimestamp requesttime querytime logtime timeutc timestamputc " +
		"datetimeutc timegenerated timelocal timeiso8601 unixtime epoch timestampms timems createdat starttime frametimeepoch " +
		"querytimestamp requestts dnstaptimestamprfc3339ns",
	Date: "date eventdate logdate dateutc day dt",
	User: "user username userid login authuser remoteuser csusername srcuser sourceuser account person participant " +
		"personid participantid panelist panelistid respondent respondentid subscriber subscriberid clientid deviceid device",
	Client: "client clientip clientipaddress clientaddress clientaddr srcip sourceip ipsrc src srcaddr sourceaddress " +
		"idorigh remoteaddr remoteip cip internalip queryip networkqueryip ip ipaddress uid",
	Host: queriedNames + " host hostname fqdn domain domainname query question servername " +
		"sni httphost cshost urldomain desthost dsthost destinationhost destinationdomain site website destination " +
		"url requesturl urlfull uri",
	Kind: "dnstapoperation operation dnstype dnsflagsqr qr",
}

// queriedNames can only mean the host.
const queriedNames = "qname queryname dnsquestionname dnsqryname dnsqname questionname dnsrrname dnsqueriesrrname"

// A Layout holds the position of each role's column, or -1.
type Layout [Roles]int

// None returns the layout in which no role has a column.
func None() Layout { return Layout{-1, -1, -1, -1, -1, -1} }

func isClient(folded string) bool {
	return slices.Contains(strings.Fields(common[Client]), folded)
}

// Match finds the columns among names: those that were asked for, and the others by their common names.
// A log needs a time and a host. It may lack a user only if it has no column that could be one.
// Errors never quote names, which may be a line of data.
func Match(names []string, asked hostlog.Columns, needUser bool) (Layout, error) {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = fold(name)
	}
	layout := None()
	var missing error
	for role, name := range [Roles]string{Time: asked.Time, User: asked.User, Host: asked.Host} {
		if name == "" {
			continue
		}
		if layout[role] = slices.Index(names, name); layout[role] < 0 && fold(name) != "" {
			layout[role] = slices.Index(folded, fold(name))
		}
		if layout[role] < 0 {
			missing = hint.Wrap(fmt.Errorf("no column is named %q", name), hint.LogColumn{Role: roleNames[role]})
		}
	}
	for role := range Roles {
		if layout[role] < 0 && (role != Client || asked.User == "") {
			layout[role] = layout.firstFree(folded, role)
		}
	}
	if layout[Time] < 0 {
		layout[Time], layout[Date] = layout[Date], -1
	}
	if layout[User] < 0 {
		layout[User], layout[Client] = layout[Client], -1
	}
	return layout, cmp.Or(missing, layout.check(folded, needUser))
}

var roleNames = [Roles]string{Time: "time", User: "user", Host: "host"}

// Missing returns the error for a log with no column for a role.
func Missing(role Role) error {
	return hint.Wrap(fmt.Errorf("found no column for the %s", roleNames[role]), hint.LogColumn{Role: roleNames[role]})
}

func (l Layout) firstFree(folded []string, role Role) int {
	for name := range strings.FieldsSeq(common[role]) {
		if i := slices.Index(folded, name); i >= 0 && !slices.Contains(l[:], i) {
			return i
		}
	}
	return -1
}

func (l Layout) check(folded []string, needUser bool) error {
	switch {
	case l[Time] < 0:
		return Missing(Time)
	case l[Host] < 0:
		return Missing(Host)
	case l[User] >= 0 || !needUser:
		return nil
	}
	for i, name := range folded {
		if name != "" && !slices.Contains(l[:], i) {
			return Missing(User)
		}
	}
	return nil
}

// Found returns how many roles have a column.
func (l Layout) Found() int {
	n := 0
	for _, i := range l[:Kind] {
		if i >= 0 {
			n++
		}
	}
	return n
}

// Describe says which column has which role, such as "time=ts user=login|ip host=qname".
func (l Layout) Describe(names []string) string {
	var b strings.Builder
	for role, prefix := range [Kind]string{"time=", "+", " user=", "|", " host="} {
		if l[role] >= 0 {
			b.WriteString(prefix + strings.TrimSpace(names[l[role]]))
		}
	}
	return b.String()
}

// Values of a Kind column, in lower case, that mark no query of a client.
var (
	// Replies answer a client's query.
	Replies = []string{"answer", "response", "reply", "client_response", "auth_response", "true"}
	// Upstream is what a resolver asks and hears of other servers.
	Upstream = []string{"resolver_query", "resolver_response", "forwarder_query", "forwarder_response", "update_query", "update_response"}
)

// Unspecified is the client under which a resolver files its own lookups, as Pi-hole does those for DNSSEC.
const Unspecified = "::"

// fold keeps only letters and digits, in lower case, so that "Client IP" is "client_ip".
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
