package logtime

import (
	"testing"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
)

// spellings are all of 2024-03-14 20:05:00 UTC.
var spellings = []string{
	"2024-03-14T20:05:00Z", "2024-03-14 20:05:00.999999999", "2024-03-14t20:05:00,5z", "2024-03-14 20:05", "2024/3/14 20:05:00",
	"2024-03-15T01:35:00+05:30", "2024-03-14 15:05:00-0500", "2024-03-14 21:05:00+01", "2024-03-14 20:05:00 UTC",
	"2024-03-14 21:05:00 +0100 CET", "20240314T200500Z", "14/Mar/2024:20:05:00 +0000", "14-MAR-2024 20:05:00.123", "14.03.2024, 20:05",
	"14/03/2024 20:05", "3/14/2024 8:05:00 PM", "14 March 2024 20:05", "Mar 14, 2024 8:05\u202fpm", "Thu, 14 Mar 2024 20:05:00 GMT",
	"Thu Mar 14 20:05:00 UTC 2024", "1710446700", "1710446700.999", "1710446700999", "1710446700999999", "1710446700999999999",
	"1.7104467005e9", "45365.836805556", "45365,836805556", "20240314200500",
}

func TestParseTime(t *testing.T) {
	for _, spelling := range spellings {
		if at, v, _ := parseTime(spelling, &Options{}); v != None || at.Unix != 1710446700 || at.doubt != certain {
			t.Errorf("%q gives %+v, fault %d", spelling, at, v)
		}
	}
	for _, spelling := range []string{
		"2023-02-29 08:00", "2024-13-01 08:00", "2024-03-14 24:00", "2024-03-14 20:05 IST", "2024-03-14 20:05:00 x", "14/14/2024",
		"20:05:00", "1234", "0001-01-01T00:00:00Z", "9999-12-31", "99999999999999999999", "Mar 14", "3/14/2024 13:05 AM",
	} {
		if at, v, _ := parseTime(spelling, &Options{}); v != Bad {
			t.Errorf("%q gives %+v, fault %d", spelling, at, v)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	for _, spelling := range spellings {
		f.Add(spelling)
	}
	f.Fuzz(func(t *testing.T, s string) {
		at, v, _ := parseTime(s, &Options{})
		if v == None && (at.Unix < 0 || at.Unix >= endOfTime) {
			t.Errorf("%q gives %d", s, at.Unix)
		}
		if want, err := time.Parse(time.RFC3339, s); err == nil && v == None && at.Unix != want.Unix() {
			t.Errorf("%q gives %d, want %d", s, at.Unix, want.Unix())
		}
	})
}

func TestStepEqualsReading(t *testing.T) {
	steps := 0
	for _, spelling := range spellings {
		for position := range len(spelling) {
			for _, c := range "0123456789.:e " {
				r, next := Reader{Options: &Options{}}, spelling[:position]+string(c)+spelling[position+1:]
				at, v := r.Read("", spelling)
				var ok bool
				if at.Unix, ok = r.Step("", next); !ok || next == spelling {
					continue
				}
				steps++
				if want, wantV, _ := parseTime(next, r.Options); at != want || v != wantV {
					t.Errorf("%q after %q gives %+v, want %+v with fault %d", next, spelling, at, want, wantV)
				}
			}
		}
	}
	if steps < 10*len(spellings) {
		t.Errorf("only %d times were read by their seconds alone", steps)
	}
}

func TestBacklogSpills(t *testing.T) {
	defer func(size int) { backlogMemory = size }(backlogMemory)
	backlogMemory = 2 * heldSize
	c := Calendar{Options: &Options{Order: MonthFirst}}
	defer c.Close()
	for i := range 7 {
		request := hostlog.Request{Time: int64(i), User: uint32(i), Host: uint32(i)}
		if err := c.Hold("log", request, uint32(i), Stamp{doubt: whichOrder, monthFirst: 100}); err != nil {
			t.Fatal(err)
		}
	}
	var n uint32
	err := c.Release(t.Context(), func(requests []hostlog.Request, extras []uint32) error {
		for i, r := range requests {
			if r != (hostlog.Request{Time: int64(n) + 100, User: n, Host: n}) || extras[i] != n {
				t.Errorf("request %d is %v with %d", n, r, extras[i])
			}
			n++
		}
		return nil
	})
	if err != nil || n != 7 || c.backlog.file == nil {
		t.Errorf("got %d requests and %v", n, err)
	}
}
