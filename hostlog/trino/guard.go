package trino

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/telltale-privacy/telltale/internal/prose"
)

// A guard carries the HTTP requests of one query. It alone knows the secret, so that no message of the driver can hold
// it, and no address that the server hands out can draw it to another server or off TLS.
type guard struct {
	*client
	page  atomic.Pointer[url.URL] // the latest of the query's results
	store atomic.Pointer[string]  // the latest server that failed to give a spooled segment
}

// userHeader is on every request of the protocol itself, and on none for a spooled segment.
// The driver leaves it empty when it asks for a page.
const userHeader = "X-Trino-User"

// A refusal is an error of the guard's, which is worded for the user.
type refusal struct{ error }

const behindProxy = "; behind a proxy it needs http-server.process-forwarded=true"

var (
	errDowngrade   = refusal{errors.New("the cluster sent an address without TLS" + behindProxy)}
	errOtherServer = refusal{errors.New("the cluster sent an address on another host or port, which gets no password or token" + behindProxy)}
	errUnnamedZone = refusal{errors.New("the local time zone has no name that the cluster would know; give one such as Europe/Paris")}
)

func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if g.address.secure && request.URL.Scheme != "https" {
		return nil, errDowngrade
	}
	protocol, coordinator := request.Header[userHeader] != nil, sameServer(request.URL, &g.address.server)
	if zone := request.Header.Get("X-Trino-Time-Zone"); strings.Contains(zone, ":") && changesOffset(g.options.Zone) {
		return nil, errUnnamedZone
	}
	if protocol && request.Method == http.MethodGet && strings.Contains(request.URL.Path, "/v1/statement/") {
		g.page.Store(request.URL)
	}
	transport := g.toStores
	if coordinator {
		transport = g.toCoordinator
	}
	secret := g.address.secure && g.options.Token+g.options.Password != ""
	if request = request.Clone(request.Context()); secret && protocol && coordinator {
		if request.SetBasicAuth(g.address.server.User.Username(), g.options.Password); g.options.Token != "" {
			request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(g.options.Token))
		}
	}
	response, err := g.patiently(transport, request)
	switch {
	case !protocol && (err != nil || response.StatusCode >= http.StatusBadRequest):
		g.store.Store(&request.URL.Host)
	case err == nil && secret && !coordinator && response.StatusCode == http.StatusUnauthorized:
		return nil, errors.Join(errOtherServer, response.Body.Close())
	}
	return response, err
}

func sameServer(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// changesOffset reports whether a zone has daylight saving time this year.
func changesOffset(zone *time.Location) bool {
	if zone == nil {
		return false
	}
	_, next := time.Now().In(zone).ZoneBounds()
	return !next.IsZero() && time.Until(next) < 366*24*time.Hour
}

// maxWait is how long a server may put one request off. Trino drops a query that is not asked about for five minutes.
const maxWait = 4 * time.Minute

// patiently sends a request again for as long as the server says when. The driver would cut that wait short, unless
// it also kept trying a server that is down for as long.
func (g *guard) patiently(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	for waited := time.Duration(0); ; {
		response, err := transport.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		wait, asked := retryAfter(response)
		if !asked {
			return response, nil
		}
		response.Body.Close()
		if waited += wait; waited > maxWait {
			return nil, refusal{fmt.Errorf("%s is busy, and asks to wait %s or more; try again later",
				request.URL.Host, prose.Duration(waited.Round(time.Second)))}
		}
		select {
		case <-request.Context().Done():
			return nil, request.Context().Err()
		case <-g.after(wait):
		}
		if request = request.Clone(request.Context()); request.GetBody != nil {
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

func retryAfter(response *http.Response) (wait time.Duration, asked bool) {
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusServiceUnavailable {
		return 0, false
	}
	value := strings.TrimSpace(response.Header.Get("Retry-After"))
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(max(seconds, 1)) * time.Second, true
	}
	at, err := http.ParseTime(value)
	return max(time.Until(at), time.Second), err == nil
}

// cancel ends the query on the cluster. The driver does that only if it is interrupted while it waits for a page.
func (g *guard) cancel(ctx context.Context) {
	page := g.page.Load()
	if page == nil {
		return
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer stop()
	request := &http.Request{Method: http.MethodDelete, URL: page, Header: http.Header{userHeader: {g.address.server.User.Username()}}}
	// If this fails, the cluster drops the query once nobody has asked for its results for a while.
	if response, err := g.RoundTrip(request.WithContext(ctx)); err == nil {
		response.Body.Close()
	}
}
