package trace

// EditDistance returns the Levenshtein distance between two direction sequences: the fewest cells
// to insert, delete or turn around to make one into the other.
//
// It uses Myers's bit-parallel algorithm (JACM 1999), which fills in 64 rows of the usual table at once.
func EditDistance(a, b []int8) int {
	// A block is 64 rows of the current column, as the differences between each row and the one above.
	type block struct{ outgoing, up, down uint64 }
	blocks := make([]block, (len(a)+63)/64)
	for i, direction := range a {
		blocks[i/64].up |= 1 << (i % 64)
		if direction == Outgoing {
			blocks[i/64].outgoing |= 1 << (i % 64)
		}
	}
	if len(a) == 0 {
		return len(b)
	}

	distance, lastRow := len(a), uint(len(a)-1)%64
	for _, direction := range b {
		var flip uint64
		if direction != Outgoing {
			flip = ^flip
		}
		// The same differences from the column on the left. The top row always rises by 1.
		var rises, falls uint64
		carriedRise, carriedFall := uint64(1), uint64(0)
		for i := range blocks {
			k := &blocks[i]
			match := k.outgoing ^ flip
			vertical := match | k.down
			match |= carriedFall
			horizontal := (((match & k.up) + k.up) ^ k.up) | match
			rises, falls = k.down|^(horizontal|k.up), k.up&horizontal
			risesAbove, fallsAbove := rises<<1|carriedRise, falls<<1|carriedFall
			k.up, k.down = fallsAbove|^(vertical|risesAbove), risesAbove&vertical
			carriedRise, carriedFall = rises>>63, falls>>63
		}
		distance += int(rises>>lastRow&1) - int(falls>>lastRow&1)
	}
	return distance
}
