package logfile

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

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
		if at, v, _ := parseTime(spelling, &Options{}); v != request || at.unix != 1710446700 || at.doubt != certain {
			t.Errorf("%q gives %+v, verdict %d", spelling, at, v)
		}
	}
	for _, spelling := range []string{
		"2023-02-29 08:00", "2024-13-01 08:00", "2024-03-14 24:00", "2024-03-14 20:05 IST", "2024-03-14 20:05:00 x", "14/14/2024",
		"20:05:00", "1234", "0001-01-01T00:00:00Z", "9999-12-31", "99999999999999999999", "Mar 14", "3/14/2024 13:05 AM",
	} {
		if at, v, _ := parseTime(spelling, &Options{}); v != badTime {
			t.Errorf("%q gives %+v, verdict %d", spelling, at, v)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	for _, spelling := range spellings {
		f.Add(spelling)
	}
	f.Fuzz(func(t *testing.T, s string) {
		at, v, _ := parseTime(s, &Options{})
		if v == request && (at.unix < 0 || at.unix >= endOfTime) {
			t.Errorf("%q gives %d", s, at.unix)
		}
		if want, err := time.Parse(time.RFC3339, s); err == nil && v == request && at.unix != want.Unix() {
			t.Errorf("%q gives %d, want %d", s, at.unix, want.Unix())
		}
	})
}

// each returns a line for each of the times, which are separated by commas.
func each(times, rest string) string { return strings.ReplaceAll(times, ",", rest+"\n") + rest }

func table(times string) string { return header + each(times, ",avery,a.example") }

func visits(times string) string { return each(times, " avery a.example") }

func TestDateOrderAndZone(t *testing.T) {
	east := time.FixedZone("", 3600)
	try(t, []trial{
		{name: "day first", text: table("03/04/2024,13/04/2024"), want: visits("2024-04-03 00:00:00,2024-04-13 00:00:00")},
		{name: "month first", text: table("03/04/2024,03/13/2024"), want: visits("2024-03-04 00:00:00,2024-03-13 00:00:00")},
		{name: "both", text: table("13/04/2024,03/13/2024"), refusal: "log:2 has the day before the month, but log:3"},
		{name: "either", text: table("03/04/2024"), refusal: "--date-order"},
		{name: "settled", text: table("03/04/24 8:00"), options: Options{DateOrder: MonthFirst}, want: byName},
		{name: "short year", text: table("24/03/04 8:00"), refusal: "two-digit year"},
		{name: "spelled out", text: table("240304 0900"), options: Options{TimeFormat: "%y%m%d %H%M", Zone: east}, want: byName},
		{name: "spelled out with no year", text: table("0304 0900"), options: Options{TimeFormat: "%m%d %H%M"}, refusal: "not understood"},
		{name: "zone", text: table("2024-03-04 09:00,2024-03-04T08:00Z,1709539200"), options: Options{Zone: east},
			want: byName + "\n" + byName + "\n" + byName},
		{name: "span within a minute", text: table("1709539199,1709539200,1709539201,1709539200"), want: byName + "\n" + byName,
			options: Options{Span: hostlog.Span{From: time.Unix(1709539200, 0), Until: time.Unix(1709539201, 0)}}},
		{name: "span", text: table("04/03/2024 8:00,05/03/2024,13/03/2024,1709539199"), want: byName,
			options: Options{Span: hostlog.Span{From: time.Unix(1709539200, 0), Until: time.Unix(1709596800, 0)}}},
	})
}

func TestYears(t *testing.T) {
	defer func(size int) { backlogMemory = size }(backlogMemory)
	backlogMemory = 2 * heldSize
	dnsmasq := func(days string) string { return each(days, " 08:00:00 dnsmasq[6]: query[A] a.example from avery") }
	want := func(days string) string { return each(days, " 08:00:00 avery a.example") }
	try(t, []trial{ // the files were changed on 2025-06-01
		{name: "this year", text: dnsmasq("May 31,Jun  1"), want: want("2025-05-31,2025-06-01")},
		{name: "last year", text: dnsmasq("May 31,Jul  1"), want: want("2024-05-31,2024-07-01"), warning: "end in 2024"},
		{name: "New Year out of order", text: dnsmasq("Dec 31,Jan  1,Dec 31,Jan  1"),
			want: want("2024-12-31,2024-12-31,2025-01-01,2025-01-01")},
		{name: "over two years", text: dnsmasq("Dec 31,Jan  1,Jun  1,Dec 31,Jan  1"),
			want: want("2023-12-31,2024-01-01,2024-06-01,2024-12-31,2025-01-01")},
		{name: "leap day", text: dnsmasq("Feb 28,Feb 29,Mar  1"), want: want("2024-02-28,2024-02-29,2024-03-01")},
		{name: "two leap days", text: dnsmasq("Feb 29,Dec 31,Feb 29"), refusal: "February 29"},
	})
}

func TestStepEqualsReading(t *testing.T) {
	steps := 0
	for _, spelling := range spellings {
		for position := range len(spelling) {
			for _, c := range "0123456789.:e " {
				r, next := timeReader{options: &Options{}}, spelling[:position]+string(c)+spelling[position+1:]
				at, v := r.read("", spelling)
				var ok bool
				if at.unix, ok = r.step("", next); !ok || next == spelling {
					continue
				}
				steps++
				if want, wantV, _ := parseTime(next, r.options); at != want || v != wantV {
					t.Errorf("%q after %q gives %+v, want %+v with verdict %d", next, spelling, at, want, wantV)
				}
			}
		}
	}
	if steps < 10*len(spellings) {
		t.Errorf("only %d times were read by their seconds alone", steps)
	}
}

func TestYearsOfRotatedFiles(t *testing.T) {
	dnsmasq := func(day string) string { return day + " 08:00:00 dnsmasq[6]: query[A] a.example from avery\n" }
	for days, want := range map[[2]string]string{ // the files were changed on 2025-06-01
		{"Dec 31", "Jan  1"}: "2024-12-31,2025-01-01",
		{"Jun  2", "Jun  3"}: "2024-06-02,2024-06-03",
		{"Sep  1", "May 31"}: "2024-09-01,2025-05-31",
	} {
		folder(t, "log.1", dnsmasq(days[0]), "log", dnsmasq(days[1]))
		if got, _, err := read(t.Context(), Options{}, "."); err != nil || got != each(want, " 08:00:00 avery a.example") {
			t.Errorf("%q gives %q, %v", days, got, err)
		}
	}
}

// Paris skips 02:00 to 03:00 on March 31, and has that hour twice on October 27.
func TestLocalTimesStayInTheirDay(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	folder(t, "log", table("2024-03-31 00:00,2024-03-31 02:30,2024-03-31 23:59,2024-10-27 00:00,2024-10-27 02:30,2024-10-27 23:59"))
	r, err := hostlog.Inspect(t.Context(), Open([]string{"log"}, Options{Zone: paris}), hostlog.InspectOptions{Zone: paris})
	if err != nil || !strings.Contains(r.Finding, "6 requests by 1 user for 1 host, on 2 days") {
		t.Errorf("got %+v, %v", r, err)
	}
}
