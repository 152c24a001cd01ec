package geo

import (
	"fmt"
	"math"
)

// MaxCoverCells is the most cells that [Cover] considers.
const MaxCoverCells = 1 << 16

// Cover returns the geohashes of the given length whose cells touch the circle,
// each once, row by row from the south-west. Every point within meters of
// center encodes to one of them. It returns [ErrInvalid] if the box around the
// circle spans more than [MaxCoverCells] cells: use a shorter length.
func Cover(center Point, meters float64, chars int) ([]string, error) {
	if err := validateCircle(center, meters); err != nil {
		return nil, err
	}
	if err := validateChars(chars); err != nil {
		return nil, err
	}
	b := blockAround(center, meters).parent(chars)
	if b.size() > MaxCoverCells {
		return nil, fmt.Errorf("%w: a radius of %v m spans %d cells of %d characters, over the limit of %d",
			ErrInvalid, meters, b.size(), chars, MaxCoverCells)
	}
	var cover []string
	for _, c := range b.appendCells(nil) {
		if c.box().Distance(center) <= padded(meters) {
			cover = append(cover, c.String())
		}
	}
	return cover, nil
}

// NineCells returns the geohash of center followed by its [Neighbors], at the
// greatest length at which together they hold the whole circle. Cells narrow
// towards the poles, so that length depends on the latitude as well as the
// radius. No nine cells hold a circle around a pole or across a continent: then
// it returns the one-character cells that do, 32 at most, still center's first.
func NineCells(center Point, meters float64) ([]string, error) {
	if err := validateCircle(center, meters); err != nil {
		return nil, err
	}
	centerCell := cellAt(center)
	bounds := blockAround(center, meters)
	return hashes(appendNineCells(nil, centerCell, bounds, bounds.nineCellChars(centerCell))), nil
}

// appendNineCells appends the center's cell of the given length, and then its
// neighbours. For length 0, which means that no nine cells hold bounds, it appends
// the center's one-character cell and then the others that bounds touches.
func appendNineCells(dst []cell, center cell, bounds block, chars int) []cell {
	center = center.parent(max(chars, 1))
	dst = append(dst, center)
	if chars > 0 {
		return center.appendNeighbors(dst)
	}
	for _, c := range bounds.parent(1).appendCells(make([]cell, 0, 32)) {
		if c != center {
			dst = append(dst, c)
		}
	}
	return dst
}

func validateCircle(center Point, meters float64) error {
	if meters < 0 || math.IsNaN(meters) {
		return fmt.Errorf("%w: radius %v is not zero or more", ErrInvalid, meters)
	}
	return center.Validate()
}
