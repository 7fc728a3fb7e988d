package lab

import (
	"fmt"
	"net/http"
	"unicode/utf8"
)

// A Site is what the attacker has to recognize: one label, with one page or several.
type Site struct {
	// Name labels the site's traces.
	Name string
	// Dir is a folder of static files, served as the site's root. Its HTML files are the pages.
	// If Dir is empty, the site is generated from its name and the seed.
	Dir string
	// Page, if set, is the only page to visit, as a path from the root.
	Page string
}

// GeneratedSites returns n synthetic sites, named site01, site02 and so on.
func GeneratedSites(n int) []Site {
	sites := make([]Site, n)
	for i := range sites {
		sites[i].Name = fmt.Sprintf("site%02d", i+1)
	}
	return sites
}

// ByPage returns one Site for each page of s, named like "blog/about.html", so that its pages are told from each other.
func (s Site) ByPage() ([]Site, error) {
	pages, err := s.pages()
	sites := make([]Site, len(pages))
	for i, page := range pages {
		sites[i] = Site{Name: s.Name + "/" + page, Dir: s.Dir, Page: page}
	}
	return sites, err
}

func checkNames(sites []Site) error {
	seen := map[string]bool{}
	for _, s := range sites {
		switch {
		case s.Name == "" || !utf8.ValidString(s.Name):
			return fmt.Errorf("%q cannot name a site; use some text in UTF-8", s.Name)
		case seen[s.Name]:
			return fmt.Errorf("two sites are named %s; give each its own name", s.Name)
		}
		seen[s.Name] = true
	}
	return nil
}

// pages returns the paths of the pages to visit.
func (s Site) pages() ([]string, error) {
	switch {
	case s.Page != "":
		return []string{s.Page}, nil
	case s.Dir == "":
		return generatedPages, nil
	}
	return folder(s.Dir).pages()
}

// handler serves the site as it is in the given round of visits.
func (s Site) handler(seed uint64, round int) http.Handler {
	if s.Dir == "" {
		return generate(s.Name, seed, round)
	}
	return folder(s.Dir).handler()
}
