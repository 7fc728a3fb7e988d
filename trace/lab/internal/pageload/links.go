package pageload

import (
	"cmp"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxScanned is how much of a page or style sheet is searched for links. The rest is still loaded.
const maxScanned = 16 << 20

var (
	cssComment = regexp.MustCompile(`(?s)/\*.*?\*/`)
	cssLink    = regexp.MustCompile(`(?i)(?:url\(|@import)\s*(?:"([^"]*)"|'([^']*)')|url\(([^)]*)\)`)
)

// Links returns what a browser would load for a page without running its scripts, in the page's order.
func Links(page io.Reader, base *url.URL) (links []*url.URL) {
	document, err := html.Parse(transform.NewReader(io.LimitReader(page, maxScanned), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil
	}
	for element := range document.Descendants() {
		if element.Type != html.ElementNode {
			continue
		}
		if href := resolve(base, attribute(element, "href")); element.Data == "base" && len(href) > 0 {
			base = href[0]
		}
		links = append(links, resolve(base, resource(element))...)
		links = append(links, cssLinks(attribute(element, "style"), base)...)
		if element.Data == "style" && element.FirstChild != nil {
			links = append(links, cssLinks(element.FirstChild.Data, base)...)
		}
	}
	return links
}

// resource returns the address of the file that an element loads, if any.
func resource(element *html.Node) string {
	switch element.Data {
	case "img":
		first, _, _ := strings.Cut(strings.TrimSpace(attribute(element, "srcset")), " ")
		return cmp.Or(attribute(element, "src"), strings.TrimSuffix(first, ","))
	case "script", "iframe", "frame", "embed":
		return attribute(element, "src")
	case "object":
		return attribute(element, "data")
	case "video":
		return attribute(element, "poster")
	case "link":
		for relation := range strings.FieldsSeq(strings.ToLower(attribute(element, "rel"))) {
			if slices.Contains([]string{"stylesheet", "icon", "preload", "modulepreload"}, relation) {
				return attribute(element, "href")
			}
		}
	}
	return ""
}

func attribute(element *html.Node, name string) string {
	for _, a := range element.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// cssLinks returns every file that a style sheet names, whether or not a rule that needs it applies.
func cssLinks(css string, base *url.URL) (links []*url.URL) {
	for _, match := range cssLink.FindAllStringSubmatch(cssComment.ReplaceAllString(css, ""), -1) {
		links = append(links, resolve(base, cmp.Or(match[1:]...))...)
	}
	return links
}

// resolve returns the web address that a reference stands for, or nothing if it stands for no other file.
func resolve(base *url.URL, reference string) []*url.URL {
	reference, _, _ = strings.Cut(strings.TrimSpace(reference), "#")
	link, err := base.Parse(reference)
	if reference == "" || err != nil || link.Scheme != "http" && link.Scheme != "https" {
		return nil
	}
	link.RawQuery = strings.ReplaceAll(link.RawQuery, " ", "%20") // Parse leaves the query as it is
	return []*url.URL{link}
}
