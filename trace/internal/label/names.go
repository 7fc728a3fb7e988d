package label

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

// A visitName is the name of a visit's file or folder, taken apart.
type visitName struct {
	stem        string   // without the ending
	numbers     []string // of N, SITE-INSTANCE or SITE-PAGE-INSTANCE, without leading zeros
	site        string   // of SITE-INSTANCE, where SITE may also be a name such as news.example
	otherEnding bool     // it has an ending that is not known to be a trace's
	crawled     bool     // it is a folder BATCH_SITE_INSTANCE
}

var traceEndings = []string{".cell", ".log", ".trace", ".pcap", ".pcapng", ".cap", ".txt", ".csv", ".tsv", ".dat"}

// parseName takes off any ending, unless it may be that of a domain.
func parseName(base string) visitName {
	stem, other, last := base, false, true
	for ext := ending(stem); ext != ""; ext = ending(stem) {
		known := slices.Contains(traceEndings, strings.ToLower(ext))
		n := parseStem(strings.TrimSuffix(stem, ext))
		mayBeDomain := !known && n.site == "" && (n.numbers == nil || len(ext) <= len(".com")) && looksLikeDomain(stem)
		if n.otherEnding = other || !known; n.isVisit() && !mayBeDomain {
			return n
		}
		if mayBeDomain {
			break
		}
		if last { // of several endings, only the last is surely one
			base = n.stem
		}
		stem, other, last = n.stem, n.otherEnding, false
	}
	return parseStem(base)
}

// ending returns the extension of a name, if it is a word.
func ending(name string) string {
	ext := path.Ext(name)
	isOther := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if len(ext) < 2 || ext == name || !unicode.IsLetter(rune(ext[1])) || strings.ContainsFunc(ext[1:], isOther) {
		return ""
	}
	return ext
}

func parseStem(stem string) visitName {
	n := visitName{stem: stem}
	parts := strings.Split(strings.ReplaceAll(stem, "_", "-"), "-")
	if !slices.ContainsFunc(parts, func(p string) bool { return !isNumber(p) }) {
		for i, p := range parts {
			parts[i] = withoutZeros(p)
		}
		if n.numbers = parts; len(parts) > 1 {
			n.site = n.numbers[0]
		}
	} else if last := parts[len(parts)-1]; isNumber(last) {
		n.site = stem[:len(stem)-len(last)-1]
	}
	return n
}

// parseVisitFolder also knows tor-browser-crawler's BATCH_SITE_INSTANCE.
func parseVisitFolder(name string) visitName {
	const longestBatch = 3 // digits; more are a date
	batch, rest, _ := strings.Cut(name, "_")
	n := parseStem(rest)
	if !isNumber(batch) || len(batch) > longestBatch || n.site == "" || !strings.Contains(rest, "_") || len(n.numbers) > 2 {
		return parseStem(name)
	}
	n.stem, n.crawled = name, true
	return n
}

// isVisit reports whether the name has the pattern of a visit's.
func (n visitName) isVisit() bool { return n.site != "" || n.numbers != nil }

func isNumber(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

// withoutZeros drops the leading zeros of a number, and leaves any other name as it is.
func withoutZeros(name string) string {
	if !isNumber(name) {
		return name
	}
	return name[min(len(name)-len(strings.TrimLeft(name, "0")), len(name)-1):]
}

// printable keeps labels apart that differ in bytes that are not UTF-8.
func printable(label string) string {
	if utf8.ValidString(label) {
		return label
	}
	return strings.Trim(strconv.Quote(label), `"`)
}

// looksLikeDomain reports whether a name ends as a site's does.
func looksLikeDomain(name string) bool {
	if !strings.Contains(name, ".") {
		return false
	}
	suffix, public := publicsuffix.PublicSuffix(strings.ToLower(name))
	known := public && suffix != "zip" || strings.Contains(suffix, ".") || suffix == "example" || suffix == "onion"
	return known && len(name) > len(suffix)
}
