package remedy

import "github.com/telltale-privacy/telltale/hostlog/internal/grouped"

var domains = &Step{
	Name:     "domains",
	Usage:    "keep only the registrable domain of each host, such as example.co.uk",
	Unit:     Switch,
	Describe: func(float64) string { return "Each host is replaced by its registrable domain" },
	Apply: func(log *grouped.Log, _ Setting) {
		popularity := make([]int, len(log.Hosts))
		for host, requests := range log.Popularity {
			popularity[log.Domain[host]] += requests
		}
		log.Popularity = popularity
		log.Update(func(_ *grouped.Session, r *grouped.Row) { r.Host = log.Domain[r.Host] })
		log.Tidy()
	},
	field: func(r *Remedy) any { return &r.Domains },
}
