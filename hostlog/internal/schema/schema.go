// Package schema finds a log's time, user and host among the names of its columns or keys.
package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/telltale-privacy/telltale/hostlog"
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
	roles // how many there are
)

// common lists the names of each role, folded and most telling first.
var common = [roles]string{
	Time: "timestamp time ts datetime eventtime eventtimestamp requesttime querytime logtime timeutc timestamputc " +
		"datetimeutc timegenerated timelocal timeiso8601 unixtime epoch timestampms timems createdat starttime frametimeepoch",
	Date: "date eventdate logdate dateutc day dt",
	User: "user username userid login authuser remoteuser csusername srcuser sourceuser account person participant " +
		"subscriber subscriberid clientid deviceid device",
	Client: "client clientip clientipaddress clientaddress clientaddr srcip sourceip ipsrc src srcaddr sourceaddress " +
		"idorigh remoteaddr remoteip cip ip ipaddress uid",
	Host: queriedNames + " host hostname fqdn domain domainname query question servername " +
		"sni httphost cshost urldomain desthost dsthost destinationhost destinationdomain site website destination " +
		"url requesturl urlfull uri",
}

// queriedNames can only mean the host.
const queriedNames = "qname queryname dnsquestionname dnsqryname"

// A Layout holds the position of each role's column, or -1.
type Layout [roles]int

// Match finds the columns among names: those that were asked for, and the others by their common names.
// A log needs a time and a host. It may lack a user only if it has no column that could be one.
// Errors never quote names, which may be a line of data.
func Match(names []string, asked hostlog.Columns, needUser bool) (Layout, error) {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = fold(name)
	}
	layout := Layout{-1, -1, -1, -1, -1}
	var missing error
	for role, name := range [roles]string{Time: asked.Time, User: asked.User, Host: asked.Host} {
		if name == "" {
			continue
		}
		if layout[role] = slices.Index(names, name); layout[role] < 0 && fold(name) != "" {
			layout[role] = slices.Index(folded, fold(name))
		}
		if layout[role] < 0 {
			missing = fmt.Errorf("no column is named %q; check %s", name, flags[role])
		}
	}
	for role := range roles {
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

var flags = [roles]string{Time: "--time-column", User: "--user-column", Host: "--host-column"}

func (l Layout) firstFree(folded []string, role Role) int {
	for name := range strings.FieldsSeq(common[role]) {
		if i := slices.Index(folded, name); i >= 0 && !slices.Contains(l[:], i) {
			return i
		}
	}
	return -1
}

func (l Layout) check(folded []string, needUser bool) error {
	missing := func(what string, role Role) error {
		return fmt.Errorf("found no column for the %s; name it with %s", what, flags[role])
	}
	switch {
	case l[Time] < 0:
		return missing("time", Time)
	case l[Host] < 0:
		return missing("host", Host)
	case l[User] >= 0 || !needUser:
		return nil
	}
	for i, name := range folded {
		if name != "" && !slices.Contains(l[:], i) {
			return missing("user", User)
		}
	}
	return nil
}

// Found returns how many roles have a column.
func (l Layout) Found() int {
	n := 0
	for _, i := range l {
		if i >= 0 {
			n++
		}
	}
	return n
}

// Describe says which column has which role, such as "time=ts user=login|ip host=qname".
func (l Layout) Describe(names []string) string {
	var b strings.Builder
	for role, prefix := range [roles]string{"time=", "+", " user=", "|", " host="} {
		if l[role] >= 0 {
			b.WriteString(prefix + strings.TrimSpace(names[l[role]]))
		}
	}
	return b.String()
}

// fold keeps only letters and digits, in lower case, so that "Client IP" is "client_ip".
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
