package column

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/telltale-privacy/telltale/internal/seconds"
	"github.com/telltale-privacy/telltale/trace/internal/record"
)

// SinceEpoch is a whole number that only nanoseconds since 1970 reach.
const SinceEpoch = 1e17

// AreTimes tells times from sizes and marks, by magnitude. Times have fractions, or else they rise.
func AreTimes(values []float64) (times, whole bool) {
	var (
		first, last, largest float64
		rises, falls         int
	)
	for _, v := range values {
		switch v = math.Abs(v); {
		case v == last, v == 0:
			continue
		case v != math.Trunc(v):
			return true, false
		case v > last:
			rises++
		default:
			falls++
		}
		first, last, largest = cmp.Or(first, v), v, max(largest, v)
	}
	// Sizes fall as often as they rise, but a few of them may all rise by chance.
	const fewestRises, aMinute = 8, 60
	unlikeSizes := rises >= fewestRises || largest > MaxPacketSize || rises > 2 && largest <= aMinute
	return rises > 8*falls && unlikeSizes, true
}

// ScaleTimes gives a unit to times that were whole numbers. If that is 0, it tells only seconds from nanoseconds.
func ScaleTimes(r *record.Record, unit time.Duration) error {
	if len(r.Times) == 0 {
		return nil
	}
	const day = 24 * 60 * 60
	latest := slices.Max(r.Times)
	if latest >= SinceEpoch {
		return nil
	}
	r.Rebase()
	if r.Ticks, r.Unit = int64(r.Duration()), unit; r.Unit == 0 {
		if r.Unit = time.Second; latest >= seconds.Max || r.Ticks >= day {
			r.Unit = time.Nanosecond
		}
	}
	if r.Ticks >= seconds.Max*int64(time.Second/r.Unit) {
		return errors.New("its times are in another unit than those of the other files; save all in seconds")
	}
	for i := range r.Times {
		r.Times[i] = time.Duration(int64(r.Times[i]) * int64(r.Unit))
	}
	return nil
}

// CommonUnit returns the unit in which the median page load with whole-number times lasts from a moment to a few minutes,
// and whether some trace was read in another. It returns 0 if the traces are too short to be page loads.
func CommonUnit(files []*record.File) (unit time.Duration, misread bool) {
	const fewestCells = 50
	var (
		ticks []int64
		round int
		units = map[time.Duration]bool{}
	)
	for _, f := range files {
		for _, r := range f.Records {
			if r.Ticks > 0 && r.Summary.Cells >= fewestCells {
				ticks = append(ticks, r.Ticks)
			}
			if r.Ticks > 0 && r.Summary.Cells >= fewestCells && r.Ticks%1000 == 0 {
				round++
			}
			units[r.Unit] = units[r.Unit] || r.Ticks > 0
		}
	}
	if len(ticks) == 0 {
		return 0, false
	}
	slices.Sort(ticks)
	switch median := ticks[len(ticks)/2]; {
	case median >= 1e8, median >= 2e5 && 2*round > len(ticks): // made from a coarser clock
		unit = time.Nanosecond
	case median >= 2e5:
		unit = time.Microsecond
	case median >= 600:
		unit = time.Millisecond
	default:
		unit = time.Second
	}
	delete(units, unit)
	return unit, slices.Contains(slices.Collect(maps.Values(units)), true)
}

// NoteUnits says which units were taken.
func NoteUnits(files []*record.File, notes *record.Notes) {
	names := map[time.Duration]record.Problem{
		time.Nanosecond: "nanoseconds", time.Microsecond: "microseconds", time.Millisecond: "milliseconds",
	}
	for _, f := range files {
		for _, r := range f.Records {
			if name := names[r.Unit]; name != "" {
				notes.Add("traces whose times are large whole numbers were read as "+name, 1, f.Path, 0)
			}
		}
	}
}
