// Package logtime reads the times of a log, and settles the years and date orders that single lines leave open.
package logtime

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// Options settle what a log's times do not say.
type Options struct {
	Format       string // as for strptime, or empty for the common spellings
	Order        Order
	Zone         *time.Location // of times that name none; nil means UTC
	LastDay, Now time.Time      // stand in for when a file was last changed: the first always, the second if need be
}

// An Order says which comes first in a date that ends with the year.
type Order uint8

// The orders.
const (
	FromData Order = iota
	DayFirst
	MonthFirst
)

// A Fault says why a text is no time.
type Fault uint8

// The faults.
const (
	None Fault = iota
	Missing
	Bad
	ShortYear
	Rounded // by a spreadsheet
)

// A Stamp is a time as far as one line can tell.
type Stamp struct {
	Unix       int64 // with whichYear, as if in leapYear and UTC; with whichOrder, as if the day came first
	monthFirst int32 // with whichOrder, what to add if the month comes first
	doubt      doubt
	Order      Order // the only one that the date can be in, if it proves any
	Zoneless   bool
}

// Certain reports whether Unix is the time. If not, only a [Calendar] can settle it.
func (at Stamp) Certain() bool { return at.doubt == certain }

// Instant returns the stamp of a time in Unix seconds.
func Instant(unix int64) (Stamp, Fault) { return Stamp{Unix: unix}.checked() }

// Local returns the stamp of the time at which the log's clocks show these seconds since 1970.
func (o *Options) Local(seconds int64) (Stamp, Fault) {
	if o.zone() != time.UTC {
		seconds = time.Date(1970, 1, 1, 0, 0, int(seconds), 0, o.zone()).Unix()
	}
	return Stamp{Unix: seconds, Zoneless: true}.checked()
}

type doubt uint8

const (
	certain doubt = iota
	whichYear
	whichOrder
)

const day = 24 * 60 * 60

// Times outside the years from 1970 to 2099 are taken for mistakes.
const (
	firstYear = 1970
	endOfTime = 4102444800
)

func (o *Options) zone() *time.Location {
	if o.Zone == nil {
		return time.UTC
	}
	return o.Zone
}

// withDate joins a date and a time of day from two columns. A time that has its own date stays as it is.
func withDate(date, clock string) string {
	if colon := strings.IndexByte(clock, ':'); date == "" || colon != 1 && colon != 2 {
		return clock
	}
	return strings.TrimSuffix(date, " 00:00:00") + " " + clock // data frames keep a date as its midnight
}

// parseTime reads a time in any of the common spellings, or in options.Format.
func parseTime(s string, options *Options) (at Stamp, fault Fault, seconds secondsPart) {
	if s = strings.TrimSpace(s); s == "" {
		return at, Missing, seconds
	}
	if options.Format != "" {
		t, err := timefmt.ParseInLocation(s, options.Format, options.zone())
		if err != nil {
			return at, Bad, seconds
		}
		at, fault = Stamp{Unix: t.Unix(), Zoneless: t.Location() == options.zone()}.checked()
		return at, fault, seconds
	}
	if number, ok := parseNumber(s, options); ok {
		var digits [10]byte
		if at, fault = number.checked(); at.Unix >= 1e9 && len(s) >= 10 && s[:10] == string(strconv.AppendInt(digits[:0], at.Unix, 10)) {
			seconds = secondsPart{from: len(s) - 8, limit: 100}
		}
		return at, fault, seconds
	}
	var c civil
	if scan := (scanner{s}); !scan.civil(&c) {
		if IsRounded(s) || len(s) == len("mm:ss.0") && s[2] == ':' && s[5] == '.' {
			return at, Rounded, seconds
		}
		return at, Bad, seconds
	}
	at, fault = c.stamp(options)
	return at, fault, c.seconds
}

func (at Stamp) checked() (Stamp, Fault) {
	if at.Unix < 0 || at.Unix >= endOfTime {
		return Stamp{}, Bad
	}
	return at, None
}

// parseNumber reads a time that is one number. Its digits tell the unit, since present dates leave no doubt.
func parseNumber(s string, options *Options) (Stamp, bool) {
	scan := scanner{s}
	n, digits := scan.number(19)
	if digits == 1 && len(s) > 10 && s[1] == '.' && strings.ContainsAny(s, "eE") {
		// Fewer digits than this mean that a spreadsheet has rounded the time away.
		if f, err := strconv.ParseFloat(s, 64); err == nil && strings.IndexAny(s, "eE") > 8 && f > 1e8 && f < 9e18 {
			return parseNumber(strconv.FormatFloat(f, 'f', 0, 64), options)
		}
	}
	if digits < 5 {
		return Stamp{}, false
	}
	fraction := scan.fraction()
	if scan.rest != "" {
		return Stamp{}, false
	}
	if digits == 5 { // days since 1900, as spreadsheets count
		part, _ := strconv.ParseFloat("0."+fraction, 64)
		seconds := int(math.Round(part * day))
		return Stamp{Unix: time.Date(1899, 12, 30+int(n), 0, 0, seconds, 0, options.zone()).Unix(), Zoneless: true}, true
	}
	at, fault := Epoch(n)
	return at, fault == None
}

// Epoch reads a count of seconds, milliseconds, microseconds or nanoseconds since 1970.
func Epoch(n int64) (Stamp, Fault) {
	for _, perSecond := range [...]int64{1, 1e3, 1e6, 1e9} {
		if n < endOfTime*perSecond {
			// Compact dates such as 20240304 and 202403040800 would land before 1980.
			if seconds := n / perSecond; seconds >= 315532800 {
				return Stamp{Unix: seconds}, None
			}
			break
		}
	}
	return Stamp{}, Bad
}

// IsRounded reports whether s is a long number as a spreadsheet saves it, such as 1.70954E+09.
func IsRounded(s string) bool {
	digits, exponent, ok := strings.Cut(s, "E+")
	return ok && len(exponent) == 2 && digits != "" && len(digits) <= len("1.70954") && strings.Trim(digits+exponent, "0123456789.,") == ""
}

// A civil time holds the numbers that a line shows.
type civil struct {
	year, month, day int // year is 0 if there is none
	second           int // of the day
	offset           int // of the zone, in seconds
	zoned            bool
	eitherOrder      bool // day and month may be the other way round
	shortYear        bool
	seconds          secondsPart
}

func (c *civil) stamp(options *Options) (Stamp, Fault) {
	if c.shortYear && options.Order == FromData {
		return Stamp{}, ShortYear
	}
	at := Stamp{Zoneless: !c.zoned}
	if c.eitherOrder {
		switch {
		case options.Order == MonthFirst:
			c.day, c.month = c.month, c.day
		case options.Order == DayFirst || c.day == c.month:
		case c.day > 12:
			at.Order = DayFirst
		case c.month > 12:
			c.day, c.month, at.Order = c.month, c.day, MonthFirst
		default:
			at.doubt = whichOrder
		}
	}
	zone := options.zone()
	if c.year == 0 {
		c.year, c.offset, at.doubt, zone = leapYear, 0, whichYear, time.UTC
	} else if c.zoned {
		zone = time.UTC
	}
	if c.year < firstYear || c.month < 1 || c.month > 12 || c.day < 1 || c.day > daysIn(c.month, c.year) {
		return Stamp{}, Bad
	}
	at.Unix = time.Date(c.year, time.Month(c.month), c.day, 0, 0, c.second-c.offset, 0, zone).Unix()
	if at.doubt == whichOrder {
		at.monthFirst = int32(time.Date(c.year, time.Month(c.day), c.month, 0, 0, c.second-c.offset, 0, zone).Unix() - at.Unix)
	}
	return at.checked()
}

func daysIn(month, year int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1]
}
