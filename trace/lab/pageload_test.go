package lab

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/telltale-privacy/telltale/trace/lab/internal/pageload"
)

// A handlerTransport answers every request from a handler, and notes what was asked for.
type handlerTransport struct {
	http.Handler
	mu    sync.Mutex
	asked []string
}

func (h *handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.asked = append(h.asked, strings.TrimPrefix(r.URL.String(), "http://site/"))
	response := httptest.NewRecorder()
	h.ServeHTTP(response, r)
	return response.Result(), nil
}

func TestFetchLoadsWhatAPageNeeds(t *testing.T) {
	site := &handlerTransport{Handler: folder(writeFolder(t, map[string]string{
		"blog/post.html": `<LINK REL="Shortcut Icon" href=/icon.png><link rel=canonical href=no.html>
			<link rel=stylesheet href="../a.css?v=1&amp;w=2">
			<style>p { background: URL( 'inline.png' ) }</style><!-- <img src=no.png> --><a href=no.html>link</a>
			<img src="twice.png#a"><img src=" twice.png "><img srcset="small.png 1x, large.png 2x"><img src="data:,x"><img src="">
			<noscript><img src=no.png></noscript><iframe src=post.html></iframe><p style="background: url(attribute.png)">
			<img src="http://outside.example/no.png"><img src="//127.0.0.1:1/no.png"><img src="https://site/no.png"><img src="file:///no.png">
			<base href="/other/"><script src=based.js></script>`,
		"a.css":     `@import "css/b.css"; /* url(no.png) */`,
		"css/b.css": `@import url("../a.css?v=1&w=2"); @font-face { src: url(font.woff2) } p { background: url(data:image/png;base64,AA) }`,
	})).handler()}
	if err := pageload.Fetch(t.Context(), site, &url.URL{Scheme: "http", Host: "site", Path: "/blog/post.html"}); err != nil {
		t.Fatal(err)
	}
	slices.Sort(site.asked)
	want := []string{
		"a.css?v=1&w=2", "blog/attribute.png", "blog/inline.png", "blog/post.html", "blog/small.png", "blog/twice.png",
		"css/b.css", "css/font.woff2", "icon.png", "other/based.js",
	}
	if !slices.Equal(site.asked, want) {
		t.Errorf("asked for %q, want %q", site.asked, want)
	}
}

func TestLinksInUTF16(t *testing.T) {
	page, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<img src="é.png">`)
	if links := pageload.Links(strings.NewReader(page), &url.URL{Scheme: "http"}); len(links) != 1 || links[0].Path != "/é.png" {
		t.Errorf("got %v, want the picture", links)
	}
}

func TestGeneratedPagesNeedEveryFile(t *testing.T) {
	files := generate("site01", 1, 0)
	site := &handlerTransport{Handler: files}
	for _, page := range generatedPages {
		if err := pageload.Fetch(t.Context(), site, &url.URL{Scheme: "http", Host: "site", Path: "/" + page}); err != nil {
			t.Fatal(err)
		}
	}
	slices.Sort(site.asked)
	if asked := slices.Compact(site.asked); len(asked) != len(files) {
		t.Errorf("asked for %d files of %d", len(asked), len(files))
	}
}

// hangingUp listens on loopback, and counts the connections that it refuses to talk to.
func hangingUp(t *testing.T) (address string, calls *atomic.Int32) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	calls = new(atomic.Int32)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			calls.Add(1)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String(), calls
}

// Without a network namespace, the proxy is all that keeps a page's links in.
func TestBrowserUsesTheProxyOnly(t *testing.T) {
	program := lookPath(browserNames...)
	if program == "" {
		t.Skip("chromium is not on PATH")
	}
	t.Parallel()
	proxy, proxied := hangingUp(t)
	outside, direct := hangingUp(t)
	dir := writeFolder(t, map[string]string{"index.html": `<script>alert("wait")</script><img src="http://` + outside + `/picture.png">`})
	page := &url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(dir, "index.html"))}
	b, err := pageload.StartBrowser(t.Context(), program, t.TempDir(), proxy)
	if err != nil {
		t.Fatal(err)
	}
	defer b.Stop()
	if err := b.Load(t.Context(), page, func() error { return nil }); err != nil {
		t.Fatal(err)
	}
	if proxied.Load() == 0 || direct.Load() > 0 {
		t.Errorf("%d connections went to the proxy, and %d around it", proxied.Load(), direct.Load())
	}
}
