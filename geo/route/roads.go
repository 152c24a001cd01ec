package route

import (
	"time"

	"github.com/gathuni/gathuni/geo"
)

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
	wait        [2]time.Duration // forward and backward
	point, link int32
}

// A junction is a node where ways end or meet, or where a rule about turns applies.
type junction struct {
	point      geo.Point
	barrier    bool
	restricted bool // a restriction passes it
}

// A link is the run of a way's segments from one junction to the next.
type link struct {
	meters                    float64
	ends                      [2]int32 // the junctions where it starts and stops
	firstSegment, numSegments int32
	firstPoint                int32
	way                       int32
	local                     bool
	uses                      uses // see markUses
}

// A directedLink is one direction of a link. Link i has the numbers 2i and 2i+1.
type directedLink int32

func directed(link int32, dir int) directedLink { return directedLink(2*link + int32(dir)) }

func (d directedLink) link() int32            { return int32(d >> 1) }
func (d directedLink) dir() int               { return int(d & 1) }
func (d directedLink) reversed() directedLink { return directed(d.link(), 1-d.dir()) }

func (r *roads) endsOf(d directedLink) (from, to int32) {
	return r.links[d.link()].endsInDirection(d.dir())
}

// firstNodes returns the ids of the first two nodes that a driver passes on a link.
func (r *roads) firstNodes(d directedLink) (first, second int64) {
	l := &r.links[d.link()]
	if d.dir() == forward {
		return r.nodes[l.firstPoint], r.nodes[l.firstPoint+1]
	}
	last := l.firstPoint + l.numSegments
	return r.nodes[last], r.nodes[last-1]
}

// isOpen reports whether a link's way allows this direction.
func (r *roads) isOpen(d directedLink) bool { return r.ways[r.links[d.link()].way].speed[d.dir()] > 0 }

// openLinks yields the directed links that are open.
func (r *roads) openLinks(yield func(directedLink) bool) {
	for d := range directedLink(2 * len(r.links)) {
		if r.isOpen(d) && !yield(d) {
			return
		}
	}
}

// armsOf lists the arms of n junctions: the directed links that start at each, open or not.
func (r *roads) armsOf(n int) adjacency {
	return newAdjacency(n, func(yield func(junction, arm int32) bool) {
		for d := range directedLink(2 * len(r.links)) {
			from, _ := r.endsOf(d)
			if !yield(from, int32(d)) {
				return
			}
		}
	})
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
	noStopping  bool
}

func (r *roads) wayOf(segment int) *wayInfo { return &r.ways[r.links[r.segments[segment].link].way] }

func (r *roads) defaultSpeeds() [][2]float64 {
	speeds := make([][2]float64, len(r.segments))
	for i := range speeds {
		speeds[i] = r.wayOf(i).speed
	}
	return speeds
}
