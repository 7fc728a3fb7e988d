package logfile

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// A stamp is a time as far as one line can tell.
type stamp struct {
	unix       int64 // with whichYear, as if in leapYear and UTC; with whichOrder, as if the day came first
	monthFirst int32 // with whichOrder, what to add if the month comes first
	doubt      doubt
	order      DateOrder // the only one that the date can be in, if it proves any
	zoneless   bool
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
	return date + " " + clock
}

// parseTime reads a time in any of the common spellings, or in options.TimeFormat.
func parseTime(s string, options *Options) (at stamp, v verdict, seconds secondsPart) {
	if s = strings.TrimSpace(s); s == "" {
		return at, noTime, seconds
	}
	if options.TimeFormat != "" {
		t, err := timefmt.ParseInLocation(s, options.TimeFormat, options.zone())
		if err != nil {
			return at, badTime, seconds
		}
		at, v = stamp{unix: t.Unix(), zoneless: t.Location() == options.zone()}.checked()
		return at, v, seconds
	}
	if number, ok := parseNumber(s, options); ok {
		var digits [10]byte
		if at, v = number.checked(); at.unix >= 1e9 && strings.HasPrefix(s, view(strconv.AppendInt(digits[:0], at.unix, 10))) {
			seconds = secondsPart{from: len(s) - 8, limit: 100}
		}
		return at, v, seconds
	}
	var c civil
	if scan := (scanner{s}); !scan.civil(&c) {
		if isRounded(s) || len(s) == len("mm:ss.0") && s[2] == ':' && s[5] == '.' {
			return at, rounded, seconds
		}
		return at, badTime, seconds
	}
	at, v = c.stamp(options)
	return at, v, c.seconds
}

func (at stamp) checked() (stamp, verdict) {
	if at.unix < 0 || at.unix >= endOfTime {
		return stamp{}, badTime
	}
	return at, request
}

// parseNumber reads a time that is one number. Its digits tell the unit, since present dates leave no doubt.
func parseNumber(s string, options *Options) (stamp, bool) {
	scan := scanner{s}
	n, digits := scan.number(19)
	if digits == 1 && len(s) > 10 && s[1] == '.' && strings.ContainsAny(s, "eE") {
		// Fewer digits than this mean that a spreadsheet has rounded the time away.
		if f, err := strconv.ParseFloat(s, 64); err == nil && strings.IndexAny(s, "eE") > 8 && f > 1e8 && f < 9e18 {
			return parseNumber(strconv.FormatFloat(f, 'f', 0, 64), options)
		}
	}
	if digits < 5 {
		return stamp{}, false
	}
	fraction := scan.fraction()
	if scan.rest != "" {
		return stamp{}, false
	}
	if digits == 5 { // days since 1900, as spreadsheets count
		part, _ := strconv.ParseFloat("0."+fraction, 64)
		seconds := int(math.Round(part * day))
		return stamp{unix: time.Date(1899, 12, 30+int(n), 0, 0, seconds, 0, options.zone()).Unix(), zoneless: true}, true
	}
	at, v := epochStamp(n)
	return at, v == request
}

// epochStamp reads a count of seconds, milliseconds, microseconds or nanoseconds since 1970.
func epochStamp(n int64) (stamp, verdict) {
	for _, perSecond := range [...]int64{1, 1e3, 1e6, 1e9} {
		if n < endOfTime*perSecond {
			// Compact dates such as 20240304 and 202403040800 would land before 1980.
			if seconds := n / perSecond; seconds >= 315532800 {
				return stamp{unix: seconds}, request
			}
			break
		}
	}
	return stamp{}, badTime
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

func (c *civil) stamp(options *Options) (stamp, verdict) {
	if c.shortYear && options.DateOrder == FromData {
		return stamp{}, shortYear
	}
	at := stamp{zoneless: !c.zoned}
	if c.eitherOrder {
		switch {
		case options.DateOrder == MonthFirst:
			c.day, c.month = c.month, c.day
		case options.DateOrder == DayFirst || c.day == c.month:
		case c.day > 12:
			at.order = DayFirst
		case c.month > 12:
			c.day, c.month, at.order = c.month, c.day, MonthFirst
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
		return stamp{}, badTime
	}
	at.unix = time.Date(c.year, time.Month(c.month), c.day, 0, 0, c.second-c.offset, 0, zone).Unix()
	if at.doubt == whichOrder {
		at.monthFirst = int32(time.Date(c.year, time.Month(c.day), c.month, 0, 0, c.second-c.offset, 0, zone).Unix() - at.unix)
	}
	return at.checked()
}

func daysIn(month, year int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1]
}
