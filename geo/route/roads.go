package route

import "github.com/gathuni/gathuni/geo"

// Directions along a link or a segment.
const (
	forward  = 0
	backward = 1
)

func direction(isBackward bool) int {
	if isBackward {
		return backward
	}
	return forward
}

// roads is the map's geometry. Most points of a way only give it its shape, so
// searches see just the junctions and the links between them.
type roads struct {
	points   []geo.Point // of every way, one way after another
	nodes    []int64     // the id of each point
	segments []segment
	links    []link
	ways     []wayInfo
	bounds   geo.Box
}

// A segment runs from points[point] to points[point+1].
type segment struct {
	meters      float64
	point, link int32
}

// A link is the run of a way's segments from one junction to the next.
type link struct {
	ends                      [2]int32 // the junctions where it starts and stops
	firstSegment, numSegments int32
	firstPoint                int32
	way                       int32
	arc                       int32 // between its ends; none for a loop
	inCore                    bool  // see markCore
}

// endsByRank returns the link's ends, the lower first.
func (l *link) endsByRank() (lower, upper int32) {
	return min(l.ends[0], l.ends[1]), max(l.ends[0], l.ends[1])
}

// endsInDirection returns the link's ends in the order of driving forward or backward.
func (l *link) endsInDirection(dir int) (from, to int32) { return l.ends[dir], l.ends[1-dir] }

// offsetOfEnd returns how many segments from the link's start its end 0 or 1 is.
func (l *link) offsetOfEnd(end int32) float64 { return float64(end * l.numSegments) }

// A wayInfo is what the links of one [Way] share.
type wayInfo struct {
	class, name string
	speed       [2]float64 // forward and backward
}

func (r *roads) defaultSpeeds() [][2]float64 {
	speeds := make([][2]float64, len(r.segments))
	for i, s := range r.segments {
		speeds[i] = r.ways[r.links[s.link].way].speed
	}
	return speeds
}
