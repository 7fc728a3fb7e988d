// Package pageload loads a web page and what it needs through a SOCKS proxy, with a crawler or with Chromium.
package pageload

import (
	"context"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	connections  = 6 // to one host, as in browsers
	maxResources = 2000
)

// A Loader loads a page and what it needs, through a SOCKS proxy. It calls connect,
// which builds the circuit, only when it is ready, so that its own start-up is no part of the trace.
type Loader func(ctx context.Context, page *url.URL, connect func() error) error

// A Crawler is the built-in stand-in for a browser. It asks the SOCKS proxy for the page's host and no other.
type Crawler struct{ SOCKS string }

// Load is a [Loader].
func (c Crawler) Load(ctx context.Context, page *url.URL, connect func() error) error {
	if err := connect(); err != nil {
		return err
	}
	transport := &http.Transport{
		Proxy:               http.ProxyURL(&url.URL{Scheme: "socks5", Host: c.SOCKS}),
		MaxConnsPerHost:     connections,
		MaxIdleConnsPerHost: connections,
	}
	defer transport.CloseIdleConnections()
	return Fetch(ctx, transport, page)
}

// Fetch loads a page in waves: the page, then what it names, then what those files name, and so on.
// A file that is missing is no failure, since that is part of how the site looks.
func Fetch(ctx context.Context, transport http.RoundTripper, page *url.URL) error {
	seen := map[string]bool{page.String(): true}
	for wave := []*url.URL{page}; len(wave) > 0; {
		found := make([][]*url.URL, len(wave))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(connections)
		for i, address := range wave {
			group.Go(func() (err error) {
				found[i], err = get(ctx, transport, address)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		wave = nil
		for _, link := range slices.Concat(found...) {
			if link.Scheme == page.Scheme && link.Host == page.Host && !seen[link.String()] && len(seen) < maxResources {
				seen[link.String()] = true
				wave = append(wave, link)
			}
		}
	}
	return nil
}

// get loads one file to its end, and returns the files that it names.
func get(ctx context.Context, transport http.RoundTripper, address *url.URL) (links []*url.URL, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); kind {
	case "text/html":
		links = Links(response.Body, address)
	case "text/css":
		css, _ := io.ReadAll(io.LimitReader(response.Body, maxScanned)) // an error comes up again below
		links = cssLinks(string(css), address)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return links, err
}
