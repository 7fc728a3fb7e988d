package logfile

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/telltale-privacy/telltale/internal/property"
)

func TestFindDelimiters(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		length := rapid.IntRange(0, 300).Draw(t, "length")
		text := rapid.SliceOfN(rapid.SampledFrom([]byte(",;\n\x8a\xacaaaa")), length, length).Draw(t, "text")
		separator := rapid.SampledFrom([]byte(",;a|")).Draw(t, "separator")
		var want []uint32
		for i, c := range text {
			if c == separator || c == '\n' {
				want = append(want, uint32(i))
			}
		}
		found := make([]uint32, length)
		if got := found[:findDelimiters(found, string(text), separator)]; !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

// Under a header with a spare column no row is plain, so each takes the slow way.
func TestPlainRowsEqualOthers(t *testing.T) {
	folder(t)
	value := rapid.SampledFrom([]string{"a.example", "b", `"c"`, `"d,e"`, `"f""g"`, `h"`, `""`, "", " i ", ` "j"`, "\"k\nl\"", "m\r"})
	when := rapid.SampledFrom([]string{"1709539200", "1709539201", `"1709539202"`, " 1709539203\x00", ""})
	property.Check(t, func(rt *rapid.T) {
		rows := strings.Repeat("a,1709539200,x,a.example\n", 40)
		for range rapid.IntRange(1, 5).Draw(rt, "rows") {
			rows += fmt.Sprintf("%s,%s,%s,%s%s", value.Draw(rt, "user"), when.Draw(rt, "time"), value.Draw(rt, "note"), value.Draw(rt, "host"),
				rapid.SampledFrom([]string{"\n", "\r\n", "\n\n", ",\n"}).Draw(rt, "end"))
		}
		outcome := func(header string) string {
			if err := os.WriteFile("log", []byte(header+rows), 0o600); err != nil {
				rt.Fatal(err)
			}
			requests, _, err := read(t.Context(), Options{}, "log")
			return fmt.Sprint(requests, err != nil)
		}
		if plain, slow := outcome("user,time,note,host\n"), outcome("user,time,note,host,\n"); plain != slow {
			rt.Fatalf("got\n%s\nwant\n%s", plain, slow)
		}
	})
}
