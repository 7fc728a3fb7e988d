package lab

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"unicode"
)

// A Site is what the attacker has to recognize: one label, with one page or several.
type Site struct {
	// Name labels the site's traces, and so becomes part of file names.
	Name string
	// Dir is a folder of static files, served as the site's root. Its HTML files are the pages.
	// If Dir is empty, the site is generated from its name and the seed.
	Dir string
	// Page, if set, is the only page to visit, as a path from the root.
	Page string
}

// GeneratedSites returns n made-up sites, named site01, site02 and so on.
func GeneratedSites(n int) []Site {
	sites := make([]Site, n)
	for i := range sites {
		sites[i].Name = fmt.Sprintf("site%02d", i+1)
	}
	return sites
}

// ByPage returns one Site for each page of s, so that its pages are told from each other.
func (s Site) ByPage() ([]Site, error) {
	pages, err := s.pages()
	sites := make([]Site, len(pages))
	taken := map[string]int{}
	for i, page := range pages {
		stem := strings.TrimSuffix(page, filepath.Ext(page))
		name := fmt.Sprintf("%.*s", maxName-10, s.Name+"_"+strings.Map(func(r rune) rune {
			if isNameRune(r) && r != '.' {
				return r
			}
			return '_'
		}, stem))
		key := strings.ToLower(name)
		if taken[key]++; taken[key] > 1 {
			name += fmt.Sprintf(".%d", taken[key])
		}
		sites[i] = Site{Name: name, Dir: s.Dir, Page: page}
	}
	return sites, err
}

// maxName keeps a file name under 255 bytes, at up to 4 bytes a character.
const maxName = 60

func isNameRune(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) || strings.ContainsRune("._-", r)
}

// checkNames wants names that can stand as different file names on every system.
func checkNames(sites []Site) error {
	seen := map[string]bool{}
	for _, s := range sites {
		name := []rune(s.Name)
		if len(name) == 0 || len(name) > maxName || !unicode.In(name[0], unicode.Letter, unicode.Digit) ||
			strings.ContainsFunc(s.Name, func(r rune) bool { return !isNameRune(r) }) {
			return fmt.Errorf("%q cannot name a site; begin with a letter or digit, and use up to %d of those, '.', '-' and '_'", s.Name, maxName)
		}
		if seen[strings.ToLower(s.Name)] {
			return fmt.Errorf("two sites are named %s; give each its own name", s.Name)
		}
		seen[strings.ToLower(s.Name)] = true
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
