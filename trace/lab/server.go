package lab

import (
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

// A server is the one destination that the exit allows. It plays the site that is being visited.
type server struct {
	showing atomic.Pointer[showing]
}

type showing struct {
	site   http.Handler
	page   string
	served atomic.Bool
}

func startServer() (s *server, address string, err error) {
	listener, err := listenOnLoopback()
	if err != nil {
		return nil, "", err
	}
	s = new(server)
	s.show(http.NotFoundHandler(), "")
	go func() { _ = (&http.Server{Handler: s, ReadHeaderTimeout: time.Hour}).Serve(listener) }()
	return s, listener.Addr().String(), nil
}

// show switches to a site. The result turns true when the site answers a request for the page with success.
func (s *server) show(site http.Handler, page string) (served *atomic.Bool) {
	next := &showing{site: site, page: page}
	s.showing.Store(next)
	return &next.served
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	current := s.showing.Load()
	if r.URL.Path == current.page {
		w = successWatcher{w, &current.served}
	}
	current.site.ServeHTTP(w, r)
}

type successWatcher struct {
	http.ResponseWriter
	success *atomic.Bool
}

func (w successWatcher) WriteHeader(status int) {
	if status == http.StatusOK {
		w.success.Store(true)
	}
	w.ResponseWriter.WriteHeader(status)
}

// serve answers with a file, whose type follows from its name.
func serve(w http.ResponseWriter, r *http.Request, name string, content io.ReadSeeker) {
	http.ServeContent(w, r, name, time.Time{}, content)
}
