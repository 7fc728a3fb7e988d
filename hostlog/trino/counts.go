package trino

import (
	"context"
	"errors"
	"iter"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/naming"
	"github.com/telltale-privacy/telltale/internal/hint"
)

// A tally is what the latest pass over the counts saw.
type tally struct {
	rows                   int // that crossed the wire
	requests               int
	noHost, reverseLookups int
}

var errChanged = hint.Wrap(errors.New("the table changed while it was read"), hint.ClusterCompleteTime{})

// sums streams the cluster's counts, and adds new hosts to sessions.
func (t *Table) sums(ctx context.Context, sessions *hostlog.Sessions) iter.Seq2[hostlog.Sum, error] {
	numbers := map[string]uint32{}
	number := func(host string) uint32 {
		n, known := numbers[host]
		if !known {
			n = uint32(len(numbers))
			numbers[host], sessions.Hosts = n, append(sessions.Hosts, host)
		}
		return n
	}
	return func(yield func(hostlog.Sum, error) bool) {
		for c, err := range t.counts(ctx, sessions.Cut) {
			if err != nil {
				yield(hostlog.Sum{}, err)
				return
			}
			if host := hostlog.NormalizeHost(c.host); c.User != nobody && t.latest.admit(host, int(c.Count)) {
				if c.Host = number(host); !yield(c.Sum, nil) {
					return
				}
			}
		}
	}
}

// A count is a sum whose host is still as the table spells it.
type count struct {
	hostlog.Sum
	host string
}

// counts streams the rows of the count query, and ends with an error unless they are all that the survey saw.
func (t *Table) counts(ctx context.Context, cut hostlog.Cut) iter.Seq2[count, error] {
	return func(yield func(count, error) bool) {
		if t.latest = (tally{}); t.survey.requests == 0 {
			return
		}
		var c count
		var user string
		progress := t.options.Progress("Receiving counts")
		for err := range t.client.rows(ctx, "Counting", t.countQuery(cut), &user, &c.host, &c.Count, &c.First, &c.Last, &c.Slots) {
			var known bool
			if c.User, known = t.survey.numbers[user]; err == nil && !known {
				err = errChanged
			}
			if !yield(c, err) || err != nil {
				return
			}
			t.latest.rows++
			if t.latest.requests += int(c.Count); t.latest.rows%1024 == 0 {
				progress(t.latest.requests, t.survey.requests)
			}
		}
		if t.latest.requests < t.survey.requests {
			yield(c, errChanged)
		}
	}
}

// admit reports whether requests for a normalized host are visits, and counts them if not.
func (t *tally) admit(host string, requests int) bool {
	switch {
	case host == "":
		t.noHost += requests
	case naming.IsReverseLookup(host):
		t.reverseLookups += requests
	default:
		return true
	}
	return false
}
