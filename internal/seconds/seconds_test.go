package seconds

import (
	"math"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "2.": 2e9, ".5": 5e8, "-1.5": -15e8, "9.5e-07": 950, "2.16359591484": 2163595915,
		"0.9999999996": 1e9, "1700000000.000000001": 1700000000000000001,
	} {
		if got, ok := Parse([]byte(text)); got != want || !ok {
			t.Errorf("%s: got %d, %v; want %d", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "nan", "inf", "1e30", "99999999999", "1.2.3", "1 "} {
		if got, ok := Parse([]byte(text)); ok {
			t.Errorf("%q: got %d", text, got)
		}
	}
}

func TestAppendRoundTrips(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want := time.Duration(rapid.Int64Range(0, Max*1e9-1).Draw(t, "d"))
		if got, ok := Parse(Append(nil, want)); got != want || !ok {
			t.Fatalf("%s gave %d", Append(nil, want), got)
		}
	})
}

func FuzzParsePrefix(f *testing.F) {
	f.Add("2.16359591484\t-1")
	f.Fuzz(func(t *testing.T, text string) {
		got, n := ParsePrefix([]byte(text))
		want, err := strconv.ParseFloat(text[:n], 64)
		if n > 0 && (err != nil || math.Abs(got.Seconds()-want) > 1e-9+want*1e-15) {
			t.Fatalf("%q: got %v, strconv says %v, %v", text[:n], got, want, err)
		}
	})
}
