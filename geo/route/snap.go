package route

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gathuni/gathuni/geo"
)

// samePointMeters is the distance within which two points of a road are one.
// Without it, rounding could put a point just past a junction or just behind
// another on a one-way street, and send a car round the block.
const samePointMeters = 0.01

// streetMeters is how much farther a point goes to avoid a road with no stopping.
const streetMeters = 50

// Snap returns the nearest point of a usable road within [Options.SnapMeters].
// It passes over closed segments, and prefers a street to a road marked
// [Way.NoStopping]. It also passes over fragments of road that a car cannot both
// reach and leave, such as a cut-off car park, unless nothing else is in range.
// The error wraps [ErrInvalid] or [ErrNoRoad].
func (g *Graph) Snap(p geo.Point) (Snap, error) {
	if err := validatePoint(p); err != nil {
		return Snap{}, err
	}
	w := g.acquireWeights()
	defer w.release()
	for _, want := range [...]uses{canLeave | canReach, 0} {
		if snap, ok := g.snapFor(w, p, want); ok {
			return snap, nil
		}
	}
	return Snap{}, g.errNoRoad(p)
}

func (g *Graph) errNoRoad(p geo.Point) error {
	return fmt.Errorf("%w: none within %v m of (%v, %v)", ErrNoRoad, g.snapMeters, p.Lat, p.Lng)
}

// Nearby appends to dst the nearest point of every segment within meters of p,
// nearest first, closed and cut-off ones included. The radius is from 0 to
// [MaxSnapMeters].
func (g *Graph) Nearby(dst []Snap, p geo.Point, meters float64) ([]Snap, error) {
	if err := validatePoint(p); err != nil {
		return dst, err
	}
	if !validRadius(meters) {
		return dst, fmt.Errorf("%w: radius %v is not from 0 to %v", ErrInvalid, meters, MaxSnapMeters)
	}
	start := len(dst)
	search := boxSearch{center: vectorOf(p), maxSquared: squaredChord(meters)}
	g.index.search(0, &search, func(segment int32, nearest vector, _ float64) {
		dst = append(dst, g.snapAt(p, segment, nearest))
	})
	slices.SortFunc(dst[start:], func(a, b Snap) int {
		return cmp.Or(cmp.Compare(a.Meters, b.Meters), cmp.Compare(a.Segment, b.Segment))
	})
	return dst, nil
}

func validatePoint(p geo.Point) error {
	if err := p.Validate(); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return nil
}

// snapFor returns the best point for p on the roads that have the wanted uses.
func (g *Graph) snapFor(w *weights, p geo.Point, want uses) (Snap, bool) {
	search := boxSearch{center: vectorOf(p), maxSquared: squaredChord(g.snapMeters), want: want}
	id, nearest := g.nearestOpen(w, search)
	if id == none {
		return Snap{}, false
	}
	snap := g.snapAt(p, id, nearest)
	if g.usesOf(snap)&canStop != 0 {
		return snap, true
	}
	search.want |= canStop
	search.maxSquared = squaredChord(min(snap.Meters+streetMeters, g.snapMeters))
	id, nearest = g.nearestOpen(w, search)
	if id == none {
		return snap, true
	}
	return g.snapAt(p, id, nearest), true
}

func (g *Graph) usesOf(s Snap) uses { return g.links[g.segments[s.Segment].link].uses }

// nearestOpen returns the nearest segment that is open in some direction, or none, and
// its nearest point.
func (g *Graph) nearestOpen(w *weights, search boxSearch) (id int32, point vector) {
	id = none
	g.index.search(0, &search, func(segment int32, nearest vector, squared float64) {
		if w.speeds[segment][forward] > 0 || w.speeds[segment][backward] > 0 {
			id, point = segment, nearest
			search.maxSquared = squared
		}
	})
	return id, point
}

// snapAt describes the point of a segment that is nearest to p.
func (g *Graph) snapAt(p geo.Point, id int32, nearest vector) Snap {
	seg := g.segments[id]
	s := Snap{Point: nearest.point(), Segment: int(id)}
	along := geo.Distance(g.points[seg.point], s.Point)
	switch {
	case along <= min(samePointMeters, seg.meters/2) || seg.meters == 0:
		s.Point = g.points[seg.point]
	case along >= seg.meters-samePointMeters:
		s.Point = g.points[seg.point+1]
		s.Fraction = 1
	default:
		s.Fraction = along / seg.meters
	}
	s.Meters = geo.Distance(p, s.Point)
	return s
}
