package logtime

import (
	"context"
	"fmt"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/internal/hint"
	"github.com/telltale-privacy/telltale/result"
)

// A Calendar settles the dates that only the whole log can: those with no year, and those such as 03/04/2024.
// Their requests wait in a backlog until all is read.
type Calendar struct {
	Options *Options
	backlog backlog

	orderPlace [MonthFirst + 1]string // the first date that can only be in each order
	undecided  string                 // the first file with a date that can be in either

	runs      []run
	firstRun  int // of the file that is being read
	yearless  []yearlessFile
	clockless int // requests in stray runs
}

// A Sink takes requests, each with a number that was held with it. It may change both.
type Sink func(requests []hostlog.Request, extras []uint32) error

// LearnOrder takes note of the place of a date that has one possible order.
func (c *Calendar) LearnOrder(order Order, place string) error {
	if c.orderPlace[order] == "" {
		c.orderPlace[order] = place
	}
	if c.orderPlace[DayFirst] != "" && c.orderPlace[MonthFirst] != "" {
		return fmt.Errorf("%s has the day before the month, but %s has the month before the day; "+
			"write all dates in one order", c.orderPlace[DayFirst], c.orderPlace[MonthFirst])
	}
	return nil
}

// Hold keeps the next request of the file at path whose stamp is not certain.
func (c *Calendar) Hold(path string, request hostlog.Request, extra uint32, at Stamp) error {
	h := held{request, extra, at.doubt, at.monthFirst}
	if at.doubt == whichYear {
		h.detail = c.runOf(at.Unix)
	} else if c.undecided == "" {
		c.undecided = path
	}
	return c.backlog.add(h)
}

// Release passes the waiting requests to sink, with their dates settled.
func (c *Calendar) Release(ctx context.Context, sink Sink) error {
	if c.undecided != "" && c.order() == FromData {
		return hint.Wrap(fmt.Errorf("%s: the date order is ambiguous: every date can be read day first or month first", c.undecided),
			hint.DateOrder{})
	}
	c.rejoin()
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

func (c *Calendar) settle(h held) int64 {
	switch {
	case h.doubt == whichYear && c.runs[h.detail].stray:
		return inYear(c.runs[h.detail].first, c.runs[h.detail].year, c.Options.zone())
	case h.doubt == whichYear:
		return inYear(h.Time, c.runs[h.detail].year, c.Options.zone())
	case c.order() == MonthFirst:
		return h.Time + int64(h.detail)
	}
	return h.Time
}

func (c *Calendar) order() Order {
	for order, place := range c.orderPlace {
		if place != "" {
			return Order(order)
		}
	}
	return c.Options.Order
}

// Annotate adds to r what had to be assumed.
func (c *Calendar) Annotate(r *result.Result) {
	if order := c.order(); order != FromData {
		r.Set("date_order", [...]string{DayFirst: "dmy", MonthFirst: "mdy"}[order])
	}
	if last, sure := c.lastYear(); last != 0 {
		r.Set("last_year", last)
		if !sure && c.Options.LastDay.IsZero() {
			hint.Warn(r, hint.LastDay{}, "the times have no year, and the log is taken to end in %d", last)
		}
	}
	if c.clockless > 0 {
		r.Warnf("requests that were logged before the server's clock was set count at the time of the lines around them: %d", c.clockless)
	}
}

// Close frees the backlog.
func (c *Calendar) Close() { c.backlog.close() }
