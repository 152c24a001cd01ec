package geo

import (
	"fmt"
	"math"
)

// A Box is the area between two parallels and two meridians, in degrees. It
// runs east from West to East, so West > East crosses the antimeridian.
type Box struct{ South, West, North, East float64 }

// Validate returns an error wrapping [ErrInvalid] unless both corners are on
// Earth and South is not above North.
func (b Box) Validate() error {
	if err := (Point{b.South, b.West}).Validate(); err != nil {
		return err
	}
	if err := (Point{b.North, b.East}).Validate(); err != nil {
		return err
	}
	if b.South > b.North {
		return fmt.Errorf("%w: box's south %v is above its north %v", ErrInvalid, b.South, b.North)
	}
	return nil
}

// Contains reports whether p is inside b or on its edge. Longitudes 180 and
// -180 are the same meridian.
func (b Box) Contains(p Point) bool {
	onAntimeridian := math.Abs(p.Lng) == 180
	spansLng := b.spans(p.Lng) || onAntimeridian && b.spans(-p.Lng)
	return spansLng && b.South <= p.Lat && p.Lat <= b.North
}

// spans reports whether a longitude is between b's sides.
func (b Box) spans(lng float64) bool {
	if b.West > b.East {
		return b.West <= lng || lng <= b.East
	}
	return b.West <= lng && lng <= b.East
}

// Center returns the point halfway between the box's edges.
func (b Box) Center() Point {
	lng := (b.West + b.East) / 2
	if b.West > b.East {
		lng -= math.Copysign(180, lng) // the mean of the sides is on the far side of the Earth
	}
	return Point{(b.South + b.North) / 2, lng}
}

// Distance returns the metres from p to the nearest point of b.
func (b Box) Distance(p Point) float64 {
	if b.spans(p.Lng) {
		return Distance(p, Point{b.clampLat(p.Lat), p.Lng})
	}
	// The nearest point is on a side: at a corner, or where the great circle
	// from p meets that side's meridian at a right angle.
	nearest := math.Inf(1)
	sinLat, cosLat := math.Sincos(p.Lat * radiansPerDegree)
	for _, lng := range [...]float64{b.West, b.East} {
		footLat := math.Atan2(sinLat, cosLat*math.Cos((lng-p.Lng)*radiansPerDegree)) / radiansPerDegree
		for _, lat := range [...]float64{b.South, b.North, b.clampLat(footLat)} {
			nearest = min(nearest, Distance(p, Point{lat, lng}))
		}
	}
	return nearest
}

func (b Box) clampLat(lat float64) float64 { return min(max(lat, b.South), b.North) }
