package prose

import (
	"strings"
	"testing"
	"time"
)

func TestPhrases(t *testing.T) {
	for _, c := range [][2]string{
		{Count(1, "user"), "1 user"},
		{Count(1234567, "user"), "1,234,567 users"},
		{Number(-123), "-123"},
		{Number(-1234), "-1,234"},
		{Percent(0), "0%"},
		{Percent(0.0004), "under 0.1%"},
		{Percent(0.026), "2.6%"},
		{Percent(0.05), "5%"},
		{Percent(0.414), "41%"},
		{Percent(0.997), "over 99%"},
		{Percent(1), "100%"},
		{Duration(24 * time.Hour), "24h"},
		{Duration(10 * time.Minute), "10m"},
		{Duration(90 * time.Minute), "1h30m"},
		{Duration(30 * time.Second), "30s"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestWrapKeepsACommandWhole(t *testing.T) {
	lines := Wrap(`Now  run "telltale logs audit 'a b'". It's quick, isn't it?`, func(line string) bool { return len(line) <= 12 })
	if got, want := strings.Join(lines, "/"), `Now run/"telltale logs audit 'a b'"./It's quick,/isn't it?`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
