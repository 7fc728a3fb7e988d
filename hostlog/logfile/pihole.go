package logfile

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

	"github.com/telltale-privacy/telltale/internal/input"
)

// piholeFormat is Pi-hole's database, pihole-FTL.db. Its queries are a table in old versions and a view in new ones.
type piholeFormat struct{}

func (piholeFormat) match(h *head, _ *Options) (int, error) {
	if !strings.HasPrefix(h.text, "SQLite format 3\x00") {
		return 0, errors.New("not a SQLite database; for Pi-hole's text log, use --format dnsmasq")
	}
	return magicScore, nil
}

func (piholeFormat) read(ctx context.Context, f *file) error {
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
	db.Limit(sqlite3.LIMIT_LENGTH, maxLine)
	return explainSQLite(ctx, f, readQueries(db, f, size))
}

func readQueries(db *sqlite3.Conn, f *file, size int64) error {
	// A view is a program that the file brings along, so it may neither recurse nor yield more rows than fit in the file.
	if err := db.SetAuthorizer(denyRecursion); err != nil {
		return err
	}
	rows, _, err := db.Prepare("SELECT CAST(timestamp AS INTEGER), client, domain FROM queries")
	if err != nil {
		return err
	}
	defer rows.Close()
	var b batch
	for b.reset(f); rows.Step(); {
		b.lines++
		e := entry{client: rows.ColumnText(1), host: rows.ColumnText(2)}
		b.setTime(epochStamp(rows.ColumnInt64(0)))
		v := piholeVerdict(&e)
		if v == request {
			v = b.addNames(&e)
		}
		if b.note(v); b.lines < batchRows {
			continue
		}
		if err := f.commit(&b); err != nil {
			return err
		}
		if b.reset(f); int64(f.line) > size {
			return sqlite3.CORRUPT
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return f.commit(&b)
}

func denyRecursion(action sqlite3.AuthorizerActionCode, _, _, _, _ string) sqlite3.AuthorizerReturnCode {
	if action == sqlite3.AUTH_RECURSIVE {
		return sqlite3.AUTH_DENY
	}
	return sqlite3.AUTH_OK
}

// explainSQLite replaces SQLite's messages, which can quote the file.
func explainSQLite(ctx context.Context, f *file, err error) error {
	var code sqlite3.ErrorCode
	switch {
	case !errors.As(err, &code):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case code == sqlite3.ERROR || code == sqlite3.AUTH:
		return notALog{fmt.Errorf("%s: this SQLite database has no Pi-hole queries; use pihole-FTL.db, or export CSV", f.Path)}
	}
	return fmt.Errorf("%s: the database is damaged, cut off or in use (%w); make a copy with sqlite3's .backup", f.Path, code)
}
