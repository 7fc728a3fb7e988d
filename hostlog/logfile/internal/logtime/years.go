package logtime

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/hint"
)

// A yearlessFile is a file whose times name no year, once it is read.
type yearlessFile struct {
	from, to      int // its runs
	opens, closes int // the runs with its earliest and its latest time
	changed       time.Time
}

// EndFile gives the year-less times of a file their years, so that the last of them falls shortly before the file
// was last changed.
func (c *Calendar) EndFile(path string, modified time.Time) error {
	y := yearlessFile{from: c.firstRun, to: len(c.runs), changed: c.Options.LastDay}
	if c.firstRun = y.to; y.from == y.to {
		return nil
	}
	if y.changed.IsZero() && modified.Year() > 1980 { // archives write 1970 or 1980 for unknown
		y.changed = modified
	}
	if y.changed = cmp.Or(y.changed, c.Options.Now); y.changed.IsZero() {
		return hint.Wrap(fmt.Errorf("%s: the times have no year", path), hint.LastDay{})
	}
	sound := c.countYears(y.from, y.changed)
	y.opens = slices.MinFunc(sound, func(a, b int) int {
		return cmp.Or(c.runs[a].year-c.runs[b].year, cmp.Compare(c.runs[a].earliest, c.runs[b].earliest))
	})
	y.closes = slices.MaxFunc(sound, func(a, b int) int {
		return cmp.Or(c.runs[a].year-c.runs[b].year, cmp.Compare(c.runs[a].latest, c.runs[b].latest))
	})
	anchor := y.changed.UTC().Add(48 * time.Hour) // the log's clock may be in any zone
	last := anchor.Year()
	if inYear(c.runs[y.closes].latest, last, time.UTC) > anchor.Unix() {
		last--
	}
	c.shift(y, last-c.runs[y.closes].year)
	c.yearless = append(c.yearless, y)
	return nil
}

func (c *Calendar) shift(y yearlessFile, years int) {
	for i := y.from; i < y.to; i++ {
		c.runs[i].year += years
	}
}

// start and end return where a file lies as things stand.
func (c *Calendar) start(y yearlessFile) int64 {
	return inYear(c.runs[y.opens].earliest, c.runs[y.opens].year, time.UTC)
}

func (c *Calendar) end(y yearlessFile) int64 {
	return inYear(c.runs[y.closes].latest, c.runs[y.closes].year, time.UTC)
}

// inYear moves a year-less stamp to a year and a zone.
func inYear(t int64, year int, zone *time.Location) int64 {
	_, month, dayOfMonth := time.Unix(t, 0).UTC().Date()
	return time.Date(year, month, dayOfMonth, 0, 0, int(t%day), 0, zone).Unix()
}

// rejoin mends a rotated log that was copied on one of its own dates in a later year. Its first files then seem new,
// and the rest a year old.
func (c *Calendar) rejoin() {
	files := c.yearless
	if len(files) < 2 || !c.Options.LastDay.IsZero() {
		return
	}
	slices.SortFunc(files, func(a, b yearlessFile) int { return cmp.Compare(c.end(a), c.end(b)) })
	oldest, end := files[0], c.end(files[len(files)-1])
	if pause := c.start(oldest) + 365*day - end; max(pause, -pause) > 31*day || oldest.changed.Unix() < end-31*day {
		return
	}
	for i := 1; i < len(files); i++ {
		if c.start(files[i])-c.end(files[i-1]) > 183*day {
			for _, y := range files[i:] {
				c.shift(y, -1)
			}
			return
		}
	}
}

// fitLeapDays moves the whole log back by the fewest years that put each February 29 in a leap year.
// A copy of a log is often newer than its last line.
func (c *Calendar) fitLeapDays() error {
	for back := range 8 {
		if !slices.ContainsFunc(c.runs, func(r run) bool { return r.hasLeapDay && daysIn(2, r.year-back) == 28 }) {
			c.shift(yearlessFile{to: len(c.runs)}, -back)
			return nil
		}
	}
	return hint.Wrap(errors.New("the times have no year, and no choice of years fits February 29"), hint.LastDay{})
}

// lastYear returns the latest year that was assumed, or 0. It is sure if a file ends within a week of its last change.
func (c *Calendar) lastYear() (last int, sure bool) {
	for _, y := range c.yearless {
		last = max(last, c.runs[y.closes].year)
		sure = sure || y.changed.Unix()-c.end(y) < 7*day
	}
	return last, sure
}
