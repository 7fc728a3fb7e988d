package annotate

import (
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/result"
)

func TestUsers(t *testing.T) {
	for users, want := range map[string]string{
		"al bo": "", "192.0.2.1 ::1": "users are addresses", "192.0.2.1 al": "1 of 2 users are addresses",
		"192.0.2.0 198.51.100.0": "anonymization", "al AL": "letter case",
	} {
		var r result.Result
		Users(&r, strings.Fields(users))
		if got := strings.Join(r.Warnings, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", users, got, want)
		}
		if doubted := want == "anonymization" || want == "letter case"; (r.Inconclusive != "") != doubted {
			t.Errorf("%s: inconclusive is %q", users, r.Inconclusive)
		}
	}
}
