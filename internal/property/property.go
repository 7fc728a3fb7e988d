// Package property runs the property tests from one seed, so that a commit passes or fails the same way everywhere.
// To look for new failures, set RAPID_SEED to another number, or to 0 for a random one.
package property

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"
)

func init() {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1")
	}
}

// Check fails t if it finds an input on which holds fails.
func Check(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, holds)
}

// Test is Check as a subtest.
func Test(holds func(*rapid.T)) func(*testing.T) { return rapid.MakeCheck(holds) }
