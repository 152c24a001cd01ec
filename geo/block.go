package geo

import "math"

// A block is a rectangle of cells, corners included. Its columns are not
// wrapped: they run past either end of the grid to cross the antimeridian.
type block struct{ southWest, northEast cell }

// padded widens a radius by more than rounding can take from a distance, so
// that no shortcut rules out a point that [Distance] would admit.
func padded(meters float64) float64 { return meters*(1+1e-7) + 1e-6 }

// blockAround returns the block of smallest cells that holds a circle.
func blockAround(center Point, meters float64) block {
	angle := min(padded(meters)/EarthRadius, math.Pi)
	dLat := angle / radiansPerDegree
	b := block{
		southWest: cell{row: max(gridIndex(center.Lat-dLat, 90), 0), col: 0, chars: MaxChars},
		northEast: cell{row: min(gridIndex(center.Lat+dLat, 90), lastIndex), col: lastIndex, chars: MaxChars},
	}
	// A circle that reaches a pole spans every longitude. Any other lies between
	// the two meridians tangent to it.
	if math.Abs(center.Lat)+dLat < 90 {
		sinDLng := math.Sin(angle) / math.Cos(center.Lat*radiansPerDegree)
		dLng := math.Asin(min(sinDLng, 1)) / radiansPerDegree
		b.southWest.col = gridIndex(center.Lng-dLng, 180)
		b.northEast.col = gridIndex(center.Lng+dLng, 180)
	}
	return b
}

// parent returns the block of cells of the given length that holds b.
func (b block) parent(chars int) block {
	return block{b.southWest.parent(chars), b.northEast.parent(chars)}
}

// size returns the number of cells in b.
func (b block) size() int64 {
	rows := b.northEast.row - b.southWest.row + 1
	cols := b.northEast.col - b.southWest.col + 1
	return rows * cols
}

// overlaps reports whether any of c is in b, which is made of smallest cells.
func (b block) overlaps(c cell) bool {
	b = b.parent(c.chars)
	if c.row < b.southWest.row || c.row > b.northEast.row {
		return false
	}
	// Count columns east from b's western edge, round the Earth if need be.
	c.col -= b.southWest.col
	return c.wrapped().col <= b.northEast.col-b.southWest.col
}

func (b block) appendCells(dst []cell) []cell {
	for row := b.southWest.row; row <= b.northEast.row; row++ {
		for col := b.southWest.col; col <= b.northEast.col; col++ {
			dst = append(dst, cell{row, col, b.southWest.chars}.wrapped())
		}
	}
	return dst
}

// nineCellChars returns the greatest length at which the center's cell and its
// neighbours hold all of b, or 0 if there is none. Every shorter length holds b too.
func (b block) nineCellChars(center cell) int {
	for chars := MaxChars; chars > 0; chars-- {
		c, around := center.parent(chars), b.parent(chars)
		rowsAway := max(c.row-around.southWest.row, around.northEast.row-c.row)
		colsAway := max(c.col-around.southWest.col, around.northEast.col-c.col)
		if rowsAway <= 1 && colsAway <= 1 {
			return chars
		}
	}
	return 0
}
