package lab

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strings"
)

var generatedPages = []string{"index.html", "news.html", "about.html"}

// replaceChance is the chance that a picture is replaced by another between two rounds of visits.
const replaceChance = 0.05

// A generatedSite holds the files of a synthetic site, by their paths from the root.
type generatedSite map[string]string

// generate makes a site as it is in a round of visits. Its pages share style sheets and scripts, and
// each has pictures of its own. As rounds pass, pictures are replaced for good, and the text and one
// advertisement change every time. All files are valid, since a browser stops loading one that is not.
func generate(name string, seed uint64, round int) generatedSite {
	// Each part has its own stream of numbers, so that a change to one leaves the others as they were.
	stream := func(part ...any) *rand.Rand {
		return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendln(nil, name, seed, part))))
	}
	design := stream("design")
	pictures, pictureSize, textSize := 3+design.IntN(12), size(design, 8_000, 0.6), size(design, 20_000, 0.6)

	site := generatedSite{}
	var shared []string
	for i := range 1 + design.IntN(3) {
		background := site.add(fmt.Sprintf("background%d.svg", i), "", size(design, 10_000, 0.8))
		rule := fmt.Sprintf("body > :nth-child(%d) { background: url(%s) }", i+1, background)
		shared = append(shared, site.add(fmt.Sprintf("style%d.css", i), rule, size(design, 12_000, 0.8)))
	}
	for i := range 1 + design.IntN(5) {
		shared = append(shared, site.add(fmt.Sprintf("script%d.js", i), "", size(design, 25_000, 0.9)))
	}
	shared = append(shared, site.add("advertisement.svg", "", size(stream("advertisement", round), 6_000, 0.7)))

	for p, pageName := range generatedPages {
		needs := slices.Clone(shared)
		for i := range pictures + design.IntN(4) {
			history := stream("picture", p, i)
			bytes := size(history, pictureSize, 0.8)
			for range round {
				if history.Float64() < replaceChance {
					bytes = size(history, pictureSize, 0.8)
				}
			}
			needs = append(needs, site.add(fmt.Sprintf("picture%d-%d.svg", p, i), "", bytes))
		}
		site[pageName] = pageHTML(needs, size(stream("text", p, round), size(design, textSize, 0.3), 0.05))
	}
	return site
}

// size draws from a log-normal distribution, which the sizes of web resources roughly follow.
func size(random *rand.Rand, median int, spread float64) int {
	return int(float64(median) * math.Exp(spread*random.NormFloat64()))
}

// add makes a picture, a style sheet or a script that is padded by a comment, and returns its name.
func (s generatedSite) add(name, content string, padding int) string {
	layout := "%s/*%s*/"
	if path.Ext(name) == ".svg" {
		layout = `<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8">%s<!--%s--></svg>`
	}
	s[name] = fmt.Sprintf(layout, content, strings.Repeat("x", padding))
	return name
}

// pageHTML returns a page that needs the named files.
func pageHTML(needs []string, padding int) string {
	tags := map[string]string{".css": `<link rel="stylesheet" href="%s">`, ".js": `<script src="%s"></script>`, ".svg": `<img src="%s">`}
	var b strings.Builder
	b.WriteString(`<!doctype html><title>Lab</title><link rel="icon" href="data:,">`)
	for _, name := range needs {
		fmt.Fprintf(&b, tags[path.Ext(name)], name)
	}
	fmt.Fprintf(&b, "<!--%s-->", strings.Repeat("x", padding))
	return b.String()
}

func (s generatedSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content, ok := s[strings.TrimPrefix(r.URL.Path, "/")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	serve(w, r, r.URL.Path, strings.NewReader(content))
}
