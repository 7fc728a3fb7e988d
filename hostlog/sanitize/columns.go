package sanitize

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/hostlog/internal/naming"
)

const (
	// maxValues is the most that a kept column may have: enough for a type or a status, and too few for a URL or a time.
	maxValues = 100
	// rareValue stands for the values that only one user or one domain has.
	rareValue = "(rare)"
)

func checkColumnNames(names []string) error {
	taken := []string{"", "time", "user", "host"}
	for _, name := range names {
		if slices.Contains(taken, strings.ToLower(name)) {
			return fmt.Errorf("cannot keep a column %q: each needs a name of its own, other than time, user and host", name)
		}
		taken = append(taken, strings.ToLower(name))
	}
	return nil
}

// keptColumns collects the values of further columns, and makes sure that none stands in for the user or the host.
type keptColumns struct {
	names  []string
	values [][]string // by column, each once
	rows   [][]uint32 // by row of values and column, the place in values
}

func newKeptColumns(names []string) *keptColumns {
	return &keptColumns{names: names, values: make([][]string, len(names))}
}

// add takes in the distinct rows of values so far.
func (k *keptColumns) add(rows [][]string) error {
	for _, row := range rows[len(k.rows):] {
		places := make([]uint32, len(row))
		for c, value := range row {
			if !slices.Contains(k.values[c], value) {
				k.values[c] = append(k.values[c], value)
			}
			if places[c] = uint32(slices.Index(k.values[c], value)); places[c] >= maxValues {
				return k.refuse(c, fmt.Sprintf("it has more than %d different values, which would tell users and hosts apart", maxValues))
			}
		}
		k.rows = append(k.rows, places)
	}
	return nil
}

func (k *keptColumns) refuse(column int, reason string) error {
	return fmt.Errorf("will not keep the column %q: %s; keep only fields such as a type or a status", k.names[column], reason)
}

// attach gives log its columns, without their rare values. Rows of values are numbered in sorted order,
// so that the order of the log's lines plays no part.
func (k *keptColumns) attach(log *grouped.Log) error {
	if len(k.names) == 0 {
		return nil
	}
	rows := make([][]string, len(k.rows))
	for c := range k.names {
		if err := k.screen(log, c); err != nil {
			return err
		}
		for i, places := range k.rows {
			rows[i] = append(rows[i], k.values[c][places[c]])
		}
	}
	log.Columns, log.Values = k.names, slices.CompactFunc(slices.SortedFunc(slices.Values(rows), slices.Compare), slices.Equal)
	numbers := make([]uint32, len(rows))
	for i, row := range rows {
		place, _ := slices.BinarySearchFunc(log.Values, row, slices.Compare)
		numbers[i] = uint32(place)
	}
	log.Update(func(_ *grouped.Session, r *grouped.Row) { r.Values = numbers[r.Values] })
	log.Tidy()
	return nil
}

// screen replaces the rare values of a column, or refuses it.
func (k *keptColumns) screen(log *grouped.Log, column int) error {
	valueOf := func(r grouped.Row) uint32 { return k.rows[r.Values][column] }
	values := k.values[column]
	requests, firstDomain, inSeveral := make([]int, len(values)), make([]uint32, len(values)), make([]bool, len(values))
	log.Update(func(_ *grouped.Session, r *grouped.Row) {
		v := valueOf(*r)
		if requests[v] == 0 {
			firstDomain[v] = log.DomainOf(*r)
		}
		requests[v], inSeveral[v] = requests[v]+int(r.Count), inSeveral[v] || firstDomain[v] != log.DomainOf(*r)
	})
	// In a log of one user or one domain, no value can tell them from others.
	rare, oneUser, oneDomain := 0, len(log.Users) == 1, len(log.Hosts) == int(log.FirstDomain)+1
	for v, users := range log.UsersBy(len(values), valueOf) {
		if users < 2 && !oneUser || !inSeveral[v] && !oneDomain {
			values[v], rare = rareValue, rare+requests[v]
		}
	}
	switch {
	case 2*rare > log.Requests():
		return k.refuse(column, "most of its values belong to one user or one domain")
	case marksSessions(log, len(values), valueOf):
		return k.refuse(column, "most sessions have a value of their own, which would name their users")
	case holdsNames(log, values):
		return k.refuse(column, "it holds addresses, or the names of users or hosts")
	}
	return nil
}

// marksSessions reports whether most sessions have a single value, which no other user of their period has.
// That finds a device's identifier even where users are addresses that change hands.
func marksSessions(log *grouped.Log, values int, valueOf func(grouped.Row) uint32) bool {
	marked, compared := 0, 0
	for period := range log.Periods() {
		if period[0].User == period[len(period)-1].User {
			continue
		}
		users := (&grouped.Log{Users: log.Users, Sessions: period}).UsersBy(values, valueOf)
		for _, s := range period {
			own := valueOf(s.Rows[0])
			if compared++; users[own] == 1 && !slices.ContainsFunc(s.Rows, func(r grouped.Row) bool { return valueOf(r) != own }) {
				marked++
			}
		}
	}
	return 2*marked > compared
}

// holdsNames reports whether a word of some value is an address, or a name that the log has.
func holdsNames(log *grouped.Log, values []string) bool {
	words := map[string]bool{}
	for _, value := range values {
		inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(".:_-", r) }
		for _, word := range append(strings.FieldsFunc(value, func(r rune) bool { return !inWord(r) }), value) {
			_, notHardware := net.ParseMAC(word)
			_, notAddress := netip.ParseAddr(hostlog.NormalizeHost(word))
			if notHardware == nil || notAddress == nil {
				return true
			}
			// A number or a short word, such as the type A, matches a name by accident.
			if len(word) > 2 && strings.ContainsFunc(word, unicode.IsLetter) {
				words[strings.ToLower(word)], words[naming.RegistrableDomain(hostlog.NormalizeHost(word))] = true, true
			}
		}
	}
	return slices.ContainsFunc(log.Users, func(user string) bool { return words[strings.ToLower(user)] }) ||
		slices.ContainsFunc(log.Hosts, func(host string) bool { return words[host] && strings.Contains(host, ".") })
}
