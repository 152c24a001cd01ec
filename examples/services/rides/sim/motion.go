package sim

import (
	"cmp"
	"math"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

const (
	offRoadSpeed = 6   // m/s
	rainFactor   = 0.3 // of a road's usual speed
)

// motion is a car's progress along a path.
type motion struct {
	at   geo.Point
	path []geo.Point // the points still ahead
	// limit is the usual speed of the road to path[0], or 0 until it is looked up.
	limit          float64
	speed, heading float64 // m/s and degrees, when it last moved
}

// headFor sets the path to the fastest way to a place, and reports whether there is one.
func (m *motion) headFor(g *route.Graph, to geo.Point) bool {
	r, err := g.Fastest(m.at, to)
	m.path, m.limit = r.Path, 0
	return err == nil
}

// drive moves along the path for some seconds, or to its end.
func (m *motion) drive(p *places, seconds float64, rain bool) {
	for seconds > 0 && len(m.path) > 0 {
		next := m.path[0]
		meters := geo.Distance(m.at, next)
		if meters > 0.1 { // anything less has no direction to speak of
			if m.limit == 0 {
				m.heading = bearing(m.at, next)
				m.limit = usualSpeed(p.city.Graph, between(m.at, next, 0.5), m.heading)
			}
			if m.speed = m.limit; rain && p.underRain(m.at) {
				m.speed *= rainFactor
			}
			if reach := m.speed * seconds; reach < meters {
				m.at = between(m.at, next, reach/meters)
				return
			}
			seconds -= meters / m.speed
		}
		m.at, m.path, m.limit = next, m.path[1:], 0
	}
}

// usualSpeed is the default speed of the road at a point. The live speed will
// not do: it is made from these cars' pings, so a jam would feed on itself.
func usualSpeed(g *route.Graph, at geo.Point, heading float64) float64 {
	// Graph.Snap would prefer a street beside the motorway that the car is on.
	const onRoadMeters = 5
	roads, err := g.Nearby(nil, at, onRoadMeters)
	if err != nil || len(roads) == 0 {
		return offRoadSpeed
	}
	s, _ := g.Segment(roads[0].Segment)
	with, against := s.DefaultForward, s.DefaultBackward
	if math.Abs(math.Remainder(heading-bearing(s.From, s.To), 360)) > 90 {
		with, against = against, with
	}
	return cmp.Or(with, against, offRoadSpeed)
}

// bearing and between treat the Earth as flat, as it is over one stretch of road.
func bearing(a, b geo.Point) float64 {
	east := math.Remainder(b.Lng-a.Lng, 360) * math.Cos(a.Lat*math.Pi/180)
	return math.Mod(math.Atan2(east, b.Lat-a.Lat)*180/math.Pi+360, 360)
}

func between(a, b geo.Point, fraction float64) geo.Point {
	return geo.Point{
		Lat: a.Lat + fraction*(b.Lat-a.Lat),
		Lng: math.Remainder(a.Lng+fraction*math.Remainder(b.Lng-a.Lng, 360), 360),
	}
}
