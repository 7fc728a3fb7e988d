package sanitize

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/telltale-privacy/telltale/internal/loggen"
)

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestACopyThatBreaksOffGetsNoRecord(t *testing.T) {
	crowd := loggen.Office(10, 2, 1)
	crowd.Repeats = 1000 // several buffers' worth
	safer, _, err := Sanitize(t.Context(), crowd.Log(), Options{NoLimit: true})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	check := func(want error, w writerFunc) {
		if err := safer.WriteCSV(ctx, w); !errors.Is(err, want) || safer.WriteRecord(io.Discard, "") == nil {
			t.Errorf("got %v, want %v and no record", err, want)
		}
	}
	check(io.ErrShortBuffer, func([]byte) (int, error) { return 0, io.ErrShortBuffer })
	check(context.Canceled, func(p []byte) (int, error) {
		cancel()
		return len(p), nil
	})
}
