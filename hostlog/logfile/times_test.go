package logfile

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/telltale-privacy/telltale/hostlog"
)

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
		{name: "either", text: table("03/04/2024"), refusal: "hint.DateOrder"},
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
		{name: "two leap days", text: dnsmasq("Feb 29,Aug  1,Dec 31,Feb 29"), refusal: "February 29"},
	})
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

// A router that boots without a clock logs a few lines at New Year, or on the day that its firmware was built.
func TestLinesBeforeTheClockIsSet(t *testing.T) {
	dnsmasq := func(times string) string { return each(times, " dnsmasq[6]: query[A] a.example from avery") }
	const set = "before the server's clock was set"
	var trials []trial
	for _, boot := range []string{"Jan  1 00:00:09", "Jan  1 01:00:09", "Dec 31 19:00:09", "May  5 05:05:09"} {
		for _, month := range []string{"2024-08-", "2025-01-", "2025-03-", "2024-12-"} {
			at, _ := time.Parse("2006-01-", month)
			name := at.Month().String()[:3]
			trials = append(trials, trial{
				name: boot + " in " + name, text: dnsmasq(name + " 19 08:00:00," + name + " 20 08:00:00," + boot + "," + name + " 20 08:02:00"),
				want: visits(month + "19 08:00:00," + month + "20 08:00:00," + month + "20 08:02:00," + month + "20 08:02:00"), warning: set,
			})
		}
	}
	try(t, append(trials,
		trial{name: "first", text: dnsmasq("Jan  1 00:00:09,Aug 20 08:00:00"), want: visits("2024-08-20 08:00:00,2024-08-20 08:00:00")},
		trial{name: "last", text: dnsmasq("Aug 20 08:00:00,Jan  1 00:00:09"), want: visits("2024-08-20 08:00:00,2024-08-20 08:00:00")},
		trial{name: "a real New Year", text: dnsmasq("Dec 31 23:59:00,Jan  1 00:00:09,Jan  9 08:00:00"),
			want: visits("2024-12-31 23:59:00,2025-01-01 00:00:09,2025-01-09 08:00:00")},
		trial{name: "a quiet week before New Year", text: dnsmasq("Dec 24 08:00:00,Jan  1 00:00:09,Jan  9 08:00:00"),
			want: visits("2024-12-24 08:00:00,2025-01-01 00:00:09,2025-01-09 08:00:00")},
	))
}
