package tracefile

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

// A visitName is the name of a visit's file, taken apart.
type visitName struct {
	stem    string   // without the ending
	numbers []string // of N, SITE-INSTANCE or SITE-PAGE-INSTANCE, without leading zeros
	site    string   // of SITE-INSTANCE, where SITE may also be a name such as news.example
}

func parseName(base string) visitName {
	n := visitName{stem: base}
	switch ext := path.Ext(base); strings.ToLower(ext) {
	case ".cell", ".log", ".trace", ".pcap", ".pcapng", ".cap", ".txt", ".csv", ".tsv", ".dat":
		n.stem = strings.TrimSuffix(base, ext)
	}
	parts := strings.Split(strings.ReplaceAll(n.stem, "_", "-"), "-")
	if !slices.ContainsFunc(parts, func(p string) bool { return !isNumber(p) }) {
		for _, p := range parts {
			n.numbers = append(n.numbers, withoutZeros(p))
		}
		if len(parts) > 1 {
			n.site = n.numbers[0]
		}
	} else if last := parts[len(parts)-1]; isNumber(last) {
		n.site = n.stem[:len(n.stem)-len(last)-1]
	}
	return n
}

// isVisit reports whether the name has the pattern of a visit's.
func (n visitName) isVisit() bool { return n.site != "" || n.numbers != nil }

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func withoutZeros(number string) string {
	return number[min(len(number)-len(strings.TrimLeft(number, "0")), len(number)-1):]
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
	suffix, public := publicsuffix.PublicSuffix(strings.ToLower(name))
	known := public && suffix != "zip" || strings.Contains(suffix, ".") || suffix == "example" || suffix == "onion"
	return known && len(name) > len(suffix)
}
