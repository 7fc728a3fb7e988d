package label

import (
	"math"

	"github.com/telltale-privacy/telltale/trace/internal/record"
)

func sitesOf(visits []*record.Record) []string {
	sites := make([]string, len(visits))
	for i, r := range visits {
		sites[i] = r.Site
	}
	return sites
}

func countSites(labels []string) (sites, single int) {
	visits := map[string]int{}
	for _, label := range labels {
		visits[label]++
	}
	return len(visits), count(labels, func(label string) bool { return visits[label] == 1 })
}

func distinct(labels []string) int {
	sites, _ := countSites(labels)
	return sites
}

// explained returns the share of the variance in the visits' log lengths that labels explain, beyond chance: adjusted R².
// It only chooses what to ask the user. No label follows from it.
func explained(visits []*record.Record, labels []string) float64 {
	sums, sizes := map[string]float64{}, map[string]float64{}
	lengths, n, mean := make([]float64, len(visits)), float64(len(visits)), 0.0
	for i, r := range visits {
		lengths[i] = math.Log(float64(max(r.Summary.Cells, 1)))
		sums[labels[i]], sizes[labels[i]], mean = sums[labels[i]]+lengths[i], sizes[labels[i]]+1, mean+lengths[i]/n
	}
	var within, total float64
	for i, length := range lengths {
		own := sums[labels[i]] / sizes[labels[i]]
		within, total = within+(length-own)*(length-own), total+(length-mean)*(length-mean)
	}
	if total < 1e-9 || len(sums) == len(visits) {
		return 0
	}
	return max(1-within/total*(n-1)/(n-float64(len(sums))), 0)
}

// margin is a difference in explained that chance seldom makes among n visits.
func margin(n int) float64 { return 0.1 + 1.5/math.Sqrt(float64(n)) }

func explainsMore(visits []*record.Record, labels, others []string) bool {
	return explained(visits, labels) > explained(visits, others)+margin(len(visits))
}
