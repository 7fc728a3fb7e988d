package loggen

import (
	"strings"
	"testing"
)

func TestTheSeedDecidesTheLog(t *testing.T) {
	text := func(seed uint64) string {
		var b strings.Builder
		if err := WriteCSV(&b, Office(5, 3, seed).Log()); err != nil {
			t.Fatal(err)
		}
		return b.String()
	}
	if first := text(1); first != text(1) || first == text(2) {
		t.Error("want the same log for the same seed, and another for another")
	}
}

func TestEverybodyComesEveryDayAtFullPresence(t *testing.T) {
	crowd := Office(20, 4, 1)
	crowd.Presence, crowd.Routine = 1, false
	sessions := map[[2]int64]bool{}
	for _, r := range crowd.Log().Requests {
		sessions[[2]int64{int64(r.User), (r.Time - Start) / day}] = true
	}
	if len(sessions) != 80 {
		t.Errorf("got %d sessions, want 80", len(sessions))
	}
}
