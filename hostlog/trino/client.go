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

	"github.com/telltale-privacy/telltale/internal/hint"
)

// A client runs queries on one cluster.
type client struct {
	address address
	options *Options
	// The second is for any other server, such as the object store that holds spooled results.
	toCoordinator, toStores *http.Transport
	after                   func(time.Duration) <-chan time.Time
}

// systemRoots is replaced in tests.
var systemRoots = x509.SystemCertPool

func newClient(a address, options *Options) (*client, error) {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSHandshakeTimeout: 30 * time.Second,
		TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12},
		// On one machine, compressing costs more than it saves.
		DisableCompression: a.isLoopback(),
	}
	c := &client{a, options, transport, transport.Clone(), time.After}
	if options.Authorities == nil {
		return c, nil
	}
	own := x509.NewCertPool()
	if !own.AppendCertsFromPEM(options.Authorities) {
		return nil, errors.New("the file of authorities to trust holds no PEM certificate")
	}
	all, err := systemRoots()
	if err != nil {
		all = x509.NewCertPool()
	}
	all.AppendCertsFromPEM(options.Authorities)
	c.toCoordinator.TLSClientConfig.RootCAs, c.toStores.TLSClientConfig.RootCAs = own, all
	return c, nil
}

// zoneName returns the name of a zone for the driver, which finds that of the local one itself.
func zoneName(zone *time.Location) string {
	name := zone.String()
	if zone == time.Local {
		return ""
	} else if _, err := time.LoadLocation(name); err != nil || name == "" {
		return time.Now().In(zone).Format("-07:00")
	}
	return name
}

// rows runs a query and yields nil after scanning each row into values, or at last an error.
// A query that is left unfinished is canceled on the cluster.
func (c *client) rows(ctx context.Context, step string, q *query, values ...any) iter.Seq[error] {
	return func(yield func(error) bool) {
		guard := &guard{client: c}
		defer c.toCoordinator.CloseIdleConnections()
		defer c.toStores.CloseIdleConnections()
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
				yield(guard.explain(ctx, err))
			}
		}
	}
}

var (
	errStopped       = errors.New("stopped")
	errUnexpectedRow = errors.New("the cluster sent a row of an unexpected type")
)

func (c *client) run(ctx context.Context, guard *guard, step string, q *query, each func(*sql.Rows) error) error {
	if q.err != nil {
		return q.err
	}
	connector, err := driver.NewConnector(&driver.Config{
		ServerURI: c.address.server.String(), Source: "telltale", TimeZone: zoneName(c.options.Zone),
		HTTPClient: &http.Client{Transport: guard}, RequestRetryTimeout: new(10 * time.Second),
	})
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	ctx, stop := context.WithCancel(ctx)
	updates := &updates{report: c.options.Progress(step)}
	rows, err := db.QueryContext(ctx, q.text.String(),
		sql.Named("X-Trino-Progress-Callback", updates), sql.Named("X-Trino-Progress-Callback-Period", time.Second/4))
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

// explain words an error for the user. It leaves out the server's own text, which can quote the table or the request,
// and the address of a segment, which holds a signature.
func (g *guard) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	} else if failure, ok := errors.AsType[*driver.ErrTrino](err); ok {
		return g.explainFailure(failure)
	} else if worded, ok := errors.AsType[refusal](err); ok {
		return worded
	}
	where, store := g.address.server.Host, g.store.Load()
	segment := store != nil && strings.Contains(err.Error(), "segment")
	if segment {
		where = *store + ", which holds the cluster's spooled results,"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return hint.Wrap(fmt.Errorf("the certificate of %s is not trusted", where), hint.ClusterAuthority{})
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return fmt.Errorf("%s does not speak TLS; for a local cluster, use trino+http://", where)
	}
	if network, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot reach %s, so there is no result: %w", strings.TrimSuffix(where, ","), network.Err)
	}
	failure, ok := errors.AsType[*driver.ErrQueryFailed](err)
	switch {
	case !ok:
		return fmt.Errorf("the query failed on %s, so there is no result: %w", g.address.server.Host, err)
	case segment || failure.StatusCode == http.StatusTooManyRequests:
		return fmt.Errorf("%s answered with HTTP status %d, so there is no result; try again later", where, failure.StatusCode)
	case failure.StatusCode == http.StatusUnauthorized || failure.StatusCode == http.StatusForbidden:
		return hint.Wrap(fmt.Errorf("%s refused the login", where), hint.ClusterLogin{})
	}
	return fmt.Errorf("%s answered with HTTP status %d, so there is no result; check that it is a Trino coordinator",
		where, failure.StatusCode)
}

func (c *client) explainFailure(failure *driver.ErrTrino) error {
	where, table := c.address.server.Host, strings.Join(c.address.names, ".")
	switch name := failure.ErrorName; {
	case name == "TABLE_NOT_FOUND" || name == "SCHEMA_NOT_FOUND" || name == "CATALOG_NOT_FOUND":
		return fmt.Errorf("%s has no table %s (%s); check the address", where, table, name)
	case name == "PERMISSION_DENIED":
		return fmt.Errorf("%s does not let this user read %s; ask for SELECT on it", where, table)
	case name == "SYNTAX_ERROR" || name == "FUNCTION_NOT_FOUND":
		return fmt.Errorf("%s does not understand the query (%s); its version of Trino may be too old", where, name)
	case failure.ErrorType == "INSUFFICIENT_RESOURCES":
		return hint.Wrap(fmt.Errorf("the query is too large for %s (%s)", where, name), hint.ClusterReadLess{})
	default:
		return fmt.Errorf("the query failed on %s (%s), so there is no result; the cluster's query log has the cause", where, name)
	}
}
