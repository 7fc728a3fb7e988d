package trino

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// IsAddress reports whether a path names a table on a cluster.
func IsAddress(path string) bool {
	scheme, _, ok := strings.Cut(strings.ToLower(path), "://")
	return ok && (scheme == "trino" || strings.HasPrefix(scheme, "trino+"))
}

// An address says where a table is.
type address struct {
	secure bool
	server url.URL  // with the user
	names  []string // catalog, schema and table
}

// The errors never repeat the address, in case that it holds a password.
var (
	errAddress = errors.New("a table's address is trino://USER@HOST:PORT/CATALOG/SCHEMA/TABLE, " +
		"or trino+http://… for a local cluster")
	errSecretInAddress = errors.New("an address may hold no password, token or other option; " +
		"set TELLTALE_TRINO_PASSWORD or TELLTALE_TRINO_TOKEN")
)

func parseAddress(location string) (address, error) {
	u, err := url.Parse(location)
	if err != nil || u.Scheme != "trino" && u.Scheme != "trino+http" {
		return address{}, errAddress
	}
	if _, hasPassword := u.User.Password(); hasPassword || u.RawQuery != "" || u.Fragment != "" {
		return address{}, errSecretInAddress
	}
	a := address{secure: u.Scheme == "trino", server: url.URL{Scheme: "http", User: u.User, Host: u.Host}}
	if a.secure {
		a.server.Scheme = "https"
	}
	for part := range strings.SplitSeq(strings.Trim(u.EscapedPath(), "/"), "/") {
		name, _ := url.PathUnescape(part) // url.Parse has checked the escapes
		a.names = append(a.names, name)
	}
	if u.User.Username() == "" || u.Hostname() == "" || len(a.names) != 3 || slices.Contains(a.names, "") {
		return address{}, errAddress
	}
	return a, nil
}

// table returns the table's name in SQL.
func (a address) table() string {
	return quote(a.names[0]) + "." + quote(a.names[1]) + "." + quote(a.names[2])
}

func (a address) isLoopback() bool {
	ip, err := netip.ParseAddr(a.server.Hostname())
	return err == nil && ip.IsLoopback() || a.server.Hostname() == "localhost"
}

// quote makes an identifier of any name.
func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
