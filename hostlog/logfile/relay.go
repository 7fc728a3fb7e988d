package logfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/telltale-privacy/telltale/hostlog/logfile/internal/format"
)

// A relay parses a text file. Each worker reads a chunk, parses it, waits until the chunk before it is committed, and
// commits its own. So a chunk never leaves its core's cache, and only the parsing is out of order.
//
// A chunk is parsed on the guess that it starts at a record, and depends on no more than what has been committed.
// The rare chunk for which that is wrong is parsed again in its turn.
type relay struct {
	file    *file
	inForce atomic.Pointer[format.Parser]
	ended   atomic.Bool

	mu        sync.Mutex    // guards reading the file, and the next three
	partial   []byte        // the start of the next chunk's first line
	skip      int           // lines yet to drop
	committed chan struct{} // closed once the latest chunk is

	// These belong to the worker whose turn it is.
	rest, last string
	err        error
}

func (f *file) Lines(l format.Layout) error {
	if err := f.begin(&l.Columns, l.HasQueries); err != nil {
		return err
	}
	f.line, f.layout = l.Skip, &l.Columns
	f.left[format.OtherMessage].count += f.head.Titles(l.Skip)
	r := &relay{file: f, skip: l.Skip, committed: make(chan struct{})}
	close(r.committed)
	r.inForce.Store(&l.Parser)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 16) { // more would only wait for their turns
		workers.Go(r.work)
	}
	workers.Wait()
	return r.err
}

func (r *relay) work() {
	c, _ := chunks.Get().(*chunk)
	defer chunks.Put(c)
	for {
		turn, done := r.next(c)
		if turn == nil {
			return
		}
		c.parse(r.file, state{parser: *r.inForce.Load()}, view(c.text))
		if <-turn; r.err == nil {
			r.err = r.commit(c)
		}
		if r.err != nil {
			r.ended.Store(true)
		}
		close(done)
	}
}

// next reads the next chunk into c. The caller must wait for turn before it commits, and close done afterward.
// Both are nil if there is no more to read.
func (r *relay) next(c *chunk) (turn, done chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended.Load() {
		return nil, nil
	}
	c.fill(r.file, r.partial)
	if c.last || c.err != nil {
		r.ended.Store(true)
	}
	end := len(c.text)
	if !c.last {
		end = bytes.LastIndexByte(c.text, '\n') + 1
	}
	r.partial, c.text = append(r.partial[:0], c.text[end:]...), c.text[:end]
	for ; r.skip > 0 && len(c.text) > 0; r.skip-- {
		_, below, _ := bytes.Cut(c.text, []byte("\n"))
		c.text = append(c.text[:0], below...)
	}
	turn, r.committed = r.committed, make(chan struct{})
	return turn, r.committed
}

func (r *relay) commit(c *chunk) error {
	f := r.file
	if inForce := *r.inForce.Load(); r.rest != "" || c.repeatsEarlier || c.replies > 0 && f.queried.Load() ||
		!reflect.DeepEqual(c.before, inForce) {
		c.parse(f, state{inForce, r.last}, r.rest+view(c.text))
	}
	if err := f.commit(&c.batch); err != nil {
		return err
	}
	if errors.Is(c.err, errLongLine) {
		return fmt.Errorf("%s:%d: %w", f.Path, f.line+1, c.err)
	}
	r.inForce.Store(new(c.after.parser))
	r.rest, r.last = strings.Clone(c.rest), strings.Clone(cmp.Or(c.after.last, r.last))
	return c.err
}
