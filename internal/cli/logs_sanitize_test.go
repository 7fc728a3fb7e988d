package cli

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/hostlog/remedy"
	"github.com/telltale-privacy/telltale/internal/cli/command"
)

func TestANewRemedyGetsAFlag(t *testing.T) {
	step := *remedy.Steps[slices.IndexFunc(remedy.Steps, func(s *remedy.Step) bool { return s.Name == "mask" })]
	step.Name, step.Usage = "blur", "blur the hosts of fewer than `K` users"
	defer func(steps []*remedy.Step) { remedy.Steps = steps }(remedy.Steps)
	remedy.Steps = append(slices.Clone(remedy.Steps), &step)

	log := filepath.Join(t.TempDir(), "log.csv")
	if err := os.WriteFile(log, []byte("time,user,host\n2024-03-04 10:00:00,carol,example.org\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	for _, flags := range [][]string{{"--help"}, {"--out", log + ".safer.csv", "--max-link-rate", "none", "--blur", "2", "--json"}} {
		command.Execute(t.Context(), newRoot(), append([]string{"logs", "sanitize", log}, flags...), &out, io.Discard)
	}
	for _, want := range []string{"--blur K", `"remedy": "--time-step 1h --blur 2"`} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("found no %q in:\n%s", want, &out)
		}
	}
}
