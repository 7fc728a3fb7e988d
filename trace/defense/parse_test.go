package defense

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	const caps = ":client-padding=0.5:client-blocking=0:server-padding=0:server-blocking=0:tail=10"
	for text, want := range map[string]string{
		"FRONT":                        "front:client=1700:proxy=1700:min-window=1s:max-window=14s",
		"Tamaraw:Fast:Multiple=500":    "tamaraw:out=14ms:in=4ms:multiple=500:further=0",
		"regulator:decay=0.9":          "regulator:rate=277:decay=0.9:threshold=3.55:budget=3550:ratio=3.95:cap=1.77s",
		"buflo":                        `unknown defense "buflo"; choose front, tamaraw, regulator, wtf-pad, trafficsliver or maybenot`,
		"front:ft-3":                   `front has no preset "ft-3"; choose ft-1 or ft-2`,
		"wtf-pad:light":                `wtf-pad: unknown setting "light"; choose from scale`,
		"tamaraw:l=5":                  `tamaraw: unknown setting "l"; choose from out, in, multiple, further`,
		"tamaraw:in=0.012":             `tamaraw: cannot read "in=0.012"; in takes a time from 1ms to 1s`,
		"front:min-window=20s":         "front: max-window takes a time from 20s to 1h, not 14s",
		"regulator:light:decay=nan":    "regulator: decay takes a number from 0.01 to 1, not NaN",
		"front:client=0:max-window=1m": "front: client takes a whole number from 1 to 100000, not 0",

		"maybenot:testdata/two.def:client-padding=0.5":       "maybenot:testdata/two.def" + caps,
		"maybenot:server=" + padOnce + ":client-padding=0.5": "maybenot:server=" + padOnce + caps,
		"maybenot:testdata/two.def:tale=5": `maybenot: unknown setting "tale"; choose from client-padding, ` +
			"client-blocking, server-padding, server-blocking, tail",
		"maybenot:03" + padOnce[2:]: "maybenot:03eN...+gEBAgu9: line 1: " +
			"the machine is of version 3, and only version 2 can be run",
		"maybenot": "maybenot needs an argument: write maybenot:FILE",
	} {
		d, err := Parse(text)
		got := fmt.Sprint(d)
		if err != nil {
			got = err.Error()
		} else if again, err := Parse(got); err != nil || !reflect.DeepEqual(again, d) {
			t.Errorf("%s does not parse back: %v", got, err)
		}
		if got != want {
			t.Errorf("Parse(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestParseList(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile(filepath.Join(".", "A, b=1,2.def"), []byte("client "+padOnce), 0o600); err != nil {
		t.Fatal(err)
	}
	for list, want := range map[string]string{
		"front, regulator:light,front":        "front|regulator:light|",
		"front:client=500,1000, 2000,tamaraw": "front:client=500*|front:client=1000*|front:client=2000*|tamaraw|",
		"tamaraw:fast:in=1ms,2ms:further=0,.5": "tamaraw:fast:in=1ms:further=0*|tamaraw:fast:in=1ms:further=.5*|" +
			"tamaraw:fast:in=2ms:further=0*|tamaraw:fast:in=2ms:further=.5*|",
		"maybenot:A, b=1,2.def:tail=0,5,wtf-pad": "maybenot:A, b=1,2.def:tail=0*<A, b=1,2.def|" +
			"maybenot:A, b=1,2.def:tail=5*<A, b=1,2.def|wtf-pad|",
		"maybenot:" + padOnce + "," + padOnce + ",front": "maybenot:02eN...+gEBAgu9,02eN...+gEBAgu9|front|",

		"front:client=500,proxy=500":               `"proxy=500" is a setting`,
		"front:client=500,":                        `front: cannot read "client="`,
		"front:client=5,-5":                        "front: client takes a whole number",
		"front,500":                                `unknown defense "500"`,
		"front" + strings.Repeat(":client=1,2", 7): "front: a sweep has at most 100 combinations",
	} {
		named, err := ParseList(list)
		got := ""
		for _, n := range named {
			got += n.Name + map[bool]string{true: "*"}[n.Sweep != ""] + map[bool]string{true: "<" + n.File}[n.File != ""] + "|"
		}
		if got != want && (err == nil || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%s: got %s and %v, want %s", list, got, err, want)
		}
	}
}
