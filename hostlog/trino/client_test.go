package trino

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog"
)

func TestParseAddress(t *testing.T) {
	a, err := parseAddress(`trino://me%40example.org@db.example:8443/hive/a%2Fb/t%22x`)
	if err != nil || a.server.String() != "https://me%40example.org@db.example:8443" || a.table() != `"hive"."a/b"."t""x"` {
		t.Errorf("got %v, %s, %v", a.server.String(), a.table(), err)
	}
	for _, location := range []string{
		"trino://me:secret@db.example/c/s/t", "trino://me:secret%@db.example/c/s/t", "trino://me:secret/x@db.example/c/s/t",
		"trino://me@db.example/c/s/t?accessToken=secret", "trino://db.example/c/s/t", "trino://me@db.example/c/s",
		"trino://me@db.example/c//t", "trino+ftp://me@db.example/c/s/t",
	} {
		if _, err := Open(location, Options{}); !IsAddress(location) || err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", location, err)
		}
	}
}

// A doorman is a server that refuses every login, and repeats what it was shown.
type doorman struct {
	*httptest.Server
	shown atomic.Value // the latest Authorization header
}

func newDoorman(t *testing.T, start func(*httptest.Server), next string) *doorman {
	t.Helper()
	d := new(doorman)
	d.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.shown.Store(r.Header.Get("Authorization"))
		if next != "" {
			fmt.Fprintf(w, `{"id": "q", "nextUri": "%s/v1/statement/q/1"}`, next)
			return
		}
		http.Error(w, "no entry for "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	}))
	d.Config.ErrorLog = log.New(io.Discard, "", 0)
	start(d.Server)
	t.Cleanup(d.Close)
	return d
}

func (d *doorman) knock(t *testing.T, scheme string, options Options, trusted bool) string {
	t.Helper()
	if trusted {
		options.Authorities = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: d.Certificate().Raw})
	}
	table, err := Open(scheme+"://me@"+d.Listener.Addr().String()+"/c/s/t", options)
	if err != nil {
		t.Fatal(err)
	}
	if _, err = table.Sessions(t.Context(), hostlog.Cut{}); err == nil || strings.Contains(err.Error(), "secret") {
		t.Fatalf("got the error %v", err)
	}
	return err.Error()
}

func TestSecretsTravelOnlyOverCheckedTLS(t *testing.T) {
	token, password := Options{Token: "secret"}, Options{Password: "secret"}
	secure := newDoorman(t, (*httptest.Server).StartTLS, "")
	if message := secure.knock(t, "trino", token, false); !strings.Contains(message, "not trusted") || secure.shown.Load() != nil {
		t.Errorf("an unknown certificate: %s; sent %v", message, secure.shown.Load())
	}
	message := secure.knock(t, "trino", token, true)
	if !strings.Contains(message, "refused the login") || secure.shown.Load() != "Bearer secret" {
		t.Errorf("a token: %s; sent %v", message, secure.shown.Load())
	}
	if secure.knock(t, "trino", password, true); secure.shown.Load() != "Basic bWU6c2VjcmV0" {
		t.Errorf("a password: sent %v", secure.shown.Load())
	}

	plain := newDoorman(t, (*httptest.Server).Start, "")
	misled := newDoorman(t, (*httptest.Server).StartTLS, plain.URL)
	if message := misled.knock(t, "trino", token, true); !strings.Contains(message, "without TLS") || plain.shown.Load() != nil {
		t.Errorf("a next page without TLS: %s; sent %v", message, plain.shown.Load())
	}
	for _, options := range []Options{token, password} {
		if plain.knock(t, "trino+http", options, false); plain.shown.Load() != "" {
			t.Errorf("without TLS: sent %v", plain.shown.Load())
		}
	}
}
