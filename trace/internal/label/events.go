package label

import (
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/pseudonym"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// oldestLogFirst puts the parts of a rotated log in the order of time, which their names turn around.
// It leaves any other files as they are, such as the logs of simulations that all start on one day.
func oldestLogFirst(files []*record.File) []*record.File {
	type span struct {
		*record.File
		middle, last time.Time
	}
	var logs []span
	for _, f := range files {
		if len(f.Records) == 0 {
			continue
		}
		// Events come as circuits close, so one may have begun long before its neighbors.
		s := span{f, f.Records[len(f.Records)/2].Collected, f.Records[len(f.Records)-1].Collected}
		if !f.Logged || s.middle.IsZero() {
			return files
		}
		logs = append(logs, s)
	}
	slices.SortStableFunc(logs, func(a, b span) int { return a.middle.Compare(b.middle) })
	ordered := make([]*record.File, len(logs))
	for i, s := range logs {
		if ordered[i] = s.File; i > 0 && !logs[i-1].last.Before(s.middle) {
			return files
		}
	}
	return ordered
}

// DisguiseOwn gives the user's own traces the labels of other people's circuits, if a log has any of those.
// It does so for every site: the names that were left would show which sites nobody else had visited.
func (s *Set) DisguiseOwn() {
	if !slices.ContainsFunc(s.Records, func(r *record.Record) bool { return r.Private && r.File.Kind == record.Events }) {
		return
	}
	for _, r := range s.Records {
		if !r.Private && r.Site != "" {
			r.Site = pseudonym.Key(s.Key).Once(r.Site)
		}
	}
}
