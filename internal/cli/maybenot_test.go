package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/internal/cli/command"
	"github.com/telltale-privacy/telltale/trace"
	"github.com/telltale-privacy/telltale/trace/tracefile"
)

// A maybenotCase restates one of Maybenot's own tests, or was derived from its source.
type maybenotCase struct {
	Name, Side      string
	Delay           time.Duration `json:"delay_ns"`
	PPS             int
	Input, Expected [][2]any
	Complete        bool
}

func TestMaybenotCasesPassThroughTheCommand(t *testing.T) {
	dir := os.Getenv("TELLTALE_DATA")
	if dir == "" {
		t.Skip("set TELLTALE_DATA to run Maybenot's cases")
	}
	data, err := os.ReadFile(filepath.Join(dir, "maybenot", "cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var c maybenotCase
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		if c.Side != "client" {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			var want []string
			for _, packet := range c.Expected {
				want = append(want, fmt.Sprintf("%.0f,%s", packet[0], packet[1]))
			}
			for _, out := range []string{"folder", "traces.npz"} {
				got := c.defend(t, line, out)
				for len(got) > len(want) && (!c.Complete || strings.HasSuffix(got[len(got)-1], "p")) {
					got = got[:len(got)-1]
				}
				if !slices.Equal(got, want) {
					t.Errorf("%s:\ngot  %v\nwant %v", out, got, want)
				}
			}
		})
	}
}

// defend runs the case, whose line serves as a .def file, and returns the packets that were written.
func (c maybenotCase) defend(t *testing.T, line, out string) (packets []string) {
	t.Chdir(t.TempDir())
	var input strings.Builder
	for _, packet := range c.Input {
		fmt.Fprintf(&input, "%.0f,%s\n", packet[0], packet[1])
	}
	for name, text := range map[string]string{"case.def": line, "0-0.log": input.String()} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	args := []string{"traces", "defend", "0-0.log", "--defense", "maybenot:case.def", "--delay", c.Delay.String(), "--out", out}
	if c.PPS > 0 {
		args = append(args, "--packets-per-second", strconv.Itoa(c.PPS))
	}
	var said strings.Builder
	if status := command.Execute(t.Context(), newRoot(), args, &said, &said); status != 0 {
		t.Fatalf("status %d: %s", status, &said)
	}
	written, err := tracefile.Read(t.Context(), []string{out}, tracefile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	seen, start := written.Traces[0], time.Duration(c.Input[0][0].(float64)) // a trace's clock starts at its first cell
	for i, at := range seen.Times {
		kind := map[bool]string{true: "p", false: "n"}[seen.Padding != nil && seen.Padding[i]]
		direction := map[int8]string{trace.Outgoing: "s", trace.Incoming: "r"}[seen.Directions[i]]
		packets = append(packets, fmt.Sprintf("%d,%s%s", start+at, direction, kind))
	}
	return packets
}
