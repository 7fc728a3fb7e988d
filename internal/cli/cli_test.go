package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/telltale-privacy/telltale/internal/cli/command"
)

func TestAClosedPipeCostsNoReportAndOpensNoGate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGPIPE")
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	cmd := exec.CommandContext(t.Context(), "telltale", "logs", "inspect", "-", "--html", "r.html", "--fail-above", "requests=0")
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), writer, writer
	cmd.Stdin = strings.NewReader("time,user,host\n2024-03-04 08:00:00,a,a.example\n")
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != command.StatusAboveLimit {
		t.Errorf("got %v, want status %d", err, command.StatusAboveLimit)
	}
	if _, err := os.Stat(filepath.Join(cmd.Dir, "r.html")); err != nil {
		t.Error(err)
	}
}
