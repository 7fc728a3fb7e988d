package logfile

import (
	"context"
	"fmt"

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
	yearless []*yearlessFile // those that have ended
}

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
			h.detail = c.yearOf(h.Time, &f.yearless)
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

// release passes the waiting requests to sink, with their dates settled.
func (c *calendar) release(ctx context.Context, sink func([]hostlog.Request)) error {
	if c.undecided != "" && c.order() == FromData {
		return fmt.Errorf("%s: the date order is ambiguous: every date can be read day first or month first; "+
			"settle it with --date-order dmy or --date-order mdy", c.undecided)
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
	if last, sure := c.lastYear(); last != 0 {
		r.Set("last_year", last)
		if !sure && c.options.LastDay.IsZero() {
			r.Warnf("the times have no year; the log is taken to end in %d, which --last-day changes", last)
		}
	}
}

func (c *calendar) close() { c.backlog.close() }
