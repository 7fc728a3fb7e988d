package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// The sizes between which growth is measured.
const (
	usualSize  = "usual"
	widerSize  = "wider"  // ten times the sites or users
	longerSize = "longer" // ten times the visits or days
)

// growth runs each case once at the usual size and at ten times that, with its report, and prints how time and memory grow.
func (b *bench) growth(ctx context.Context, selected []benchCase) error {
	const layout = "%-28s %-6s %7s %7s %7s %7s\n"
	var table strings.Builder
	var errs []error
	for _, c := range selected {
		c.command += " --html OUT/growth.html"
		usual, err := b.time(ctx, c, usualSize)
		errs = append(errs, err)
		for _, size := range []string{widerSize, longerSize} {
			if err != nil || !b.has(c, size) || ctx.Err() != nil {
				continue
			}
			m, err := b.time(ctx, c, size)
			if errs = append(errs, err); err == nil {
				fmt.Fprintf(&table, layout, c.name, size, times(m.items, usual.items), times(m.wall, usual.wall), times(m.cpu, usual.cpu),
					times(m.peak, usual.peak))
			}
		}
		if ctx.Err() != nil {
			break
		}
	}
	fmt.Printf("\nGrowth from the usual size to ten times the sites or users (wider), or the visits or days (longer):\n\n")
	fmt.Printf(layout+"%s", "case", "size", "items", "time", "CPU", "memory", &table)
	return errors.Join(errs...)
}

func times[T ~int64 | float64](large, usual T) string {
	if usual == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1fx", float64(large)/float64(usual))
}
