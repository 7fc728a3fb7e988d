package logtime

import (
	"strings"
	"time"
)

// A scanner reads the parts of a date and a time. Trying layouts with time.Parse would take ten times as long,
// and could not tell when a date has two readings.
type scanner struct{ rest string }

// civil reads a whole time: perhaps a weekday, then a date, and perhaps a time of day, a zone and a late year.
func (s *scanner) civil(c *civil) bool {
	if !s.date(c) {
		return false
	}
	if s.rest == "" {
		return c.year != 0
	}
	if !s.skip("Tt:_") {
		s.skip(",")
		s.spaces()
	}
	if !s.clock(c) || !s.zone(c) {
		return false
	}
	if s.spaces(); c.year == 0 && s.rest != "" { // as in "Mon Mar  4 08:00:00 UTC 2024"
		return s.year(c) && s.rest == ""
	}
	return s.rest == ""
}

func (s *scanner) date(c *civil) bool {
	first, digits := s.int(8)
	switch digits {
	case 0:
		return s.dateFromWord(c)
	case 8:
		c.year, c.month, c.day = first/10000, first/100%100, first%100
		return c.year != 0
	case 4:
		c.year = first
		if !s.skip("-/.") || !s.month(c) || !s.skip("-/.") {
			return false
		}
		c.day, _ = s.int(2)
		return c.year != 0
	}
	c.day = first
	dotted := strings.HasPrefix(s.rest, ".") // only ever used with the day first
	if !s.skip("-/. ") {
		return false
	}
	s.spaces()
	c.eitherOrder = !dotted && s.rest != "" && isDigit(s.rest[0])
	if !s.month(c) || !s.skip("-/., ") {
		return false
	}
	s.spaces()
	return s.year(c)
}

// dateFromWord reads a date that starts with a weekday or a month.
func (s *scanner) dateFromWord(c *civil) bool {
	word := s.word()
	s.skip(",.")
	s.spaces()
	if c.month = MonthNamed(word); c.month == 0 {
		return IsWeekday(word) && s.date(c)
	}
	c.day, _ = s.int(2)
	s.skip(",")
	s.spaces()
	if len(s.rest) < 3 || s.rest[1] == ':' || s.rest[2] == ':' {
		return true
	}
	return s.year(c)
}

func (s *scanner) month(c *civil) bool {
	var digits int
	if c.month, digits = s.int(2); digits == 0 {
		c.month = MonthNamed(s.word())
	}
	return c.month != 0
}

func (s *scanner) year(c *civil) bool {
	var digits int
	if c.year, digits = s.int(4); digits == 2 {
		c.year += 2000
		c.shortYear = true
	}
	return c.year >= firstYear
}

func (s *scanner) clock(c *civil) bool {
	hour, digits := s.int(2)
	colons := s.skip(":")
	minute, minuteDigits := s.int(2)
	second := 0
	if !colons || s.skip(":") {
		left := len(s.rest)
		second, _ = s.int(2)
		padded := left-len(s.rest) == 2
		if s.fraction(); padded && second < 60 {
			c.seconds = secondsPart{left, len(s.rest), 60}
		}
	}
	if len(s.rest) >= 2 {
		ahead := scanner{strings.TrimPrefix(s.rest, "\u202f")} // the narrow space of recent locale data
		ahead.spaces()
		word := ahead.word()
		if pm := strings.EqualFold(word, "pm"); pm || strings.EqualFold(word, "am") {
			if hour > 12 && !pm {
				return false
			}
			if *s, hour = ahead, hour%12; pm {
				hour += 12
			}
		}
	}
	c.second = hour*3600 + minute*60 + min(second, 59) // a leap second stays in its day
	return digits > 0 && minuteDigits == 2 && hour < 24 && minute < 60 && second <= 60
}

// zone reads UTC by one of its names, an offset, or both. Other abbreviations, such as IST, have several meanings.
func (s *scanner) zone(c *civil) bool {
	s.spaces()
	if word := s.word(); word != "" {
		if c.zoned = word == "Z" || word == "z" || word == "UTC" || word == "GMT"; !c.zoned {
			return false
		}
	}
	west := strings.HasPrefix(s.rest, "-")
	if !s.skip("+-") {
		return true
	}
	hours, digits := s.int(2)
	s.skip(":")
	minutes, _ := s.int(2)
	if c.zoned, c.offset = true, hours*3600+minutes*60; west {
		c.offset = -c.offset
	}
	s.spaces()
	s.word() // the offset's name, as Go prints it
	return digits > 0 && hours <= 14 && minutes < 60
}

// number reads up to most digits.
func (s *scanner) number(most int) (n int64, digits int) {
	rest := s.rest
	for digits < most && digits < len(rest) && isDigit(rest[digits]) {
		n = n*10 + int64(rest[digits]-'0')
		digits++
	}
	s.rest = rest[digits:]
	return n, digits
}

func (s *scanner) int(most int) (n, digits int) {
	value, digits := s.number(most)
	return int(value), digits
}

// fraction reads a decimal point or comma and returns the digits after it.
func (s *scanner) fraction() string {
	if !s.skip(".,") {
		return ""
	}
	start := s.rest
	_, digits := s.number(len(start))
	return start[:digits]
}

func (s *scanner) word() string {
	n := 0
	for n < len(s.rest) && isLetter(s.rest[n]) {
		n++
	}
	word := s.rest[:n]
	s.rest = s.rest[n:]
	return word
}

// skip reads one byte if it is among those given.
func (s *scanner) skip(among string) bool {
	for i := range len(among) {
		if s.rest != "" && s.rest[0] == among[i] {
			s.rest = s.rest[1:]
			return true
		}
	}
	return false
}

func (s *scanner) spaces() {
	for s.rest != "" && s.rest[0] == ' ' {
		s.rest = s.rest[1:]
	}
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// MonthNamed returns the number of a month from three or more letters of its English name, or 0.
func MonthNamed(word string) int {
	const short = "janfebmaraprmayjunjulaugsepoctnovdec"
	if len(word) < 3 {
		return 0
	}
	i := strings.Index(short, string([]byte{word[0] | 0x20, word[1] | 0x20, word[2] | 0x20}))
	if month := i/3 + 1; i%3 == 0 && (len(word) == 3 || abbreviates(word, time.Month(month).String())) {
		return month
	}
	return 0
}

// IsWeekday reports whether word is three or more letters of the English name of a weekday.
func IsWeekday(word string) bool {
	for weekday := range time.Weekday(7) {
		if abbreviates(word, weekday.String()) {
			return true
		}
	}
	return false
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}
