// Package logtest helps tests compare logs that were read in different ways.
package logtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
)

// Lines spells out each session by name, so that two logs are equal if their lines are, however hosts are numbered.
func Lines(sessions *hostlog.Sessions) ([]string, error) {
	var lines []string
	for period, err := range sessions.Periods {
		if err != nil {
			return nil, err
		}
		for _, s := range period.Sessions {
			var visits []string
			for _, v := range s.Visits {
				visits = append(visits, fmt.Sprintf("%s*%d@%d-%d/%x", sessions.Hosts[v.Host], v.Count, v.First, v.Last, v.Slots))
			}
			slices.Sort(visits)
			lines = append(lines, fmt.Sprintf("%d %s %d-%d %s", period.Index, sessions.Users[s.User], s.Start, s.End, strings.Join(visits, " ")))
		}
	}
	return lines, nil
}

// Difference describes the first line in which two lists differ, or returns "" if they are equal.
func Difference(got, want []string) string {
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Sprintf("line %d is\n%s\nbut should be\n%s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		return fmt.Sprintf("got %d lines, want %d", len(got), len(want))
	}
	return ""
}
