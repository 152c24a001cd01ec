package quadtree

import (
	"math"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/internal/ping"
)

// The tree works on a grid of whole steps of 1e-7 degree, about a centimetre.
const (
	stepsPerDegree = ping.StepsPerDegree
	radiansPerStep = math.Pi / 180 / stepsPerDegree
	metersPerStep  = radiansPerStep * geo.EarthRadius // north to south
	maxX           = 180 * stepsPerDegree
	maxY           = 90 * stepsPerDegree
)

// A coord is a position on the grid, in steps east and north.
type coord struct{ x, y int32 }

func coordOf(p geo.Point) coord { return coord{x: ping.Steps(p.Lng), y: ping.Steps(p.Lat)} }

func (c coord) point() geo.Point { return geo.Point{Lat: ping.Degrees(c.y), Lng: ping.Degrees(c.x)} }

// A quadrant is a quarter of a cell. Its low bit means east and its high bit north.
type quadrant = uint32

const (
	southWest quadrant = iota
	southEast
	northWest
	northEast
)

// quadrant says which quarter of its cell at the given level holds c.
//
// Counted from the root's corner, the bits of x and y spell out the path from the root:
// the top bits choose a quarter of the root, the next bits a quarter of that, and so on.
func (c coord) quadrant(level uint8) quadrant {
	const rootCorner = 1 << 31
	bit := (level - 1) % 32 // the remainder spares the compiler a check for larger shifts
	east := ((uint32(c.x) - rootCorner) >> bit) & 1
	north := ((uint32(c.y) - rootCorner) >> bit) & 1
	return east + 2*north
}

// A cell is a square of 2^level steps a side. At level 0 it is a single coord.
type cell struct {
	corner coord // south-west
	level  uint8
}

// The root covers every int32, so it overhangs the Earth on all sides.
const rootLevel = 32

var rootCell = cell{coord{math.MinInt32, math.MinInt32}, rootLevel}

// side returns the length of the cell's side, in steps.
func (c cell) side() int64 { return 1 << (c.level % 64) }

// farCorner returns the cell's north-east coord.
func (c cell) farCorner() coord {
	span := int32(c.side() - 1) // this overflows for the root, and the sums overflow back
	return coord{c.corner.x + span, c.corner.y + span}
}

func (c cell) contains(p coord) bool {
	// As unsigned numbers, the offsets of a coord west or south of the corner are huge.
	east := uint32(p.x - c.corner.x)
	north := uint32(p.y - c.corner.y)
	return int64(max(east, north)) < c.side()
}

func (c cell) quarter(q quadrant) cell {
	half := uint32(c.side() / 2)
	east, north := q%2, q/2
	corner := coord{c.corner.x + int32(east*half), c.corner.y + int32(north*half)}
	return cell{corner, c.level - 1}
}

// onEarth reports whether any part of c has a valid latitude and longitude.
func (c cell) onEarth() bool {
	far := c.farCorner()
	return c.corner.x <= maxX && far.x >= -maxX && c.corner.y <= maxY && far.y >= -maxY
}

// box returns the part of c that is on Earth.
func (c cell) box() geo.Box {
	x, y, side := float64(c.corner.x), float64(c.corner.y), float64(c.side())
	return geo.Box{
		South: max(y, -maxY) / stepsPerDegree,
		West:  max(x, -maxX) / stepsPerDegree,
		North: min(y+side, maxY) / stepsPerDegree,
		East:  min(x+side, maxX) / stepsPerDegree,
	}
}

// minCosLat returns the least cosine of any latitude in c, which is at the edge nearest a pole.
func (c cell) minCosLat() float64 {
	y := max(math.Abs(float64(c.corner.y)), math.Abs(float64(c.farCorner().y)))
	return math.Cos(min(y, maxY) * radiansPerStep)
}
