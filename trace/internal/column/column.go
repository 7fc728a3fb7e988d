// Package column works out what the numbers in a trace's file stand for, since no format says:
// times and their unit, sizes, or the marks of dummy cells.
package column
