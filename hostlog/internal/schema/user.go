package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/naming"
	"github.com/telltale-privacy/telltale/internal/hint"
)

// Folded words.
var (
	// vagueUsers are the common names that as often stand for a kind of device, a program or an organization.
	vagueUsers = strings.Fields("device client clientid account src uid")
	// deviceKinds are what such a column then holds.
	deviceKinds = strings.Fields("desktop mobile tablet phone smartphone laptop pc computer tv smarttv console other unknown web app " +
		"browser android ios iphone ipad windows mac macos linux chromeos chrome firefox safari edge opera")
	// personWords are parts of a name that suggest people, and thingWords parts that speak against them.
	personWords = strings.Fields("user person panel particip respondent subject member employee student customer subscriber " +
		"visitor household email forwarded")
	thingWords = strings.Fields("agent type kind group role count session visitid request event flow query rule policy categor " +
		"page url domain site server sensor")
)

// userCandidates returns the user's column and the others that might be people, or nil if there is no doubt.
func (l Layout) userCandidates(names []string, asked hostlog.Columns) []int {
	if asked.User != "" || l[User] < 0 {
		return nil
	}
	candidates, chosen := []int{l[User]}, fold(names[l[User]])
	vague := slices.Contains(vagueUsers, chosen)
	if !vague && !isClient(chosen) {
		return nil
	}
	for i, name := range names {
		name = fold(name)
		isID := strings.HasSuffix(name, "id") || isClient(name)
		free := i == l[Client] || !slices.Contains(l[:], i)
		if free && !hasAny(name, thingWords) && (vague && isID || hasAny(name, personWords)) {
			candidates = append(candidates, i)
		}
	}
	if !vague && len(candidates) == 1 {
		return nil
	}
	return candidates
}

func hasAny(name string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

// chooseUser returns the user's column, given the first values of each candidate. It is an error if the first
// candidate is unlikely to be people, unless the one other is the client's.
func chooseUser(names []string, candidates []int, values [][]string) (int, error) {
	chosen, name := newUserSample(values[0]), names[candidates[0]]
	var rivals []int
	for i, column := range candidates[1:] {
		rival, rivalName := newUserSample(values[i+1]), fold(names[column])
		switch {
		case rival.distinct == 0 || rival.rows >= 8 && rival.distinct*10 > rival.rows*9: // empty, or one for each request
		case chosen.areKinds(),
			chosen.distinct == 1 && rival.distinct > 2, // such as a proxy's address, or the one customer
			chosen.addresses == 0 && chosen.distinct > 0 && !isClient(rivalName) && rival.distinct != chosen.distinct &&
				(rival.distinct > 1 || hasAny(rivalName, personWords)):
			rivals = append(rivals, column)
		}
	}
	var err error
	switch {
	case len(rivals) == 0 && !chosen.areKinds():
		return candidates[0], nil
	case len(rivals) == 0:
		err = fmt.Errorf("the column %q holds kinds of device, not people, and no other is known to name the user", name)
	case len(rivals) == 1 && chosen.areKinds() && isClient(fold(names[rivals[0]])):
		return rivals[0], nil
	default:
		rival := slices.IndexFunc(rivals, func(column int) bool { return !isClient(fold(names[column])) })
		err = fmt.Errorf("the user could be in the column %q or in %q", name, names[rivals[max(rival, 0)]])
	}
	return 0, hint.Wrap(err, hint.LogColumn{Role: "user"})
}

// A userSample sums up the first values of a column that could be the user.
type userSample struct {
	rows, distinct   int
	addresses, kinds int // rows
}

func newUserSample(values []string) (s userSample) {
	seen := map[string]bool{}
	for _, value := range values {
		if value = hostlog.NormalizeUser(value); value == "" {
			continue
		}
		if s.rows, seen[value] = s.rows+1, true; naming.IsAddress(value) {
			s.addresses++
		} else if slices.Contains(deviceKinds, fold(value)) {
			s.kinds++
		}
	}
	s.distinct = len(seen)
	return s
}

func (s userSample) areKinds() bool { return s.kinds*10 > s.rows*9 }
