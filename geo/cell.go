package geo

import "github.com/mmcloughlin/geohash"

// A cell is a geohash as a row and column in the grid of its length, counted
// from the south-west.
//
// A geohash's bits halve longitude and latitude alternately, five to a character,
// so a shorter hash is the same row and column with their low bits dropped.
// Neighbours and covers are worked out on these integers, where the poles and
// the antimeridian are plain to see. Package geohash, which wraps latitude 90
// to the South Pole and rounds differently from one processor to another, is
// only ever given the centre of a cell.
type cell struct {
	row, col int64
	chars    int
}

const (
	// axisBits is how many bits of each axis a hash of MaxChars holds.
	axisBits = 5 * MaxChars / 2
	// lastIndex is the last row and the last column of the smallest cells.
	lastIndex = 1<<axisBits - 1
)

// A hash's first bit is of longitude, so of an odd number of bits the columns get one more.
func rowBits(chars int) int { return 5 * chars / 2 }
func colBits(chars int) int { return (5*chars + 1) / 2 }

// cellAt returns the smallest cell that holds a valid point.
func cellAt(p Point) cell {
	return cell{
		row:   min(gridIndex(p.Lat, 90), lastIndex),
		col:   min(gridIndex(p.Lng, 180), lastIndex),
		chars: MaxChars,
	}
}

// gridIndex returns the row or column that holds degrees, on an axis that runs from
// -maxDegrees to maxDegrees. Degrees beyond either end give an index beyond that end.
func gridIndex(degrees, maxDegrees float64) int64 {
	cellDegrees := 2 * maxDegrees / (1 << axisBits)
	index := int64((degrees + maxDegrees) / cellDegrees)
	// The sum may have rounded up to an edge. Edges themselves are exact floats.
	if float64(index)*cellDegrees-maxDegrees > degrees {
		index--
	}
	return index
}

// parent returns the cell of a hash's first chars characters.
func (c cell) parent(chars int) cell {
	return cell{
		row:   c.row >> (rowBits(c.chars) - rowBits(chars)),
		col:   c.col >> (colBits(c.chars) - colBits(chars)),
		chars: chars,
	}
}

// wrapped brings a column beyond the antimeridian back onto the grid.
func (c cell) wrapped() cell {
	columns := int64(1) << colBits(c.chars)
	c.col &= columns - 1 // modulo a power of two, and never negative
	return c
}

// appendNeighbors appends the cells around c, clockwise from north. None lies beyond a pole.
func (c cell) appendNeighbors(dst []cell) []cell {
	for _, d := range [...]struct{ north, east int64 }{
		{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1},
	} {
		row := c.row + d.north
		if 0 <= row && row < 1<<rowBits(c.chars) {
			dst = append(dst, cell{row, c.col + d.east, c.chars}.wrapped())
		}
	}
	return dst
}

func (c cell) box() Box {
	height := 180 / float64(int64(1)<<rowBits(c.chars))
	width := 360 / float64(int64(1)<<colBits(c.chars))
	south := float64(c.row)*height - 90
	west := float64(c.col)*width - 180
	return Box{south, west, south + height, west + width}
}

// bits returns the cell's geohash as a number.
func (c cell) bits() uint64 {
	p := c.box().Center()
	return geohash.EncodeIntWithPrecision(p.Lat, p.Lng, uint(5*c.chars))
}

// bitRange returns the range, end excluded, of the full-length hashes inside c:
// those that start with c's own.
func (c cell) bitRange() (start, end uint64) {
	prefix := c.bits()
	suffixBits := 5 * (MaxChars - c.chars)
	return prefix << suffixBits, (prefix + 1) << suffixBits
}

func (c cell) String() string { return geohash.ConvertIntToString(c.bits(), uint(c.chars)) }
