package cpu

import "github.com/telltale-privacy/telltale/internal/nn/cpu/winograd"

const (
	tile   = winograd.Tile
	points = winograd.Points

	// skew keeps the rows of different points from competing for one set of the cache.
	skew = 32
	// overrun is how many rows multiplyFactors may go past the last point's.
	// What it writes past any other point's is overwritten by the next.
	overrun = 32
)

// pointRows holds, for each of Winograd's points, a row for each tile.
type pointRows struct {
	values                  []float32
	tiles, channels, stride int
}

func newPointRows(buffer *[]float32, tiles, channels int) pointRows {
	stride := tiles*channels + skew
	return pointRows{resize(buffer, points*stride+overrun*channels), tiles, channels, stride}
}

func (r pointRows) at(point int) []float32 { return r.values[point*r.stride:][:r.tiles*r.channels] }

func (r pointRows) part(first, tiles int) pointRows {
	return pointRows{r.values[first*r.channels:], tiles, r.channels, r.stride}
}

// mix takes the first tiles of rows to the points.
func (r pointRows) mix(kernel func(mix), rows []float32) {
	kernel(mix{
		tiles: r.tiles, channels: r.channels,
		dst: r.values, dstTile: r.channels, dstRow: r.stride,
		src: rows, srcTile: tile * r.channels, srcRow: r.channels,
	})
}

// unmix takes the points back to rows.
func (r pointRows) unmix(kernel func(mix), rows []float32) {
	kernel(mix{
		tiles: r.tiles, channels: r.channels,
		dst: rows, dstTile: tile * r.channels, dstRow: r.channels,
		src: r.values, srcTile: r.channels, srcRow: r.stride,
	})
}

// clear sets the tiles to zero.
func (r pointRows) clear() {
	for p := range points {
		clear(r.at(p))
	}
}
