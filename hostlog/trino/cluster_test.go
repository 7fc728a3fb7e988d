package trino

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// The tests share one real cluster, which the first of them starts. TELLTALE_TRINO_DIR names the folder of a cluster
// to use and leave running instead, on the port in TELLTALE_TRINO_PORT.
var (
	clusterDir   = os.Getenv("TELLTALE_TRINO_DIR")
	ownCluster   bool
	startCluster = sync.OnceValues(func() (string, error) {
		if clusterDir == "" {
			port, err := freePorts()
			if err != nil {
				return "", err
			}
			os.Setenv("TELLTALE_TRINO_PORT", strconv.Itoa(port))
			if clusterDir, err = os.MkdirTemp("", "telltale-trino-"); err != nil {
				return "", err
			}
			ownCluster = true
		}
		return script("start")
	})
)

func TestMain(m *testing.M) {
	m.Run()
	if ownCluster {
		if _, err := script("stop"); err != nil {
			fmt.Println(err)
		}
		os.RemoveAll(clusterDir)
	}
}

// freePorts returns a free port whose successor is free too.
func freePorts() (port int, err error) {
	for range 20 {
		var first, second net.Listener
		if first, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return 0, err
		}
		port = first.Addr().(*net.TCPAddr).Port
		second, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port+1))
		if first.Close(); err == nil {
			return port, second.Close()
		}
	}
	return 0, err
}

func script(action string) (string, error) {
	cmd := exec.Command("../../scripts/trino-cluster", action, clusterDir)
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("trino-cluster %s: %w: %s", action, err, complaint.String())
	}
	return strings.TrimSpace(string(out)), nil
}

// A cluster is the tests' own connection, through which they make tables.
type cluster struct {
	*testing.T
	address string
	db      *sql.DB
}

func connect(t *testing.T) *cluster {
	t.Helper()
	if os.Getenv("TELLTALE_TRINO") == "" {
		t.Skip("TELLTALE_TRINO is not set; see docs/trino.md for how to install Trino")
	}
	address, err := startCluster()
	if err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("trino", strings.TrimPrefix(address, "trino+"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return &cluster{t, address, db}
}

func (c *cluster) exec(statement string) {
	c.Helper()
	if _, err := c.db.Exec(statement); err != nil {
		c.Fatalf("%s: %v", statement, err)
	}
}

// create makes a table such as "hive.logs.t", and returns its address.
func (c *cluster) create(name, definition string) string {
	c.Helper()
	c.exec("DROP TABLE IF EXISTS " + name)
	c.exec("CREATE TABLE " + name + " " + definition)
	return c.address + "/" + strings.ReplaceAll(name, ".", "/")
}

// view makes a view in the memory catalog, and returns its address.
func (c *cluster) view(name, query string) string {
	c.Helper()
	c.exec("CREATE OR REPLACE VIEW memory.default." + name + " AS " + query)
	return c.address + "/memory/default/" + name
}

// overCSV makes a table of a CSV file with the columns time, user and host, and returns the addresses of both.
func (c *cluster) overCSV(name string, content []byte) (table, file string) {
	c.Helper()
	file = filepath.Join(c.TempDir(), "log.csv")
	if err := os.WriteFile(file, content, 0o600); err != nil {
		c.Fatal(err)
	}
	return c.create("hive.logs."+name, `(time varchar, "user" varchar, host varchar) `+
		`WITH (format = 'CSV', skip_header_line_count = 1, external_location = 'file://`+filepath.Dir(file)+`')`), file
}

func (c *cluster) open(address string, options Options) *Table {
	c.Helper()
	table, err := Open(address, options)
	if err != nil {
		c.Fatal(err)
	}
	return table
}
