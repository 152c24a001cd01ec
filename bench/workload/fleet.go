package workload

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gathuni/gathuni/geo"
)

const (
	cityHalf               = 0.1     // degrees from the centre to the edge of town
	maxCityLat, maxCityLng = 80, 179 // keep a town clear of the poles and the antimeridian
	hotSpots               = 12
	spotMeters             = 800 // the standard deviation of the crowd around a hot spot
	turnRadians            = 0.4 // the standard deviation of a driver's turn in one step
	stepMeters             = 33  // four seconds at 30 km/h
	degreesPerMeter        = 180 / math.Pi / geo.EarthRadius
)

// A Fleet is a city's drivers, numbered from 0. Four in five start in one of
// twelve hot spots, the busiest of them at the centre, and the rest anywhere in town.
type Fleet struct {
	rng      *rand.Rand
	center   geo.Point
	spots    [hotSpots]geo.Point
	points   []geo.Point
	headings []float64
}

// NewFleet places the given number of drivers in a square of about 22 km around
// Banani, in Dhaka.
func NewFleet(seed uint64, drivers int) (*Fleet, error) {
	return NewFleetAround(seed, drivers, geo.Point{Lat: 23.7937, Lng: 90.4043})
}

// NewFleetAround is [NewFleet] for a town that reaches 0.1 degree each way from center,
// which may be up to 80 degrees north or south and 179 east or west.
func NewFleetAround(seed uint64, drivers int, center geo.Point) (*Fleet, error) {
	if center.Validate() != nil || math.Abs(center.Lat) > maxCityLat || math.Abs(center.Lng) > maxCityLng {
		return nil, fmt.Errorf("%w: centre %v is not within latitude ±%d and longitude ±%d", ErrInvalid, center, maxCityLat, maxCityLng)
	}
	if drivers < 1 || drivers > MaxRecords {
		return nil, fmt.Errorf("%w: %d drivers; want 1 to %d", ErrInvalid, drivers, MaxRecords)
	}
	f := &Fleet{
		rng:      rand.New(rand.NewPCG(seed, 0)),
		center:   center,
		points:   make([]geo.Point, drivers),
		headings: make([]float64, drivers),
	}
	for i := range f.spots {
		f.spots[i] = f.anywhere()
	}
	f.spots[0] = center
	for i := range f.points {
		f.points[i] = f.Rider()
		f.headings[i] = f.rng.Float64() * 2 * math.Pi
	}
	return f, nil
}

// Len returns the number of drivers.
func (f *Fleet) Len() int { return len(f.points) }

// Point returns where driver i is. Like a slice, it needs 0 <= i < Len.
func (f *Fleet) Point(i int) geo.Point { return f.points[i] }

// Move drives driver i 33 m along a wandering course, and returns the new
// position. A driver turns back at the edge of town. It needs 0 <= i < Len.
func (f *Fleet) Move(i int) geo.Point {
	p := &f.points[i]
	f.headings[i] += f.rng.NormFloat64() * turnRadians
	if math.Abs(p.Lat-f.center.Lat) > cityHalf || math.Abs(p.Lng-f.center.Lng) > cityHalf {
		f.headings[i] = math.Atan2(f.center.Lng-p.Lng, f.center.Lat-p.Lat)
	}
	east, north := math.Sincos(f.headings[i])
	*p = offset(*p, north*stepMeters, east*stepMeters)
	return *p
}

// Rider returns a new place to search from. Riders crowd where drivers do.
func (f *Fleet) Rider() geo.Point {
	if f.rng.IntN(5) == 0 {
		return f.anywhere()
	}
	u := f.rng.Float64()
	spot := f.spots[int(u*u*hotSpots)] // squaring favours the first spots
	return offset(spot, f.rng.NormFloat64()*spotMeters, f.rng.NormFloat64()*spotMeters)
}

func (f *Fleet) anywhere() geo.Point {
	return geo.Point{
		Lat: f.center.Lat + (2*f.rng.Float64()-1)*cityHalf,
		Lng: f.center.Lng + (2*f.rng.Float64()-1)*cityHalf,
	}
}

// offset moves p by so many metres.
func offset(p geo.Point, north, east float64) geo.Point {
	return geo.Point{
		Lat: p.Lat + north*degreesPerMeter,
		Lng: p.Lng + east*degreesPerMeter/math.Cos(p.Lat*math.Pi/180),
	}
}
