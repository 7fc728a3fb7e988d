package defense

import (
	"reflect"
	"testing"

	"github.com/telltale-privacy/telltale/trace"
)

func TestToEntry(t *testing.T) {
	for exit, entry := range map[string]string{
		// The client answers after 120, 70 and 150 ms, so incoming cells fall behind by two thirds of 120.
		"+0 -1 +121 -130 (-140) +200 -290 +440": "+0 -81 +121 +200 -210 (-220) -370 +440",
		"-0 +90 -100":                           "-0 +30 -100",
		"+0 -50 -60":                            "+0 -50 -60",
	} {
		if got := ToEntry(visit(exit)); !reflect.DeepEqual(got, visit(entry)) {
			t.Errorf("%s became %v, want %s", exit, got, entry)
		}
	}
	sized := visit("-0 +90 -100 +101")
	if sized.Sizes = []int32{1, 2, 3, 4}; !reflect.DeepEqual(ToEntry(sized).Sizes, []int32{1, 2, 4, 3}) {
		t.Errorf("the sizes must move with their packets; got %v", ToEntry(sized))
	}
	untimed := trace.Trace{Directions: []int8{1, -1, 1}}
	if got := ToEntry(untimed); !reflect.DeepEqual(got, untimed) {
		t.Errorf("a trace without times became %v", got)
	}
}
