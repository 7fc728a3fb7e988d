package maybenot

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/trace"
)

// TestConformance runs the cases that restate Maybenot's own tests, or were derived from its source.
func TestConformance(t *testing.T) {
	dir := os.Getenv("TELLTALE_DATA")
	if dir == "" {
		t.Skip("set TELLTALE_DATA to run Maybenot's cases")
	}
	data, err := os.ReadFile(filepath.Join(dir, "maybenot", "cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var c struct {
			Name, Side      string
			Delay           time.Duration `json:"delay_ns"`
			PPS             int
			Input, Expected [][2]any
			Complete        bool
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.Name, func(t *testing.T) {
			defenses, err := Read(strings.NewReader(line))
			if err != nil {
				t.Fatal(err)
			}
			var input trace.Trace
			for _, packet := range c.Input {
				input.Times = append(input.Times, time.Duration(packet[0].(float64)))
				input.Directions = append(input.Directions, map[any]int8{"s": trace.Outgoing, "r": trace.Incoming}[packet[1]])
			}
			o := Options{Delay: c.Delay, PacketsPerSecond: c.PPS, Tail: 20 * c.Delay, AtServer: c.Side == "server"}
			seen, _, err := defenses[0].Simulate(input, o, rand.New(rand.NewPCG(1, 1)))
			if err != nil {
				t.Fatal(err)
			}
			var want []string
			for _, packet := range c.Expected {
				want = append(want, fmt.Sprintf("%.0f,%s", packet[0], packet[1]))
			}
			got := lines(seen, o.AtServer)
			for len(got) > len(want) && (!c.Complete || strings.HasSuffix(got[len(got)-1], "p")) {
				got = got[:len(got)-1]
			}
			if !slices.Equal(got, want) {
				t.Errorf("got  %v\nwant %v", got, want)
			}
		})
	}
}

// lines spells packets as Maybenot does for the side that saw them.
func lines(seen trace.Trace, atServer bool) (list []string) {
	for i, at := range seen.Times {
		way := map[bool]string{true: "s", false: "r"}[seen.Directions[i] == trace.Outgoing != atServer]
		list = append(list, fmt.Sprintf("%d,%s%s", at, way, map[bool]string{true: "p", false: "n"}[seen.Padding[i]]))
	}
	return list
}
