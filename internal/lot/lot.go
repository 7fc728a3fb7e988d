// Package lot draws lots that depend on what they are drawn for, and not on when. A stream of random numbers would
// make results depend on the order of a log's rows, or on the numbers that its hosts happen to have.
package lot

// A Lot is 64 bits that pass for random. Any number will do to start from, such as a seed.
type Lot uint64

// For returns the lot that l gives to x. It is the mixer of SplitMix64 (Steele, Lea and Flood, 2014).
func (l Lot) For(x uint64) Lot {
	z := uint64(l) + (x+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return Lot(z ^ z>>31)
}

// Share returns a number between 0 and 1, and neither of those.
func (l Lot) Share() float64 { return (float64(l>>12) + 0.5) / (1 << 52) }

// Among returns a number from 0 to n-1.
func (l Lot) Among(n int) int { return int(uint64(l>>32) * uint64(n) >> 32) }

// OfUse returns a lot for one use of a host. The sum over all its uses marks a host whatever its name or number.
func OfUse(user uint32, unix int64) Lot { return Lot(0).For(uint64(user)).For(uint64(unix)) }
