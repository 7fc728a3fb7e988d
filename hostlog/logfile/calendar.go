package logfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/result"
)

// A calendar settles the dates that only the whole log can: those with no year, and those such as 03/04/2024.
// Their requests wait in a backlog until all is read.
type calendar struct {
	options *Options
	backlog backlog

	orderPlace [MonthFirst + 1]string // the first date that can only be in each order
	undecided  string                 // the first file with a date that can be in either

	years    []year
	lastYear int // the latest that was assumed, or 0
}

// A year is one calendar year of one file whose times name none.
type year struct {
	number     int // counts from the file's first line, until the file ends
	hasLeapDay bool
}

// years follows the year-less times of one file.
type years struct {
	index    map[int]int32 // into calendar.years, by number
	number   int           // of the latest line
	previous int64         // the stamp of the latest line

	endNumber int // of the file's latest time
	end       int64
}

const day = 24 * 60 * 60

// Year-less stamps lie in a leap year, so that every date has one.
const (
	leapYear     = 2000
	leapDayStart = 951782400 // of February 29
)

// learnOrder takes note of the dates in b that have one possible order.
func (c *calendar) learnOrder(b *batch, f *file) error {
	for order, line := range b.orderLine {
		if line > 0 && c.orderPlace[order] == "" {
			c.orderPlace[order] = place(f.Path, f.line+line)
		}
	}
	if c.orderPlace[DayFirst] != "" && c.orderPlace[MonthFirst] != "" {
		return fmt.Errorf("%s has the day before the month, but %s has the month before the day; "+
			"write all dates in one order", c.orderPlace[DayFirst], c.orderPlace[MonthFirst])
	}
	return nil
}

// hold keeps the doubtful requests of b until their dates are settled, and returns the others.
func (c *calendar) hold(b *batch, f *file) ([]hostlog.Request, error) {
	if len(b.doubts) == 0 {
		return b.requests, nil
	}
	dated, next := b.requests[:0], 0
	for _, d := range b.doubts {
		h := held{b.requests[d.request], d.at.doubt, d.at.monthFirst}
		if h.doubt == whichYear {
			h.detail = c.yearOf(h.Time, &f.years)
		} else if c.undecided == "" {
			c.undecided = f.Path
		}
		if err := c.backlog.add(h); err != nil {
			return nil, err
		}
		dated, next = append(dated, b.requests[next:d.request]...), d.request+1
	}
	return append(dated, b.requests[next:]...), nil
}

// yearOf returns the index of the year of a file's next time. Lines may be a little out of order, even at New Year.
func (c *calendar) yearOf(t int64, y *years) int32 {
	switch step := t - y.previous; {
	case y.index == nil:
		y.index = map[int]int32{}
	case step < -183*day:
		y.number++
	case step > 335*day:
		y.number--
	}
	y.previous = t
	if y.number > y.endNumber || y.number == y.endNumber && t > y.end {
		y.endNumber, y.end = y.number, t
	}
	i, ok := y.index[y.number]
	if !ok {
		i = int32(len(c.years))
		y.index[y.number], c.years = i, append(c.years, year{number: y.number})
	}
	if t >= leapDayStart && t < leapDayStart+day {
		c.years[i].hasLeapDay = true
	}
	return i
}

// endFile gives f's year-less times their years, so that the last of them falls shortly before f was last changed.
func (c *calendar) endFile(f *file) error {
	if f.years.index == nil {
		return nil
	}
	anchor := c.options.LastDay
	if anchor.IsZero() && f.ModTime.Year() > 1980 { // archives write 1970 or 1980 for unknown
		anchor = f.ModTime
	}
	if anchor = cmp.Or(anchor, c.options.Now); anchor.IsZero() {
		return fmt.Errorf("%s: the times have no year; say when the log ends with --last-day", f.Path)
	}
	anchor = anchor.UTC().Add(48 * time.Hour) // the log's clock may be in any zone
	last := anchor.Year()
	if inYear(f.years.end, last, time.UTC) > anchor.Unix() {
		last--
	}
	for _, i := range f.years.index {
		c.years[i].number += last - f.years.endNumber
	}
	return nil
}

// inYear moves a year-less stamp to a year and a zone.
func inYear(t int64, year int, zone *time.Location) int64 {
	_, month, dayOfMonth := time.Unix(t, 0).UTC().Date()
	return time.Date(year, month, dayOfMonth, 0, 0, int(t%day), 0, zone).Unix()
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
			c.lastYear = max(c.lastYear, c.years[i].number)
		}
		return nil
	}
	return errors.New("the times have no year, and no choice of years fits February 29; say when the log ends with --last-day")
}

// release passes the waiting requests to sink, with their dates settled.
func (c *calendar) release(ctx context.Context, sink func([]hostlog.Request)) error {
	if c.undecided != "" && c.order() == FromData {
		return fmt.Errorf("%s: the date order is ambiguous: every date can be read day first or month first; "+
			"settle it with --date-order dmy or --date-order mdy", c.undecided)
	}
	if err := c.fitLeapDays(); err != nil {
		return err
	}
	var previous held
	var settled int64
	return c.backlog.drain(ctx, sink, func(h held) int64 {
		if h.Time != previous.Time || h.detail != previous.detail || h.doubt != previous.doubt {
			previous, settled = h, c.settle(h)
		}
		return settled
	})
}

func (c *calendar) settle(h held) int64 {
	switch {
	case h.doubt == whichYear:
		return inYear(h.Time, c.years[h.detail].number, c.options.zone())
	case c.order() == MonthFirst:
		return h.Time + int64(h.detail)
	}
	return h.Time
}

func (c *calendar) order() DateOrder {
	for order, place := range c.orderPlace {
		if place != "" {
			return DateOrder(order)
		}
	}
	return c.options.DateOrder
}

func (c *calendar) annotate(r *result.Result) {
	if order := c.order(); order != FromData {
		r.Set("date_order", [...]string{DayFirst: "dmy", MonthFirst: "mdy"}[order])
	}
	if c.lastYear != 0 {
		r.Set("last_year", c.lastYear)
		if c.options.LastDay.IsZero() {
			r.Warnf("the times have no year; the log is taken to end in %d, which --last-day changes", c.lastYear)
		}
	}
}

func (c *calendar) close() { c.backlog.close() }
