package trino

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/missing"
	"github.com/telltale-privacy/telltale/hostlog/internal/naming"
	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
	"github.com/telltale-privacy/telltale/internal/hint"
)

// nobody is the number of a spelling that names no user.
const nobody = math.MaxUint32

// A survey is what must be known of a table before its counts arrive.
type survey struct {
	users       []string          // sorted
	numbers     map[string]uint32 // by the table's spelling
	first, last int64             // Unix seconds
	requests    int               // rows with a time, whether or not they name a user and a host

	population int      // of which users may be a sample
	places     []uint32 // by user, in the order in which the sample was drawn
	sampled    bool     // some were left out
	lastRank   int64    // the highest in the sample

	rows, noTime, noUser int
}

func (t *Table) surveyQuery() *query {
	q := t.requests().add("SELECT who, count(t), count(*) - count(t), coalesce(min(t), ?), coalesce(max(t), 0), ", int64(math.MaxInt64))
	t.addRank(q).add(" AS place, count_if(" + isThere("who") + ") OVER () FROM requests GROUP BY who")
	if t.options.Users > 0 {
		blanks := len(missing.Spellings) // spellings of no user, which take no place in the sample
		q.add(" ORDER BY place LIMIT ?", t.options.Users+blanks)
	}
	return q
}

func (t *Table) takeSurvey(ctx context.Context) (*survey, error) {
	s := &survey{numbers: map[string]uint32{}, first: math.MaxInt64}
	byName := map[string]uint32{}
	var spelling string
	var requests, noTime int
	var first, last, rank int64
	for err := range t.client.rows(ctx, "Finding users", t.surveyQuery(), &spelling, &requests, &noTime, &first, &last, &rank, &s.population) {
		if err != nil {
			return nil, err
		}
		if s.rows++; t.options.Users > 0 && len(s.users) == t.options.Users {
			s.sampled = s.population > len(s.users)
			if s.sampled {
				continue
			}
		}
		s.requests, s.noTime = s.requests+requests, s.noTime+noTime
		s.first, s.last, s.lastRank = min(s.first, first), max(s.last, last), rank
		name := hostlog.NormalizeUser(spelling)
		if name == "" || name == schema.Unspecified {
			s.numbers[spelling], s.noUser = nobody, s.noUser+requests
			continue
		}
		if _, known := byName[name]; !known {
			byName[name], s.users = uint32(len(s.users)), append(s.users, name)
		}
		s.numbers[spelling] = byName[name]
	}
	// Several spellings of one user can use up the limit.
	s.sampled = s.sampled || t.options.Users > 0 && s.population > s.rows

	sorted := naming.SortUsers(s.users)
	s.places = make([]uint32, len(sorted))
	for place, number := range sorted {
		s.places[number] = uint32(place)
	}
	for spelling, number := range s.numbers {
		if number != nobody {
			s.numbers[spelling] = sorted[number]
		}
	}
	if err := s.check(strings.Join(t.address.names, ".")); err != nil {
		return nil, err
	}
	return s, nil
}

// check refuses a table of which too little is usable, by the same measure as a file.
func (s *survey) check(table string) error {
	switch {
	case s.noTime > s.requests || s.noTime > 5 && s.noTime*20 > s.noTime+s.requests:
		return hint.Wrap(fmt.Errorf("%s: the time is null or not understood in %d of %d rows; a view can cast it to a timestamp",
			table, s.noTime, s.noTime+s.requests), hint.LogColumn{Role: "time"})
	case s.noUser > 0 && len(s.users) == 0:
		return hint.Wrap(fmt.Errorf("%s: no row names a user", table), hint.LogColumn{Role: "user"})
	}
	return nil
}
