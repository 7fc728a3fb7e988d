package logfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Year-less stamps lie in a leap year, so that every date has one.
const (
	leapYear     = 2000
	leapDayStart = 951782400 // of February 29
)

// A year is one calendar year of one file whose times name none.
type year struct {
	number     int // counts from the file's first line, until the file ends
	hasLeapDay bool
}

// A yearlessFile follows the year-less times of one file.
type yearlessFile struct {
	index              map[int]int32 // into calendar.years, by number
	start, latest, end moment        // latest is that of the latest line
	latestIndex        int32
	changed            time.Time // set when the file ends
}

// A moment is a year-less stamp in one of a file's years, which count from its first line.
type moment struct {
	number int
	stamp  int64
}

func (m moment) before(other moment) bool {
	return m.number < other.number || m.number == other.number && m.stamp < other.stamp
}

// yearOf returns the index of the year of a file's next time. Lines may be a little out of order, even at New Year.
func (c *calendar) yearOf(t int64, y *yearlessFile) int32 {
	now := moment{y.latest.number, t}
	switch step := t - y.latest.stamp; {
	case y.index == nil:
		y.index, y.start, y.end = map[int]int32{}, now, now
	case step == 0:
		return y.latestIndex
	case step < -183*day:
		now.number++
	case step > 335*day:
		now.number--
	}
	if y.end.before(now) {
		y.end = now
	} else if now.before(y.start) {
		y.start = now
	}
	i, ok := y.index[now.number]
	if !ok {
		i = int32(len(c.years))
		y.index[now.number], c.years = i, append(c.years, year{number: now.number})
	}
	if t >= leapDayStart && t < leapDayStart+day {
		c.years[i].hasLeapDay = true
	}
	y.latest, y.latestIndex = now, i
	return i
}

// endFile gives f's year-less times their years, so that the last of them falls shortly before f was last changed.
func (c *calendar) endFile(f *file) error {
	y := f.yearless
	if y.index == nil {
		return nil
	}
	if y.changed = c.options.LastDay; y.changed.IsZero() && f.ModTime.Year() > 1980 { // archives write 1970 or 1980 for unknown
		y.changed = f.ModTime
	}
	if y.changed = cmp.Or(y.changed, c.options.Now); y.changed.IsZero() {
		return fmt.Errorf("%s: the times have no year; say when the log ends with --last-day", f.Path)
	}
	anchor := y.changed.UTC().Add(48 * time.Hour) // the log's clock may be in any zone
	last := anchor.Year()
	if inYear(y.end.stamp, last, time.UTC) > anchor.Unix() {
		last--
	}
	c.shift(&y, last-y.end.number)
	c.yearless = append(c.yearless, &y)
	return nil
}

func (c *calendar) shift(y *yearlessFile, years int) {
	for _, i := range y.index {
		c.years[i].number += years
	}
}

// unix returns where a moment of a file lies as things stand.
func (c *calendar) unix(y *yearlessFile, m moment) int64 {
	return inYear(m.stamp, c.years[y.index[m.number]].number, time.UTC)
}

// inYear moves a year-less stamp to a year and a zone.
func inYear(t int64, year int, zone *time.Location) int64 {
	_, month, dayOfMonth := time.Unix(t, 0).UTC().Date()
	return time.Date(year, month, dayOfMonth, 0, 0, int(t%day), 0, zone).Unix()
}

// rejoin mends a rotated log that was copied on one of its own dates in a later year. Its first files then seem new,
// and the rest a year old.
func (c *calendar) rejoin() {
	files := c.yearless
	if len(files) < 2 || !c.options.LastDay.IsZero() {
		return
	}
	slices.SortFunc(files, func(a, b *yearlessFile) int { return cmp.Compare(c.unix(a, a.end), c.unix(b, b.end)) })
	oldest, newest := files[0], files[len(files)-1]
	end := c.unix(newest, newest.end)
	if pause := c.unix(oldest, oldest.start) + 365*day - end; max(pause, -pause) > 31*day || oldest.changed.Unix() < end-31*day {
		return
	}
	for i := 1; i < len(files); i++ {
		if c.unix(files[i], files[i].start)-c.unix(files[i-1], files[i-1].end) > 183*day {
			for _, y := range files[i:] {
				c.shift(y, -1)
			}
			return
		}
	}
}

// fitLeapDays moves the whole log back by the fewest years that put each February 29 in a leap year.
// A copy of a log is often newer than its last line.
func (c *calendar) fitLeapDays() error {
	for back := range 8 {
		if slices.ContainsFunc(c.years, func(y year) bool { return y.hasLeapDay && daysIn(2, y.number-back) == 28 }) {
			continue
		}
		for i := range c.years {
			c.years[i].number -= back
		}
		return nil
	}
	return errors.New("the times have no year, and no choice of years fits February 29; say when the log ends with --last-day")
}

// lastYear returns the latest year that was assumed, or 0. It is sure if a file ends within a week of its last change.
func (c *calendar) lastYear() (last int, sure bool) {
	for _, y := range c.yearless {
		last = max(last, c.years[y.index[y.end.number]].number)
		sure = sure || y.changed.Unix()-c.unix(y, y.end) < 7*day
	}
	return last, sure
}
