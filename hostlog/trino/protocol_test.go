package trino

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A mock is a server on loopback with a certificate of its own. It keeps what it was sent.
type mock struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string // "PATH AUTHORIZATION"
}

func newMock(t *testing.T, handler http.HandlerFunc) *mock {
	t.Helper()
	m := new(mock)
	m.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		m.seen = append(m.seen, r.URL.Path+" "+r.Header.Get("Authorization"))
		m.mu.Unlock()
		handler(w, r)
	}))
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	m.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	m.Config.ErrorLog = log.New(io.Discard, "", 0)
	m.StartTLS()
	t.Cleanup(m.Close)
	return m
}

func (m *mock) saw(request string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Contains(m.seen, request)
}

const oneColumn = `"columns": [{"name": "n", "type": "bigint", "typeSignature": {"rawType": "bigint", "arguments": []}}]`

// answer plays a coordinator whose result is one page with the given data.
func answer(w http.ResponseWriter, r *http.Request, data string) {
	if r.Method == http.MethodPost {
		fmt.Fprintf(w, `{"id": "q", "nextUri": "https://%s/v1/statement/q/1"}`, r.Host)
	} else {
		fmt.Fprintf(w, `{"id": "q", %s, "data": %s}`, oneColumn, data)
	}
}

// ask runs a query whose one row must be 7, and returns the waits that it took.
func (m *mock) ask(t *testing.T, options Options) (waits []time.Duration, err error) {
	t.Helper()
	options.Token, options.Authorities = "secret", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: m.Certificate().Raw})
	table, err := Open("trino://me@"+m.Listener.Addr().String()+"/c/s/t", options)
	if err != nil {
		t.Fatal(err)
	}
	table.client.after = func(d time.Duration) <-chan time.Time { waits = append(waits, d); return time.After(0) }
	var n int
	for err = range table.client.rows(t.Context(), "", new(query).add(`SELECT "?" + ? || ?`, 7, "it's"), &n) {
		if err != nil {
			return waits, err
		}
	}
	if n != 7 {
		t.Errorf("got %d", n)
	}
	return waits, nil
}

func TestSpooledSegments(t *testing.T) {
	defer func(roots func() (*x509.CertPool, error)) { systemRoots = roots }(systemRoots)
	segment := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/forbidden" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, "[[7]]")
	}
	store, uri := newMock(t, segment), ""
	coordinator := newMock(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/v1/statement") {
			segment(w, r)
			return
		}
		answer(w, r, fmt.Sprintf(`{"encoding": "json", "segments": [{"type": "spooled", "uri": "%s?signature=secret", "ackUri": "%[1]s/ack",
			"headers": {}, "metadata": {"rowOffset": 0, "rowsCount": 1, "segmentSize": 5}}]}`, uri))
	})
	blamesStore := func(err error, why string) {
		t.Helper()
		text := fmt.Sprint(err)
		if !strings.Contains(text, store.Listener.Addr().String()) || !strings.Contains(text, why) || strings.Contains(text, "secret") {
			t.Errorf("got %v, want %q of the store", err, why)
		}
	}

	uri = store.URL + "/segment"
	_, err := coordinator.ask(t, Options{})
	blamesStore(err, "not trusted")

	systemRoots = func() (*x509.CertPool, error) {
		pool := x509.NewCertPool()
		pool.AddCert(store.Certificate())
		return pool, nil
	}
	for _, server := range []*mock{store, coordinator} {
		uri = server.URL + "/segment"
		if _, err := coordinator.ask(t, Options{}); err != nil || !server.saw("/segment ") || !coordinator.saw("/v1/statement Bearer secret") {
			t.Errorf("got %v after %q", err, server.seen)
		}
	}
	uri = store.URL + "/forbidden"
	_, err = coordinator.ask(t, Options{})
	blamesStore(err, "status 403")
}

func TestPagesCarryTheSecretAndAnUnfinishedQueryIsCanceled(t *testing.T) {
	var canceled atomic.Bool
	coordinator := newMock(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer secret":
			t.Errorf("%s %s came without the token", r.Method, r.URL.Path)
		case r.Method == http.MethodDelete && strings.HasPrefix(r.URL.Path, "/v1/statement/q/"):
			canceled.Store(true)
		default:
			answer(w, r, fmt.Sprintf(`[[7], [null]], "nextUri": "https://%s/v1/statement/q/2"`, r.Host))
		}
	})
	if _, err := coordinator.ask(t, Options{}); !errors.Is(err, errUnexpectedRow) || !canceled.Load() {
		t.Errorf("got %v, and canceled is %v", err, canceled.Load())
	}
}

func TestRetryAfterIsHonored(t *testing.T) {
	for header, want := range map[string]string{"15": "[15s 15s] <nil>", "3600": "asks to wait 1h"} {
		refusals := 2
		coordinator := newMock(t, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost && len(body) == 0 {
				t.Error("the query was not sent again")
			}
			if refusals--; refusals >= 0 {
				w.Header().Set("Retry-After", header)
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			answer(w, r, "[[7]]")
		})
		if waits, err := coordinator.ask(t, Options{}); !strings.Contains(fmt.Sprint(waits, err), want) {
			t.Errorf("got %v and %v, want %s", waits, err, want)
		}
	}
}

// Servers before 418 lack EXECUTE IMMEDIATE, and none knows Go's name for the local zone.
func TestQueriesArePlainSQLInANamedZone(t *testing.T) {
	t.Setenv("TZ", "Europe/Paris")
	for want, zone := range map[string]*time.Location{"Europe/Paris": time.Local, "+01:00": time.FixedZone("", 3600), "UTC": nil} {
		coordinator := newMock(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			got := r.Header.Get("X-Trino-Time-Zone")
			if r.Method == http.MethodPost && (got != want || string(body) != `SELECT "?" + 7 || 'it''s'`) {
				t.Errorf("got %s in %s, want %s", body, got, want)
			}
			answer(w, r, "[[7]]")
		})
		if _, err := coordinator.ask(t, Options{Zone: zone}); err != nil {
			t.Error(err)
		}
	}
}
