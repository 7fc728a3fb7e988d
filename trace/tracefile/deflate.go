package tracefile

import (
	"io"

	"github.com/klauspost/pgzip"
)

// newDeflater compresses a member of a zip archive on all cores.
func newDeflater(to io.Writer) (io.WriteCloser, error) {
	const header = 10 // bytes, without a name or a comment
	return pgzip.NewWriterLevel(&unwrapper{to: to, skip: header}, pgzip.BestSpeed)
}

// An unwrapper passes on the deflate stream inside a gzip stream (RFC 1952).
type unwrapper struct {
	to   io.Writer
	skip int
	held []byte // it may be the trailer
}

func (u *unwrapper) Write(data []byte) (int, error) {
	const trailer = 8
	skipped := min(u.skip, len(data))
	u.skip, u.held = u.skip-skipped, append(u.held, data[skipped:]...)
	ready := max(len(u.held)-trailer, 0)
	_, err := u.to.Write(u.held[:ready])
	u.held = append(u.held[:0], u.held[ready:]...)
	return len(data), err
}
