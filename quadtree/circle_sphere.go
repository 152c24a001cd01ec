package quadtree

import "math"

// minDistancesOnSphere is circle.minDistances for a circle that a flat map cannot show
// well: one that is very large, or is near a pole or the antimeridian.
func (c *circle) minDistancesOnSphere(squared *[4]float64, cl cell) quadrant {
	nearest, minCosLat := southWest, cl.minCosLat()
	for q := range quadrant(4) {
		distance := c.haversineLowerBound(cl.quarter(q), minCosLat)
		squared[q] = distance * distance
		if squared[q] < squared[nearest] {
			nearest = q
		}
	}
	return nearest
}

// haversineLowerBound returns a distance, in steps, that no point of the cell is nearer
// than. No latitude in the cell may have a cosine under minCosLat. In the haversine formula,
//
//	h = sin²(Δlat/2) + cos(lat₁)·cos(lat₂)·sin²(Δlng/2)
//
// it gives each of Δlat, Δlng and cos(lat₂) the least value that it has in the cell.
func (c *circle) haversineLowerBound(cl cell, minCosLat float64) float64 {
	near, far := cl.corner, cl.farCorner()

	// Each of these is positive if the centre is on that side of the cell.
	south := float64(near.y) - c.y
	north := c.y - float64(far.y)
	west := float64(near.x) - c.x
	east := c.x - float64(far.x)

	const fullCircle = 2 * maxX
	direct := max(west, east, 0)
	roundTheEarth := max(fullCircle+min(west, east), 0)
	dx := min(direct, roundTheEarth)
	dy := max(south, north, 0)

	sinLat := math.Sin(dy * (radiansPerStep / 2))
	sinLng := math.Sin(dx * (radiansPerStep / 2))
	h := sinLat*sinLat + c.cosLat*minCosLat*sinLng*sinLng
	return math.Asin(math.Sqrt(min(h, 1))) / (radiansPerStep / 2)
}
