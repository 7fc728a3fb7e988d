package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzhttp"

	"github.com/telltale-privacy/telltale/trace/lab/internal/pageload"
)

// A folder is the path of a user's static site. Only its regular files are served: no hidden ones,
// no listings, and nothing that a link leads to outside it.
type folder string

// open opens the file at a clean, slash-separated path.
func (f folder) open(name string) (*os.File, error) {
	if strings.Contains("/"+name, "/.") || strings.Contains(name, `\`) {
		return nil, fs.ErrNotExist
	}
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() { // opening a pipe would block
		return nil, fs.ErrNotExist
	}
	return root.Open(name)
}

// pages returns the HTML files that can be served, in lexical order.
func (f folder) pages() (pages []string, err error) {
	if info, err := os.Stat(string(f)); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; name the folder that holds the site's HTML files", f)
	}
	err = fs.WalkDir(os.DirFS(string(f)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "__MACOSX"):
			return fs.SkipDir
		case !slices.Contains([]string{".html", ".htm"}, strings.ToLower(path.Ext(name))):
			return nil
		}
		file, err := f.open(name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		pages = append(pages, name)
		return file.Close()
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the site in %s: %w", f, err)
	}
	if len(pages) == 0 {
		return nil, fmt.Errorf("%s holds no .html file; name the folder that your site is built into", f)
	}
	return pages, nil
}

// handler compresses text, as nearly every real server does, since sizes are what the attacker sees.
func (f folder) handler() http.Handler {
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(path.Clean("/"+r.URL.Path), "/")
		if strings.HasSuffix(r.URL.Path, "/") {
			name = path.Join(name, "index.html")
		}
		file, err := f.open(name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		defer file.Close()
		serve(w, r, name, file)
	}))
}

// outsideWarnings says which sites' pages lean on other hosts, since their traces will be shorter than real ones.
func outsideWarnings(visits []visit) (warnings []string) {
	type sitePage struct{ dir, page string }
	read, warned := map[sitePage]bool{}, map[string]bool{}
	for _, v := range visits {
		key := sitePage{v.Site.Dir, v.Page}
		if key.dir == "" || read[key] || warned[key.dir] {
			continue
		}
		read[key] = true
		if hosts := folder(key.dir).outsideHosts(key.page); len(hosts) > 0 {
			warned[key.dir] = true
			warnings = append(warnings, fmt.Sprintf("pages in %s need files from %s, which the lab does not load; "+
				"copy them into the folder and link to them by path", key.dir, strings.Join(hosts[:min(len(hosts), 3)], ", ")))
		}
	}
	return warnings
}

func (f folder) outsideHosts(page string) (hosts []string) {
	file, err := f.open(page)
	if err != nil {
		return nil // the visit will fail, and say so
	}
	defer file.Close()
	for _, link := range pageload.Links(file, &url.URL{Scheme: "http", Path: "/" + page}) {
		if link.Host != "" {
			hosts = append(hosts, link.Host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
