// Package annotate words the settings and warnings that every source of logs adds to a result.
package annotate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/naming"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/result"
)

// Columns records in r which column was read for each role, in each kind of file that left a choice.
func Columns(r *result.Result, chosen ...string) {
	if len(chosen) == 0 {
		return
	}
	r.Set("columns", strings.Join(chosen, "; "))
	table := result.Table{
		Name: "columns", Title: "The columns that were read", Caption: "Where a user has two, the second stands in for an empty first.",
		Columns: []result.Column{{Name: "time", Label: "Time"}, {Name: "user", Label: "User"}, {Name: "host", Label: "Host"}},
	}
	for _, text := range chosen {
		text, host, _ := strings.Cut(strings.TrimPrefix(text, "time="), " host=")
		when, user, _ := strings.Cut(text, " user=")
		table.Rows = append(table.Rows, []any{when, cmp.Or(user, "(the file)"), host})
	}
	r.Tables = append(r.Tables, table)
}

// Span adds the span to the settings of r.
func Span(r *result.Result, s hostlog.Span) {
	if !s.From.IsZero() {
		r.Set("from", s.From.Format(time.RFC3339))
	}
	if !s.Until.IsZero() {
		r.Set("until", s.Until.Format(time.RFC3339))
	}
}

// Zone records in r the zone in which times that name none were read, where nil means that none was given.
// It warns if days were then cut in another zone, since such a log is often in local time already.
func Zone(r *result.Result, zone *time.Location) {
	elsewhere := func(s result.Setting) bool { return s.Name == "timezone" && s.Value != "UTC" }
	if zone == nil && slices.ContainsFunc(r.Settings, elsewhere) {
		hint.Warn(r, hint.LogZone{}, "the log's times name no zone and were read as UTC")
	}
	r.Set("log_timezone", zone.String())
}

// Users adds to r the reasons to doubt that each of these users is one person. It names none of them.
// Where that goes for many, low figures are no sign of safety.
func Users(r *result.Result, users []string) {
	var addresses, masked int
	spellings := map[string]bool{}
	for _, user := range users {
		if naming.IsAddress(user) {
			addresses++
			if strings.HasSuffix(user, ".0") || strings.HasSuffix(user, "::") {
				masked++
			}
		}
		spellings[strings.TrimSuffix(strings.ToLower(norm.NFKC.String(user)), ".")] = true
	}
	const doubt = "an address may be shared or may change hands, which makes people look harder to follow than they are"
	switch {
	case addresses == 0:
	case addresses == len(users):
		r.Warnf("users are addresses: %s", doubt)
	default:
		r.Warnf("%d of %d users are addresses and the rest are names, so one person may count as both; %s",
			addresses, len(users), doubt)
	}
	if masked > addresses/2 {
		r.Warnf("%d of %d addresses end in zeros, as after anonymization, so each may stand for many people", masked, addresses)
	}
	if masked > len(users)/2 {
		r.Inconclusive = cmp.Or(r.Inconclusive, "most users are masked addresses, which are not single people")
	}
	if alike := len(users) - len(spellings); alike > 0 {
		r.Warnf("user names that differ from another only in letter case, letter width or a final period "+
			"count as users of their own (%d of them); if they are the same people, give each one spelling", alike)
		if alike*10 >= len(users) {
			r.Inconclusive = cmp.Or(r.Inconclusive, "many users may be others under a second spelling, and links between the two count as wrong")
		}
	}
}
