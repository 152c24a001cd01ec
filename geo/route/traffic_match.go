package route

import (
	"math"
	"slices"

	"github.com/gathuni/gathuni/geo"
)

const (
	maxStretchMeters  = 500  // a stretch ends at the first node past this
	maxHeadingDegrees = 40   // how far a heading may be off its road's
	ambiguousMeters   = 5    // how much nearer a road must be than the next
	atNodeMeters      = 0.05 // a point this near the end of a segment is at its node
)

// stretches divides the segments into runs with no junction inside. Stretch i is the
// segments from s[i] to s[i+1]-1.
type stretches []int

func newStretches(g *Graph) stretches {
	degree := map[int64]int32{} // by node: how many segments end there
	for s := range g.Segments() {
		degree[s.FromNode]++
		degree[s.ToNode]++
	}
	var (
		starts   stretches
		previous Segment
		meters   float64 // of the stretch so far
	)
	for s := range g.Segments() {
		continues := s.ID > 0 && s.FromNode == previous.ToNode && degree[s.FromNode] == 2
		sameSpeeds := s.DefaultForward == previous.DefaultForward && s.DefaultBackward == previous.DefaultBackward
		if !continues || !sameSpeeds || meters >= maxStretchMeters {
			starts = append(starts, s.ID)
			meters = 0
		}
		meters += s.Meters
		previous = s
	}
	return append(starts, len(g.segments))
}

// of returns the stretch that holds a segment.
func (s stretches) of(segment int) int {
	next, _ := slices.BinarySearch(s, segment+1)
	return next - 1
}

// A directedStretch is one direction of a stretch. It is what has a live speed.
type directedStretch struct {
	stretch  int
	backward bool
}

// defaultSpeed returns the default speed of s in this direction.
func (d directedStretch) defaultSpeed(s Segment) float64 {
	if d.backward {
		return s.DefaultBackward
	}
	return s.DefaultForward
}

// A roadMatch is a road that a ping may be on.
type roadMatch struct {
	road         directedStretch
	defaultSpeed float64
	meters       float64 // from the ping
}

// match is map matching for a single ping. It returns the nearest open road that runs along
// the heading. It fails if another runs alongside and is about as near, as under a flyover,
// since a wrong road is worse than none.
func (t *Traffic) match(p geo.Point, heading float64) (best roadMatch, ok bool) {
	var buffer [32]Snap
	snaps, err := t.graph.Nearby(buffer[:0], p, t.opts.MatchMeters)
	if err != nil {
		return roadMatch{}, false
	}
	alongside := make([]roadMatch, 0, len(buffer))
	for _, snap := range snaps {
		s := t.graph.defaultSegment(snap.Segment)
		degreesOff := math.Abs(math.Remainder(heading-compassHeading(s.From, s.To), 360))
		road := directedStretch{backward: degreesOff > 90}
		if min(degreesOff, 180-degreesOff) > maxHeadingDegrees || road.defaultSpeed(s) == 0 || s.Meters == 0 {
			continue
		}
		road.stretch = t.stretches.of(s.ID)
		m := roadMatch{road: road, defaultSpeed: road.defaultSpeed(s), meters: snap.Meters}

		driven := snap.Fraction * s.Meters
		if road.backward {
			driven = s.Meters - driven
		}
		// A segment that ends before p or starts after it does not run alongside: it leads
		// to or from p's own. At a node, the segment just driven is preferred.
		if driven < atNodeMeters {
			m.meters += atNodeMeters
		} else if s.Meters-driven >= atNodeMeters {
			alongside = append(alongside, m)
		}
		if !ok || m.meters < best.meters {
			best, ok = m, true
		}
	}
	for _, other := range alongside {
		if other.road != best.road && other.meters < best.meters+ambiguousMeters {
			return roadMatch{}, false
		}
	}
	return best, ok
}
