package quadtree

import (
	"math"

	"github.com/gathuni/gathuni/geo"
)

// A circle is the part of the sphere in which a search still looks. It rules out cells
// and points by lower bounds on their distance, which cost far less than geo.Distance.
// What is not ruled out is then measured exactly.
//
// The bounds come from an equirectangular projection: a flat map on which a step east is
// shorter than a step north by the cosine of some latitude, so that Pythagoras gives
// distances. The map uses the circle's latitude nearest the pole, where steps east are
// shortest. No distance inside the circle is then longer on the map than on the sphere,
// so whatever is outside the circle on the map is outside it on the sphere too.
//
// For example, at latitude 60 a step east is half a step north. A circle of 1 km has a
// radius of 89,932 steps and reaches latitude 60.009, so the map's scale is 0.4998. A point
// 120,000 steps east and 70,000 north is at least √(59,976² + 70,000²) = 92,180 steps
// away, and is ruled out.
//
// Unless their names say metres, all lengths here are in steps north.
type circle struct {
	flatMap
	cosLat float64 // at most the cosine of the centre's latitude
	radius float64
	// The corners of the circle's bounding box.
	southWest, northEast coord
}

type flatMap struct {
	x, y float64 // the centre, not rounded to the grid
	// scale is the length of a step east. It is 0 if the circle crosses a pole or the
	// antimeridian, which no flat map can show. Then only latitude counts.
	scale float64
}

// squared returns the square of the distance from the centre to p.
func (m flatMap) squared(p coord) float64 {
	dx := (float64(p.x) - m.x) * m.scale
	dy := float64(p.y) - m.y
	return dx*dx + dy*dy
}

func newCircle(center geo.Point) circle {
	x, y := center.Lng*stepsPerDegree, center.Lat*stepsPerDegree
	return circle{flatMap: flatMap{x: x, y: y}, cosLat: cosLowerBound(y * radiansPerStep)}
}

// cosLowerBound returns at most the cosine of a latitude, and within a millionth of it. That is
// all that a lower bound needs. A Taylor series that ends on a negative term falls short.
func cosLowerBound(radians float64) float64 {
	t2 := radians * radians
	t4 := t2 * t2
	return max(1+t4*(1.0/24+t4*(1.0/40320))-t2*(1.0/2+t4*(1.0/720+t4*(1.0/3628800))), 0)
}

// stepsFor converts a radius, and pads it by more than rounding can take away.
func stepsFor(meters float64) float64 {
	if meters > maxX*metersPerStep { // nothing is farther than 180 degrees
		meters = maxX * metersPerStep
	}
	return meters*((1+1e-7)/metersPerStep) + 1e-3
}

// setRadius sets the radius, and with it the map's scale and the bounding box.
func (c *circle) setRadius(meters float64) {
	c.radius = stepsFor(meters)
	c.southWest.y = int32(max(int64(c.y-c.radius-1), -maxY))
	c.northEast.y = int32(min(int64(c.y+c.radius+1), maxY))

	// A cosine falls no faster than its angle grows, so this is at most the cosine of any
	// latitude in the circle.
	c.scale = c.cosLat - c.radius*radiansPerStep
	halfWidth := c.radius/c.scale + 1
	if c.scale <= 0 || math.Abs(c.x)+halfWidth >= maxX { // across a pole or the antimeridian
		c.scale = 0
		c.southWest.x, c.northEast.x = -maxX, maxX
		return
	}
	c.southWest.x = int32(c.x - halfWidth)
	c.northEast.x = int32(c.x + halfWidth)
}

// inside reports whether the whole circle is in the cell.
func (c *circle) inside(cl cell) bool { return cl.contains(c.southWest) && cl.contains(c.northEast) }

// minDistances sets, for each quarter of a cell, the square of a lower bound on the distance
// from the centre to any of its points in the circle. The literature on nearest-neighbour
// search calls this bound MINDIST. It returns the nearest quarter.
func (c *circle) minDistances(squared *[4]float64, cl cell) quadrant {
	// If the map shrinks distances by over 5%, it rules out too little.
	if c.scale <= 0.95*c.cosLat {
		return c.minDistancesOnSphere(squared, cl)
	}
	// The centre, counted from the cell's corner.
	x := int64(c.x) - int64(cl.corner.x)
	y := int64(c.y) - int64(cl.corner.y)
	half := cl.side() / 2

	// The distance to each half of the cell, along one axis.
	toWest := c.scale * distanceToRange(x, half)
	toEast := c.scale * distanceToRange(x-half, half)
	toSouth := distanceToRange(y, half)
	toNorth := distanceToRange(y-half, half)

	squared[southWest] = toSouth*toSouth + toWest*toWest
	squared[southEast] = toSouth*toSouth + toEast*toEast
	squared[northWest] = toNorth*toNorth + toWest*toWest
	squared[northEast] = toNorth*toNorth + toEast*toEast
	return oneIf(x >= half) + 2*oneIf(y >= half)
}

// distanceToRange returns how far v is from the steps 0 to length-1, less one step because
// v was rounded.
func distanceToRange(v, length int64) float64 { return float64(max(-1-v, v-length, 0)) }

// oneIf turns a condition into a number. The compiler does so without a branch.
func oneIf(condition bool) uint32 {
	if condition {
		return 1
	}
	return 0
}
