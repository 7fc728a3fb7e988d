package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/naming"
	"github.com/telltale-privacy/telltale/internal/hint"
)

// hostCandidates returns the columns that could be the host, the likeliest by name first, or nil if there is no doubt.
// In exports, a column named "host" often holds the machine that logged.
func (l Layout) hostCandidates(names []string, asked hostlog.Columns) []int {
	if asked.Host != "" || slices.Contains(strings.Fields(queriedNames), fold(names[l[Host]])) {
		return nil
	}
	candidates := []int{l[Host]}
	for name := range strings.FieldsSeq(common[Host]) {
		if i := slices.IndexFunc(names, func(n string) bool { return fold(n) == name }); i >= 0 && !slices.Contains(l[:], i) {
			candidates = append(candidates, i)
		}
	}
	if len(candidates) == 1 {
		return nil
	}
	return candidates
}

// chooseHost returns the candidate that names the most hosts, given the first values of each.
// It is an error if another one could be meant as well.
func chooseHost(names []string, candidates []int, values [][]string) (column int, err error) {
	samples := make([]hostSample, len(candidates))
	for i := range samples {
		samples[i] = newHostSample(candidates[i], values[i])
	}
	best := slices.MaxFunc(samples, func(a, b hostSample) int { return cmp.Or(a.dotted-b.dotted, a.hosts-b.hosts) })
	for _, other := range samples {
		if other.column != best.column && !best.outranks(other) {
			return 0, hint.Wrap(fmt.Errorf("the host could be in the column %q or in %q", names[best.column], names[other.column]),
				hint.LogColumn{Role: "host"})
		}
	}
	return best.column, nil
}

// A hostSample sums up the first values of a column.
type hostSample struct {
	column  int
	hosts   int             // distinct values that could be one
	dotted  int             // those of them that are domain names, not addresses or single words
	domains map[string]bool // the registrable domains of these
}

func newHostSample(column int, values []string) hostSample {
	s, seen := hostSample{column: column, domains: map[string]bool{}}, map[string]bool{}
	for _, value := range values {
		host := hostlog.NormalizeHost(value)
		if host == "" || seen[host] || strings.ContainsAny(host, " =&%") {
			continue
		}
		seen[host] = true
		if s.hosts++; strings.Contains(host, ".") && !naming.IsAddress(host) {
			s.dotted++
			s.domains[naming.RegistrableDomain(host)] = true
		}
	}
	return s
}

// outranks reports whether the other column is a few machines, something else than names, or the same sites again.
func (s hostSample) outranks(other hostSample) bool {
	if other.dotted == 0 && other.hosts <= 4*s.dotted || 2*other.hosts <= s.hosts {
		return true
	}
	shared := 0
	for domain := range other.domains {
		if s.domains[domain] {
			shared++
		}
	}
	return 2*shared > len(other.domains)
}
