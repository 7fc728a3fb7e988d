package label

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/telltale-privacy/telltale/trace/internal/record"
)

var sourceWords = map[Source]string{
	ByName: "the names of the files", ByFolder: "the names of the folders", byPattern: "the pattern", byArray: "the labels beside the traces",
	byIndex: "Telltale's index", byDestination: "the circuits' destinations",
}

// Describe says in a sentence how the sites were found, with examples of those that came from paths.
func (s *Set) Describe() string {
	var (
		sources                  []string
		first, last, unmonitored *record.Record
	)
	for _, r := range s.Records {
		source := s.sources[r.File]
		if source == ByName && s.lifted {
			source = ByFolder
		}
		if r.Site != "" && !slices.Contains(sources, sourceWords[source]) {
			sources = append(sources, sourceWords[source])
		}
		switch {
		case r.File.Kind != record.Visit || source == byIndex:
		case r.Site == "":
			unmonitored = cmp.Or(unmonitored, r)
		case first == nil:
			first = r
		case r.Site != first.Site:
			last = r
		}
	}
	if len(sources) == 0 {
		return ""
	}
	text := "The sites come from " + strings.Join(sources, " and ")
	if first != nil {
		text += fmt.Sprintf(": %s is a visit to %s", s.shortPath(first.File), first.Site)
		if last != nil {
			text += fmt.Sprintf(", %s to %s", s.shortPath(last.File), last.Site)
		}
		if unmonitored != nil {
			text += fmt.Sprintf(", and %s is unmonitored", s.shortPath(unmonitored.File))
		}
	}
	return text + "."
}

// shortPath returns the path of a visit below the folder that holds them all.
func (s *Set) shortPath(f *record.File) string {
	return printable(strings.TrimPrefix(path.Join(f.Folder(), path.Base(f.Name)), s.root+"/"))
}
