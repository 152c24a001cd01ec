package scene

import (
	"math"

	"github.com/gathuni/gathuni/geo"
)

// A flatMap lays a box of the Earth over a square of MapSize, with north at the top.
type flatMap geo.Box

// A spot is a place on a map, and a rect an area.
type (
	spot struct{ X, Y float64 }
	rect struct{ X, Y, Width, Height float64 }
)

func (m flatMap) point(x, y float64) geo.Point {
	return geo.Point{Lat: m.North - y/MapSize*(m.North-m.South), Lng: m.West + x/MapSize*(m.East-m.West)}
}

func (m flatMap) pointOf(a Action) geo.Point { return m.point(float64(a.X), float64(a.Y)) }

func (m flatMap) spot(p geo.Point) spot {
	scale := func(share float64) float64 { return math.Round(share*MapSize*1e6) / 1e6 } // finer than the smallest leaf
	return spot{scale((p.Lng - m.West) / (m.East - m.West)), scale((m.North - p.Lat) / (m.North - m.South))}
}

func (m flatMap) rect(b geo.Box) rect {
	from, to := m.spot(geo.Point{Lat: b.North, Lng: b.West}), m.spot(geo.Point{Lat: b.South, Lng: b.East})
	return rect{from.X, from.Y, to.X - from.X, to.Y - from.Y}
}

// metersPerDegree is the length of a degree of latitude.
const metersPerDegree = geo.EarthRadius * math.Pi / 180

// mapAround returns the map of a square with the given centre and side.
func mapAround(center geo.Point, meters float64) flatMap {
	dLat := meters / 2 / metersPerDegree
	dLng := dLat / math.Cos(center.Lat*math.Pi/180)
	return flatMap{South: center.Lat - dLat, West: center.Lng - dLng, North: center.Lat + dLat, East: center.Lng + dLng}
}

// unitsPerMeter returns the map's scale from west to east, and from north to south.
func (m flatMap) unitsPerMeter() spot {
	cosLat := math.Cos(geo.Box(m).Center().Lat * math.Pi / 180)
	return spot{MapSize / ((m.East - m.West) * metersPerDegree * cosLat), MapSize / ((m.North - m.South) * metersPerDegree)}
}
