package route

import (
	"math"

	"github.com/gathuni/gathuni/geo"
)

const radiansPerDegree = math.Pi / 180

// A vector is a place in space, with the Earth as the unit sphere. Snapping
// works on these, so the poles and the antimeridian are places like any other.
type vector struct{ x, y, z float64 }

func vectorOf(p geo.Point) vector {
	sinLat, cosLat := math.Sincos(p.Lat * radiansPerDegree)
	sinLng, cosLng := math.Sincos(p.Lng * radiansPerDegree)
	return vector{cosLat * cosLng, cosLat * sinLng, sinLat}
}

func (a vector) point() geo.Point {
	return geo.Point{
		Lat: math.Atan2(a.z, math.Hypot(a.x, a.y)) / radiansPerDegree,
		Lng: math.Atan2(a.y, a.x) / radiansPerDegree,
	}
}

func (a vector) plus(b vector) vector   { return vector{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vector) minus(b vector) vector  { return vector{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vector) times(k float64) vector { return vector{a.x * k, a.y * k, a.z * k} }
func (a vector) dot(b vector) float64   { return a.x*b.x + a.y*b.y + a.z*b.z }
func (a vector) squared() float64       { return a.dot(a) }

// squaredChord returns the square of the straight distance between two points
// that are so many metres apart over the surface, with a little to spare.
func squaredChord(meters float64) float64 {
	chord := 2 * math.Sin((meters+1e-6)/(2*geo.EarthRadius))
	return chord * chord
}

// nearestOnArc returns the point nearest to p on the great circle from a to b.
//
// The points of the chord are middle + t·half, for t from -1 to 1. The vectors middle and
// half are at right angles, and span the great circle's plane. Projected onto that plane,
// p points through the chord at
//
//	t = (p·half / |half|²) / (p·middle / |middle|²)
//
// and the arc's point in that direction is the nearest. If t is out of range, an end is.
func nearestOnArc(p, a, b vector) vector {
	middle := a.plus(b).times(0.5)
	half := b.minus(a).times(0.5)
	numerator := p.minus(middle).dot(half) * middle.squared() // subtracting middle only saves precision
	denominator := p.dot(middle) * half.squared()
	switch {
	case math.Abs(numerator) < denominator:
		onChord := middle.plus(half.times(numerator / denominator))
		return onChord.times(1 / math.Sqrt(onChord.squared()))
	case numerator > 0:
		return b
	}
	return a
}

// A box is the space between two corners, with its sides along the axes.
type box struct{ lo, hi vector }

func boxOfPoint(p vector) box { return box{p, p} }

// boxOfArc returns a box around the great circle from a to b. That bulges from
// its chord by less than a quarter of the chord's square.
func boxOfArc(a, b vector) box {
	chord := boxOfPoint(a).union(boxOfPoint(b))
	bulge := a.minus(b).squared() / 4
	padding := vector{bulge, bulge, bulge}
	return box{chord.lo.minus(padding), chord.hi.plus(padding)}
}

// longestAxis returns the unit vector along the box's longest side.
func (b box) longestAxis() vector {
	size := b.hi.minus(b.lo)
	switch {
	case size.x >= max(size.y, size.z):
		return vector{x: 1}
	case size.y >= size.z:
		return vector{y: 1}
	}
	return vector{z: 1}
}

func (b box) union(c box) box {
	return box{
		vector{min(b.lo.x, c.lo.x), min(b.lo.y, c.lo.y), min(b.lo.z, c.lo.z)},
		vector{max(b.hi.x, c.hi.x), max(b.hi.y, c.hi.y), max(b.hi.z, c.hi.z)},
	}
}

// include grows the box to hold p.
func (b *box) include(p vector) {
	b.lo = vector{min(b.lo.x, p.x), min(b.lo.y, p.y), min(b.lo.z, p.z)}
	b.hi = vector{max(b.hi.x, p.x), max(b.hi.y, p.y), max(b.hi.z, p.z)}
}

func (b *box) squaredDistance(p vector) float64 {
	x := distanceToRange(p.x, b.lo.x, b.hi.x)
	y := distanceToRange(p.y, b.lo.y, b.hi.y)
	z := distanceToRange(p.z, b.lo.z, b.hi.z)
	return x*x + y*y + z*z
}

// distanceToRange returns how far v is from the range lo to hi. It needs no branch,
// because (d + |d|) / 2 is d for a positive d, and 0 for any other.
func distanceToRange(v, lo, hi float64) float64 {
	below, above := lo-v, v-hi
	return (below + math.Abs(below) + above + math.Abs(above)) / 2
}
