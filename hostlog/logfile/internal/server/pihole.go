package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/util/ioutil"
	"github.com/ncruces/go-sqlite3/vfs/readervfs"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/logtime"
	"github.com/telltale-privacy/telltale/internal/input"
)

// Pihole is Pi-hole's database, pihole-FTL.db. Its queries are a table in old versions and a view in new ones.
var Pihole = format.Format{Name: "pihole", Match: format.ByMagic("a SQLite database", "SQLite format 3\x00"), Read: readPihole}

// piholeFields are the further columns of the queries. Their values are Pi-hole's own numbers.
var piholeFields = []string{"type", "status"}

func readPihole(ctx context.Context, f *format.File, sink format.Sink) error {
	content, err := f.RandomAccess()
	if err != nil {
		return err
	}
	// Reading through a ReaderAt takes no lock and leaves no file behind.
	name := rand.Text()
	readervfs.Create(name, ioutil.NewSizeReaderAt(content))
	defer readervfs.Delete(name)
	uri, size := "file:"+name+"?vfs=reader", content.Size()
	if wal, err := os.Stat(f.DiskPath + "-wal"); f.DiskPath != "" && err == nil && wal.Size() > 0 {
		if err := input.Announce(ctx, f.DiskPath+"-wal", wal); err != nil {
			return err
		}
		// The newest rows of a live database are in its write-ahead log, which only SQLite's own file access reads.
		uri, size = "file:"+url.PathEscape(f.DiskPath)+"?mode=ro", size+wal.Size()
	}

	db, err := sqlite3.OpenFlags(uri, sqlite3.OPEN_READONLY|sqlite3.OPEN_URI)
	if err != nil {
		return explainSQLite(ctx, f, err)
	}
	defer db.Close()
	db.SetInterrupt(ctx)
	db.Limit(sqlite3.LIMIT_LENGTH, format.MaxLine)
	return explainSQLite(ctx, f, readQueries(db, f.Options, sink, size))
}

func readQueries(db *sqlite3.Conn, o *format.Options, sink format.Sink, size int64) error {
	// A view is a program that the file brings along, so it may neither recurse nor yield more rows than fit in the file.
	if err := db.SetAuthorizer(denyRecursion); err != nil {
		return err
	}
	selected, fields := "CAST(timestamp AS INTEGER), client, domain", 0
	if len(o.Extras) > 0 {
		selected, fields = selected+", "+strings.Join(piholeFields, ", "), len(piholeFields)
	}
	rows, _, err := db.Prepare("SELECT " + selected + " FROM queries")
	if err != nil {
		return err
	}
	defer rows.Close()
	columns := format.FieldColumns(piholeFields, o)
	if err := sink.Begin(columns, true); err != nil {
		return err
	}
	e := columns.NewEntry()
	for row := int64(1); rows.Step(); row++ {
		e.Client, e.Host = rows.ColumnText(1), rows.ColumnText(2)
		for i := range fields {
			e.Extra[i] = rows.ColumnText(3 + i)
		}
		at, fault := logtime.Epoch(rows.ColumnInt64(0))
		if sink.AddAt(at, fault, e, piholeOutcome(e)); row > size {
			return sqlite3.CORRUPT
		} else if row%format.BatchRows == 0 {
			if err := sink.Commit(); err != nil {
				return err
			}
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return sink.Commit()
}

func denyRecursion(action sqlite3.AuthorizerActionCode, _, _, _, _ string) sqlite3.AuthorizerReturnCode {
	if action == sqlite3.AUTH_RECURSIVE {
		return sqlite3.AUTH_DENY
	}
	return sqlite3.AUTH_OK
}

// explainSQLite replaces SQLite's messages, which can quote the file.
func explainSQLite(ctx context.Context, f *format.File, err error) error {
	var code sqlite3.ErrorCode
	switch {
	case !errors.As(err, &code):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case code == sqlite3.ERROR || code == sqlite3.AUTH:
		return format.NotALog{Err: fmt.Errorf("%s: this SQLite database has no Pi-hole queries; use pihole-FTL.db, or export CSV", f.Path)}
	}
	return fmt.Errorf("%s: the database is damaged, cut off or in use (%w); make a copy with sqlite3's .backup", f.Path, code)
}
