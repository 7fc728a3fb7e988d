package lab

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func writeFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFolderServesOnlyItsOwnFiles(t *testing.T) {
	dir := writeFolder(t, map[string]string{
		"secret.html": "secret", "site/.env": "secret", "site/.git/x.html": "secret", "site/._index.html": "secret",
		"site/index.html": "home", "site/a b/Ü#.HTM": "odd", "site/pictures/p.png": "picture",
	})
	site := Site{Name: "mine", Dir: filepath.Join(dir, "site")}
	for link, target := range map[string]string{"out.html": "../secret.html", "up": dir, "same.html": "index.html"} {
		if err := os.Symlink(target, filepath.Join(site.Dir, link)); err != nil {
			t.Skip(err)
		}
	}
	const missing = "404 page not found\n"
	for path, want := range map[string]string{
		"/": "home", "/index.html?x=1": "home", "/same.html": "home", "/a%20b/%C3%9C%23.HTM": "odd",
		"/../secret.html": missing, "/%2e%2e/secret.html": missing, "/..%5csecret.html": missing, "/out.html": missing,
		"/up/secret.html": missing, "/.env": missing, "/.git/x.html": missing, "/pictures/": missing, "/pictures": missing,
	} {
		response := httptest.NewRecorder()
		site.handler(1, 0).ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		if got := response.Body.String(); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	pages, err := site.pages()
	if want := []string{"a b/Ü#.HTM", "index.html", "same.html"}; !slices.Equal(pages, want) {
		t.Errorf("got pages %q, %v; want %q", pages, err, want)
	}
}

func TestFolderCompressesText(t *testing.T) {
	text := strings.Repeat("<p>text", 10_000)
	server := httptest.NewServer(folder(writeFolder(t, map[string]string{"index.html": text})).handler())
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != text || !response.Uncompressed {
		t.Errorf("got %d bytes, compressed on the way: %t", len(body), response.Uncompressed)
	}
}

func TestByPage(t *testing.T) {
	dir := writeFolder(t, map[string]string{"a/index.html": "", "index.html": "", "style.css": ""})
	sites, err := Site{Name: "mine", Dir: dir}.ByPage()
	if want := []Site{{"mine/a/index.html", dir, "a/index.html"}, {"mine/index.html", dir, "index.html"}}; !slices.Equal(sites, want) {
		t.Errorf("got %v, %v; want %v", sites, err, want)
	}
}

func TestOutsideWarnings(t *testing.T) {
	leaning := writeFolder(t, map[string]string{"index.html": `<img src="//b.example/x"><script src="https://a.example/y"></script>`})
	whole := writeFolder(t, map[string]string{"index.html": `<img src="/x"><a href="https://a.example/">elsewhere</a>`})
	sites := []Site{{Name: "leaning", Dir: leaning}, {Name: "whole", Dir: whole}}
	warnings := outsideWarnings(schedule(sites, [][]string{{"index.html"}, {"index.html"}}, 2, 1))
	if len(warnings) != 1 || !strings.Contains(warnings[0], leaning+" need files from a.example, b.example") {
		t.Errorf("got %q, want one warning that names both hosts", warnings)
	}
}

func TestGeneratedSitesDrift(t *testing.T) {
	first := generate("site01", 1, 0)
	if !reflect.DeepEqual(first, generate("site01", 1, 0)) {
		t.Error("the same name, seed and round give another site")
	}
	if reflect.DeepEqual(first, generate("site02", 1, 0)) || reflect.DeepEqual(first, generate("site01", 2, 0)) {
		t.Error("another name or seed gives the same site")
	}
	changed := func(round int) (files int) {
		for name, content := range generate("site01", 1, round) {
			if content != first[name] {
				files++
			}
		}
		return files
	}
	if soon, late := changed(1), changed(50); soon == 0 || soon >= late || late == len(first) {
		t.Errorf("of %d files, %d changed in one round and %d in 50", len(first), soon, late)
	}
}
