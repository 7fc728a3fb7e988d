// Package seconds converts between durations and decimal seconds. Trace files hold little else, so
// it is several times faster than strconv on plain decimals, and exact to the nanosecond.
package seconds

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"time"
)

// Max bounds the size of a number of seconds, so that the difference of two fits in a Duration.
// As a Unix time, it lies in the year 2112.
const Max = 4_500_000_000

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// ParsePrefix reads digits with an optional fraction from the start of b. It returns how many bytes
// it read, which is 0 if b starts with no such number or the number is above Max.
func ParsePrefix(b []byte) (d time.Duration, n int) {
	var whole int64
	for ; n < len(b) && b[n]-'0' <= 9; n++ {
		if whole = whole*10 + int64(b[n]-'0'); whole >= Max {
			return 0, 0
		}
	}
	if n == 0 || n == len(b) || b[n] != '.' {
		return time.Duration(whole) * time.Second, n
	}
	n++
	var fraction int64
	digits := 0
	if len(b)-n >= 8 {
		if v, ok := eightDigits(binary.LittleEndian.Uint64(b[n:])); ok {
			fraction, digits, n = v, 8, n+8
		}
	}
	for ; digits < 9 && n < len(b) && b[n]-'0' <= 9; n, digits = n+1, digits+1 {
		fraction = fraction*10 + int64(b[n]-'0')
	}
	fraction *= powersOfTen[9-digits]
	if n < len(b) && b[n]-'5' <= 4 {
		fraction++
	}
	for n < len(b) && b[n]-'0' <= 9 {
		n++
	}
	return time.Duration(whole*1e9 + fraction), n
}

// eightDigits converts eight ASCII digits at once, by joining neighbors into pairs, fours and eights.
func eightDigits(w uint64) (int64, bool) {
	const zeros = 0x3030303030303030
	if ((w+0x4646464646464646)|(w-zeros))&0x8080808080808080 != 0 {
		return 0, false
	}
	w -= zeros
	w = (w*10 + w>>8) & 0x00ff00ff00ff00ff
	w = (w*100 + w>>16) & 0x0000ffff0000ffff
	return int64((w*10000 + w>>32) & 0xffffffff), true
}

// Parse reads all of b as a number of seconds, which may have a sign or an exponent.
func Parse(b []byte) (time.Duration, bool) {
	if d, n := ParsePrefix(b); n == len(b) {
		return d, n > 0
	}
	f, err := strconv.ParseFloat(string(b), 64)
	if err != nil {
		return 0, false
	}
	return FromFloat(f)
}

// FromFloat rounds f seconds to the nanosecond. It fails for NaN and beyond Max.
func FromFloat(f float64) (time.Duration, bool) {
	if !(math.Abs(f) < Max) {
		return 0, false
	}
	return time.Duration(math.RoundToEven(f * 1e9)), true
}

// Append appends d, which must not be negative, with as few decimals as keep it exact, and at least one.
func Append(b []byte, d time.Duration) []byte {
	b = strconv.AppendInt(b, int64(d/time.Second), 10)
	point := len(b)
	b = strconv.AppendInt(b, int64(time.Second+d%time.Second), 10) // the leading 1 keeps the zeros
	b[point] = '.'
	return b[:max(len(bytes.TrimRight(b, "0")), point+2)]
}
