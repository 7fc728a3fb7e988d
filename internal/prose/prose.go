// Package prose prepares text for people: numbers in sentences, sentences in lines, and untrusted names.
package prose

import (
	"strconv"
	"strings"
	"time"
)

// Number returns n with commas between the thousands.
func Number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count returns n with its noun, such as "1 user" or "1,200 users".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Percent returns a rate as a percentage, such as "41%" or "2.6%". It rounds none to nothing, and none to all.
func Percent(rate float64) string {
	decimals := 0
	switch {
	case rate > 0 && rate < 0.001:
		return "under 0.1%"
	case rate > 0.99 && rate < 1:
		return "over 99%"
	case rate < 0.1:
		decimals = 1
	}
	return strings.TrimSuffix(strconv.FormatFloat(100*rate, 'f', decimals, 64), ".0") + "%"
}

// Duration returns d as flags take it, such as "24h" or "1h30m".
func Duration(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}
