package trino

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	driver "github.com/trinodb/trino-go-client/trino"
)

// A client runs queries on one cluster.
type client struct {
	address   address
	options   *Options
	transport *http.Transport
}

func newClient(a address, options *Options) (*client, error) {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSHandshakeTimeout: 30 * time.Second,
		TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12},
		// On one machine, compressing costs more than it saves.
		DisableCompression: a.isLoopback(),
	}
	if options.Authorities != nil {
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(options.Authorities) {
			return nil, errors.New("TELLTALE_TRINO_CA names a file with no PEM certificate")
		}
	}
	return &client{a, options, transport}, nil
}

// rows runs a query and yields nil after scanning each row into values, or at last an error.
// A query that is left unfinished is canceled on the cluster.
func (c *client) rows(ctx context.Context, step string, q *query, values ...any) iter.Seq[error] {
	return func(yield func(error) bool) {
		guard := &guard{client: c}
		defer c.transport.CloseIdleConnections()
		err := c.run(ctx, guard, step, q, func(rows *sql.Rows) error {
			if err := rows.Scan(values...); err != nil {
				return errUnexpectedRow // in place of an error that quotes the value
			}
			if !yield(nil) {
				return errStopped
			}
			return nil
		})
		if err != nil {
			guard.cancel(ctx)
			if !errors.Is(err, errStopped) {
				yield(c.explain(ctx, err))
			}
		}
	}
}

var (
	errStopped       = errors.New("stopped")
	errUnexpectedRow = errors.New("the cluster sent a row of an unexpected type")
)

func (c *client) run(ctx context.Context, guard *guard, step string, q *query, each func(*sql.Rows) error) error {
	connector, err := driver.NewConnector(&driver.Config{
		ServerURI: c.address.server.String(), Source: "telltale", TimeZone: c.options.Zone.String(),
		HTTPClient: &http.Client{Transport: guard}, RequestRetryTimeout: new(10 * time.Second),
		DisableExplicitPrepare: true, // which would put the whole query in a header
	})
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	ctx, stop := context.WithCancel(ctx)
	updates := &updates{report: c.options.Progress(step)}
	rows, err := db.QueryContext(ctx, q.text.String(), append(q.values,
		sql.Named("X-Trino-Progress-Callback", updates), sql.Named("X-Trino-Progress-Callback-Period", time.Second/4))...)
	if err != nil {
		stop()
		return err
	}
	defer rows.Close()
	defer stop() // first, or closing would wait for the next page
	updates.receiving.Store(true)
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// updates passes on the cluster's progress until rows arrive.
type updates struct {
	report    func(done, total int)
	receiving atomic.Bool
}

func (u *updates) Update(info driver.QueryProgressInfo) {
	if !u.receiving.Load() {
		u.report(info.QueryStats.CompletedSplits, info.QueryStats.TotalSplits)
	}
}

// A guard carries the HTTP requests of one query. It alone knows the secret, so that no message of the driver can hold
// it, and no address that the server hands out can draw it to another host or off TLS.
type guard struct {
	*client
	page atomic.Pointer[url.URL] // the latest of the query's results
}

var errDowngrade = errors.New("the cluster sent an address without TLS; behind a proxy it needs http-server.process-forwarded=true")

func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if g.address.secure && request.URL.Scheme != "https" {
		return nil, errDowngrade
	}
	if request.Method == http.MethodGet && strings.Contains(request.URL.Path, "/v1/statement/") {
		g.page.Store(request.URL)
	}
	if g.address.secure && strings.EqualFold(request.URL.Hostname(), g.address.server.Hostname()) {
		request = request.Clone(request.Context())
		if g.options.Token != "" {
			request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(g.options.Token))
		} else if g.options.Password != "" {
			request.SetBasicAuth(g.address.server.User.Username(), g.options.Password)
		}
	}
	return g.transport.RoundTrip(request)
}

// cancel ends the query on the cluster. The driver does that only if it is interrupted while it waits for a page.
func (g *guard) cancel(ctx context.Context) {
	page := g.page.Load()
	if page == nil {
		return
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer stop()
	request := &http.Request{Method: http.MethodDelete, URL: page, Header: http.Header{}}
	// If this fails, the cluster drops the query once nobody has asked for its results for a while.
	if response, err := g.RoundTrip(request.WithContext(ctx)); err == nil {
		response.Body.Close()
	}
}

// explain words an error for the user. It leaves out the server's own text, which can quote the table or the request.
func (c *client) explain(ctx context.Context, err error) error {
	where, table := c.address.server.Host, strings.Join(c.address.names, ".")
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, ok := errors.AsType[*driver.ErrTrino](err); ok {
		switch name := failure.ErrorName; {
		case name == "TABLE_NOT_FOUND" || name == "SCHEMA_NOT_FOUND" || name == "CATALOG_NOT_FOUND":
			return fmt.Errorf("%s has no table %s (%s); check the address", where, table, name)
		case name == "PERMISSION_DENIED":
			return fmt.Errorf("%s does not let this user read %s; ask for SELECT on it", where, table)
		case failure.ErrorType == "INSUFFICIENT_RESOURCES":
			return fmt.Errorf("the query is too large for %s (%s); read less with --users, --from or --until", where, name)
		default:
			return fmt.Errorf("the query failed on %s (%s), so there is no result; the cluster's query log has the cause", where, name)
		}
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the certificate of %s is not trusted; name your authority's in TELLTALE_TRINO_CA", where)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return fmt.Errorf("%s does not speak TLS; for a local cluster, use trino+http://", where)
	}
	if network, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot reach %s, so there is no result: %w", where, network.Err)
	}
	if failure, ok := errors.AsType[*driver.ErrQueryFailed](err); ok {
		if failure.StatusCode == http.StatusUnauthorized || failure.StatusCode == http.StatusForbidden {
			return fmt.Errorf("%s refused the login; use trino:// and set TELLTALE_TRINO_PASSWORD or TELLTALE_TRINO_TOKEN", where)
		}
		return fmt.Errorf("%s answered with HTTP status %d, so there is no result; check that it is a Trino coordinator",
			where, failure.StatusCode)
	}
	return fmt.Errorf("the query failed on %s, so there is no result: %w", where, err)
}
