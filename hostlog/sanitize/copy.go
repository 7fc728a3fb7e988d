package sanitize

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"encoding/csv"
	"encoding/hex"
	"errors"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/telltale-privacy/telltale/hostlog/internal/grouped"
	"github.com/telltale-privacy/telltale/hostlog/internal/narrate"
	"github.com/telltale-privacy/telltale/hostlog/internal/release"
	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/parallel"
	"github.com/telltale-privacy/telltale/internal/prose"
	"github.com/telltale-privacy/telltale/internal/pseudonym"
)

// A Copy is a sanitized log that is ready to be written. It is not safe for concurrent use.
type Copy struct {
	// Remedy is what was done to it.
	Remedy remedy.Remedy

	outcome *release.Outcome
	key     pseudonym.Key
	written narrate.Written
}

func newCopy(outcome *release.Outcome, o Options) *Copy {
	c := &Copy{Remedy: outcome.Chosen.Remedy, outcome: outcome, key: pseudonym.NewKey(), written: narrate.Written{Seed: o.Seed}}
	if o.Secret != nil {
		c.key, c.written.Key = o.Secret.key(), narrate.Key{CheckCode: o.Secret.checkCode(), Weak: o.Secret.weak}
	}
	return c
}

// WriteCSV writes the columns time, user and host, with times in UTC, and then the kept ones. Rows are sorted by their
// rounded time, and in random order within it. Each call draws a new order, and new names for the sessions and the
// masked hosts, from crypto/rand.
func (c *Copy) WriteCSV(ctx context.Context, w io.Writer) error {
	c.written.SHA256 = nil
	// One core spells out rows while another hashes and writes them.
	var spelling sync.WaitGroup
	defer spelling.Wait()
	from, to := io.Pipe()
	defer from.Close()
	spelling.Go(func() { to.CloseWithError(c.writeRows(ctx, bufio.NewWriterSize(to, bufferSize))) })
	checksum := sha256.New()
	size, err := io.CopyBuffer(io.MultiWriter(w, checksum), from, make([]byte, bufferSize))
	if err == nil {
		c.written.SHA256, c.written.Bytes = checksum.Sum(nil), int(size)
	}
	return err
}

const bufferSize = 1 << 20

func (c *Copy) writeRows(ctx context.Context, out *bufio.Writer) error {
	log := c.outcome.Copy
	lines, err := c.newLineMaker(ctx)
	if err != nil {
		return err
	}
	_, _ = out.WriteString("time,user,host" + cells(log.Columns)) // a failure comes up again below
	// ChaCha8 is a stream cipher, as unpredictable as its key.
	order := shuffler{random: rand.New(rand.NewChaCha8(pseudonym.NewKey())), atOnce: 1 << 21}
	for at, parts := range log.Steps() {
		stamp := time.Unix(at, 0).UTC().Format(time.RFC3339)
		for r := range order.rows(parts) {
			_, err := out.Write(lines.line(append(out.AvailableBuffer(), stamp...), r))
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

// WriteRecord writes the release record of what WriteCSV last wrote, as plain text: its checksum, what each column
// means, what was distorted, what was measured and what is still at risk. Version is that of Telltale.
func (c *Copy) WriteRecord(w io.Writer, version string) error {
	if c.written.SHA256 == nil {
		return errors.New("a release record holds the checksum of its copy, so write the copy first")
	}
	c.written.Version = version
	_, err := io.WriteString(w, narrate.ReleaseRecord(c.outcome, c.written))
	return err
}

// A lineMaker spells out rows. The names that last for one session are encrypted numbers, so none is stored.
type lineMaker struct {
	hosts  []string // by lasting host
	values []string // by row of values, with the end of the line
	names  cipher.Block
	block  [aes.BlockSize]byte
}

func (c *Copy) newLineMaker(ctx context.Context) (*lineMaker, error) {
	log, key := c.outcome.Copy, pseudonym.NewKey()
	names, err := aes.NewCipher(key[:])
	m, requests := &lineMaker{hosts: make([]string, len(log.Hosts)), names: names}, log.RequestsByHost()
	for _, values := range log.Values {
		m.values = append(m.values, cells(values))
	}
	return m, cmp.Or(err, parallel.Chunks(ctx, len(log.Hosts), 1024, func(from, to int) {
		for host := from; host < to; host++ {
			if c.outcome.Named[host] {
				m.hosts[host] = log.Hosts[host]
			} else if requests[host] > 0 {
				m.hosts[host] = c.key.Of(log.Hosts[host])
			}
		}
	}))
}

// line appends all of a request but its time.
func (m *lineMaker) line(text []byte, r request) []byte {
	const nameBytes = 10 // two of a hundred million sessions share a name with a chance of under one in a hundred million
	text = append(hex.AppendEncode(append(text, ",s"...), m.encrypt(r.session, 0)[:nameBytes]), ',')
	if r.host >= grouped.Masked {
		text = hex.AppendEncode(text, m.encrypt(r.session, r.host))
	} else {
		text = append(text, m.hosts[r.host]...)
	}
	return append(text, m.values[r.values]...)
}

func (m *lineMaker) encrypt(session, maskedHost uint32) []byte {
	binary.LittleEndian.PutUint64(m.block[:], uint64(session))
	binary.LittleEndian.PutUint64(m.block[8:], uint64(maskedHost))
	m.names.Encrypt(m.block[:], m.block[:])
	return m.block[:]
}

// cells returns the end of a line: each value after a comma, as text that no spreadsheet runs.
func cells(values []string) string {
	record := []string{"-"}
	for _, value := range values {
		if _, err := strconv.Atoi(value); err != nil && value != "-" {
			value = prose.Cell(value)
		}
		record = append(record, value)
	}
	var line bytes.Buffer
	_ = csv.NewWriter(&line).WriteAll([][]string{record}) // a buffer takes everything
	return strings.TrimPrefix(line.String(), "-")
}
