package format

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
)

func TestQuickMaybenotAgreesWithTheFullParser(t *testing.T) {
	if _, length := quickMaybenot([]byte("191456000,r,514\n")); length != 16 {
		t.Errorf("read %d bytes of a usual line", length)
	}
	lines := rapid.StringMatching(`[0-9]{0,20},[srx][np]?(,[0-9]{0,6})?[\n\r ]\n?[0-9]?`)
	property.Check(t, func(t *rapid.T) {
		data := []byte(lines.Draw(t, "data"))
		line, _, _ := bytes.Cut(data, []byte("\n"))
		want, ok := parseMaybenot(line)
		if got, length := quickMaybenot(data); length > 0 && (!ok || got != want || length != len(line)+1) {
			t.Fatalf("got %+v in %d bytes, want %+v, %t", got, length, want, ok)
		}
	})
}
