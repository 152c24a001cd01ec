package geo

import (
	"fmt"
	"math"
)

// EarthRadius is the radius in metres of the sphere on which all distances are
// measured: the Earth's mean radius.
const EarthRadius = 6_371_008.8

const radiansPerDegree = math.Pi / 180

// A Point is a place on Earth, in degrees north and east.
type Point struct{ Lat, Lng float64 }

// Validate returns an error wrapping [ErrInvalid] unless the latitude is from
// -90 to 90 and the longitude from -180 to 180.
func (p Point) Validate() error {
	if math.Abs(p.Lat) <= 90 && math.Abs(p.Lng) <= 180 { // false for NaN
		return nil
	}
	return p.invalid()
}

// invalid builds the error. It is a function of its own to keep Validate small and quick.
func (p Point) invalid() error {
	if math.Abs(p.Lat) <= 90 {
		return fmt.Errorf("%w: longitude %v is not from -180 to 180", ErrInvalid, p.Lng)
	}
	return fmt.Errorf("%w: latitude %v is not from -90 to 90", ErrInvalid, p.Lat)
}

// A Hit is one result of a search.
type Hit[ID comparable] struct {
	ID    ID
	Point Point
	// Meters is the distance from the centre of the search to Point.
	Meters float64
}
