package logfile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
)

func parquetOf[Row any](t *testing.T, rows ...Row) string {
	t.Helper()
	var b bytes.Buffer
	if err := parquet.Write(&b, rows, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(1)); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestParquet(t *testing.T) {
	type plain[T any] struct {
		Time       T
		User, Host string
	}
	type doubtful struct{ Time, User, Host, Query string }
	toA, toB := doubtful{"1709539200", "avery", "dns.example", "a.example"}, doubtful{"1709539200", "avery", "dns.example", "b.example"}
	type local struct {
		Time *int64 `parquet:"time,timestamp(nanosecond:local),optional"`
		User *int32 `parquet:"user,optional"`
		DNS  struct{ Question struct{ Name string } }
		Tags []string
	}
	row := local{Time: new(int64(1709542800e9)), User: new(int32(7)), Tags: []string{"a", "b"}}
	row.DNS.Question.Name = "a.example"
	const nanoseconds = 8 * 3600 * 1_000_000_000
	spark := deprecated.Int96{nanoseconds % (1 << 32), nanoseconds >> 32, 2460374}
	whole := parquetOf(t, plain[string]{"2024-03-04 08:00:00", "avery", "a.example"})
	try(t, []trial{
		{name: "text times", text: whole, want: byName},
		{name: "compressed", text: compressed(whole), want: byName},
		{name: "plain numbers", text: parquetOf(t, plain[int64]{1709539200000, "avery", "a.example"}), want: byName},
		{name: "INT96", text: parquetOf(t, plain[deprecated.Int96]{spark, "avery", "a.example"}), want: byName},
		{name: "INT96 on a local clock", text: parquetOf(t, plain[deprecated.Int96]{spark, "avery", "a.example"}),
			options: Options{Zone: time.FixedZone("", 3600)}, want: "2024-03-04 07:00:00 avery a.example"},
		{name: "local times, nulls and groups", text: parquetOf(t, row, local{}), options: Options{Zone: time.FixedZone("", 3600)},
			want: "2024-03-04 08:00:00 7 a.example", warning: "no time: 1, at log:2"},
		{name: "the resolver as host", text: parquetOf(t, toA, toB), want: byName + "\n" + byOther},
		{name: "two hosts", text: parquetOf(t, toA), refusal: "{Role:host}"},
		{name: "cut off", text: whole[:len(whole)-9], refusal: "log: the Parquet file is damaged"},
		{name: "no host", text: parquetOf(t, struct{ Time, User string }{}), refusal: "{Role:host}"},
		// The first page's size, a one-byte number after the magic and the page's type, becomes 2 GiB.
		{name: "a huge page", text: whole[:7] + "\xfe\xff\xff\xff\x0f" + whole[8:], refusal: "above the limit of 256 MiB"},
	})
}

// The files are fastparquet's. It pads its pages, and writes LZ4 without Hadoop's frames.
func TestFastparquet(t *testing.T) {
	paths, _ := filepath.Glob(samples + "/fastparquet/*")
	if len(paths) < 5 {
		t.Fatalf("found only %q", paths)
	}
	for _, path := range paths {
		got, warnings, err := read(t.Context(), Options{}, path)
		if want := byName + "\n" + byOther + "\n2024-03-05 08:00:00 blake a.example"; err != nil || got != want || warnings != "" {
			t.Errorf("%s: got %q, %q, %v", path, got, warnings, err)
		}
	}
}

func database(t *testing.T, statements string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "db")
	db, err := sqlite3.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(db.Exec(statements), db.Close())
	content, readErr := os.ReadFile(path)
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	return string(content)
}

const (
	oldPihole = "PRAGMA journal_mode = wal; CREATE TABLE queries (timestamp, type, status, domain, client);"
	oneQuery  = "INSERT INTO queries VALUES (1709539200.75, 1, 1, 'a.example', '192.0.2.1');"
	noQuery   = "INSERT INTO queries VALUES (1709539200, 1, 2, 'hidden', '0.0.0.0');"
)

func TestPihole(t *testing.T) {
	whole := database(t, oldPihole+oneQuery+noQuery)
	try(t, []trial{
		{name: "a table", text: whole, want: byAddress, warning: "privacy level hides: 1, at log:2"},
		{name: "compressed", text: compressed(whole), want: byAddress},
		{name: "all hidden", text: database(t, oldPihole+noQuery), refusal: "privacy level 0"},
		{name: "another database", text: database(t, "CREATE TABLE avery (a)"), refusal: "no Pi-hole queries"},
		{name: "cut off", text: whole[:len(whole)/2], refusal: "damaged"},
		{name: "an endless view", refusal: "no Pi-hole queries", text: database(t, "CREATE VIEW queries AS "+
			"WITH RECURSIVE r AS (SELECT 1 UNION ALL SELECT 1 FROM r) SELECT 1709539200 timestamp, 'a' domain, 'b' client FROM r")},
	})
}

func TestLivePihole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pihole FTL#1.db")
	db, err := sqlite3.OpenFlags(path, sqlite3.OPEN_CREATE|sqlite3.OPEN_READWRITE)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.Exec(oldPihole + oneQuery); err != nil {
		t.Fatal(err)
	}
	if got, warnings, err := read(t.Context(), Options{}, path); err != nil || got != byAddress || strings.Contains(warnings, "left out") {
		t.Errorf("got %q, %q, %v", got, warnings, err)
	}
}
