// Package splitmix derives random numbers by hashing keys, with the mixer of SplitMix64 (Steele, Lea and Flood, 2014).
// Unlike a sequential generator, it gives the same numbers in whatever order they are asked for.
package splitmix

// A Hash is 64 pseudorandom bits. Start from any number, such as a seed.
type Hash uint64

// Mix returns the hash of h and a key.
func (h Hash) Mix(key uint64) Hash {
	z := uint64(h) + (key+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return Hash(z ^ z>>31)
}

// Float64 returns a number in the open interval (0, 1).
func (h Hash) Float64() float64 { return (float64(h>>12) + 0.5) / (1 << 52) }

// IntN returns a number from 0 to n-1.
func (h Hash) IntN(n int) int { return int(uint64(h>>32) * uint64(n) >> 32) }

// OfRequest hashes a request's user and time. The sum over a host's requests identifies it whatever its name or number.
func OfRequest(user uint32, unix int64) Hash { return Hash(0).Mix(uint64(user)).Mix(uint64(unix)) }
