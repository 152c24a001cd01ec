package route

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gathuni/gathuni/geo"
)

// maxLinkSegments cuts very long ways, so that walking along a link is cheap.
const maxLinkSegments = 64

// A joiner turns ways into roads: it finds the nodes where ways meet, and cuts the ways
// into links there.
type joiner struct {
	*roads
	// A node may be a point of several ways. Its first point stands for it.
	firstPoint []int32 // by point: the first point with the same node id
	endsLink   []bool  // by first point: another point has the same node id, or a rule names it
	junctionAt []int32 // by first point: its junction, or none
	junctions  []junction

	firstPointOfNode map[int64]int32
}

// join fills r from the ways, and returns the junctions.
func (r *roads) join(progress *stage, ways []Way) ([]junction, error) {
	j := joiner{roads: r}
	if err := j.copyPoints(progress, ways); err != nil {
		return nil, err
	}
	j.junctionAt = slices.Repeat([]int32{none}, len(r.points))
	j.addJunctionsOfRules(ways)
	r.segments = make([]segment, 0, len(r.points))
	var first int32 // the first point of the next open way
	for i := range ways {
		w := &ways[i]
		if w.open() {
			end := first + int32(len(w.Points))
			if err := j.addLinks(w, first, end-1); err != nil {
				return nil, fmt.Errorf("%w: way %d: %w", ErrInvalid, i, err)
			}
			r.ways = append(r.ways, wayInfo{
				class: w.Class, name: w.Name, speed: [2]float64{w.Forward, w.Backward}, noStopping: w.NoStopping,
			})
			first = end
		}
		if err := progress.advance(1); err != nil {
			return nil, err
		}
	}
	r.bounds = boundsOf(r.points)
	return j.junctions, nil
}

// copyPoints checks the ways, copies the points of the open ones, and finds shared nodes.
func (j *joiner) copyPoints(progress *stage, ways []Way) error {
	total, err := countPoints(ways)
	if err != nil {
		return err
	}
	j.points = make([]geo.Point, 0, total)
	j.nodes = make([]int64, 0, total)
	j.firstPoint = make([]int32, 0, total)
	j.endsLink = make([]bool, total)
	j.firstPointOfNode = make(map[int64]int32, total)
	for i := range ways {
		w := &ways[i]
		if err := w.validate(); err != nil {
			return fmt.Errorf("%w: way %d: %w", ErrInvalid, i, err)
		}
		if err := progress.advance(0); err != nil {
			return err
		}
		if !w.open() {
			continue
		}
		j.points = append(j.points, w.Points...)
		j.nodes = append(j.nodes, w.Nodes...)
		for k, node := range w.Nodes {
			first, seen := j.firstPointOfNode[node]
			if seen {
				a, b := j.points[first], w.Points[k]
				if a != b && geo.Distance(a, b) > samePointMeters {
					return fmt.Errorf("%w: way %d: node %d is at both %v and %v", ErrInvalid, i, node, a, b)
				}
				j.endsLink[first] = true
			} else {
				first = int32(len(j.firstPoint))
				j.firstPointOfNode[node] = first
			}
			j.firstPoint = append(j.firstPoint, first)
		}
	}
	if len(j.points) == 0 {
		return fmt.Errorf("%w: there is no open way", ErrInvalid)
	}
	return nil
}

// addJunctionsOfRules makes a junction of each barrier, and of each node that a restriction
// passes. Rules may name nodes that no open way has.
func (j *joiner) addJunctionsOfRules(ways []Way) {
	junctionOf := func(node int64) *junction {
		point, ok := j.firstPointOfNode[node]
		if !ok {
			return &junction{}
		}
		j.endsLink[point] = true
		index := j.junction(point)
		return &j.junctions[index]
	}
	for i := range ways {
		for _, node := range ways[i].Barriers {
			junctionOf(node).barrier = true
		}
		for _, restriction := range ways[i].Restrictions {
			for _, node := range restriction.via() {
				junctionOf(node).restricted = true
			}
		}
	}
}

func countPoints(ways []Way) (int, error) {
	total := 0
	for i := range ways {
		if len(ways[i].Points) > MaxPoints-total {
			return 0, fmt.Errorf("%w: the ways have over %d points", ErrInvalid, MaxPoints)
		}
		total += len(ways[i].Points)
	}
	return total, nil
}

// addLinks adds the segments and links of the next way, which has the points first to last.
func (j *joiner) addLinks(w *Way, first, last int32) error {
	linkStart := first
	linkMeters := 0.0
	for p := first; p < last; p++ {
		meters := geo.Distance(j.points[p], j.points[p+1])
		if meters > MaxSegmentMeters {
			return fmt.Errorf("nodes %d and %d are over %.0f m apart", j.nodes[p], j.nodes[p+1], MaxSegmentMeters)
		}
		j.segments = append(j.segments, segment{meters: meters, point: p, link: int32(len(j.links))})
		linkMeters += meters

		next := p + 1
		numSegments := next - linkStart
		if next == last || j.endsLink[j.firstPoint[next]] || numSegments == maxLinkSegments {
			j.links = append(j.links, link{
				meters:       linkMeters,
				ends:         [2]int32{j.junction(linkStart), j.junction(next)},
				firstSegment: int32(len(j.segments)) - numSegments,
				numSegments:  numSegments,
				firstPoint:   linkStart,
				way:          int32(len(j.ways)),
				local:        w.Local,
			})
			linkStart = next
			linkMeters = 0
		}
	}

	segments := j.segments[len(j.segments)-int(last-first):]
	for _, wait := range w.Waits {
		if wait.Point > 0 {
			addWait(&segments[wait.Point-1].wait[forward], wait.Forward)
		}
		if wait.Point < len(segments) {
			addWait(&segments[wait.Point].wait[backward], wait.Backward)
		}
	}
	return nil
}

// addWait adds to a total, and stops at the longest time.Duration.
func addWait(total *time.Duration, wait time.Duration) { *total += min(wait, math.MaxInt64-*total) }

// junction returns the junction at a point, and makes one if there is none.
func (j *joiner) junction(point int32) int32 {
	first := j.firstPoint[point]
	if j.junctionAt[first] == none {
		j.junctionAt[first] = int32(len(j.junctions))
		j.junctions = append(j.junctions, junction{point: j.points[point]})
	}
	return j.junctionAt[first]
}

func (w *Way) open() bool { return w.Forward > 0 || w.Backward > 0 }

func validSpeed(v float64) bool { return v == 0 || v >= MinSpeed && v <= MaxSpeed }

func (w *Way) validate() error {
	if len(w.Nodes) != len(w.Points) || len(w.Points) < 2 {
		return fmt.Errorf("it has %d nodes and %d points, and needs two or more of each, in pairs",
			len(w.Nodes), len(w.Points))
	}
	if !validSpeed(w.Forward) || !validSpeed(w.Backward) {
		return fmt.Errorf("its speeds %v and %v must be 0 or from %v to %v m/s", w.Forward, w.Backward, MinSpeed, MaxSpeed)
	}
	for i, p := range w.Points {
		if err := p.Validate(); err != nil {
			return fmt.Errorf("node %d: %w", w.Nodes[i], err)
		}
	}
	for _, r := range w.Restrictions {
		if len(r.Nodes) < 3 {
			return fmt.Errorf("its restriction %v needs three or more nodes", r.Nodes)
		}
	}
	for _, wait := range w.Waits {
		if wait.Point < 0 || wait.Point >= len(w.Points) || min(wait.Forward, wait.Backward) < 0 {
			return fmt.Errorf("its wait %+v must be at one of its points, and not negative", wait)
		}
	}
	return nil
}

// boundsOf returns a box around the points, across the antimeridian if that is narrower.
func boundsOf(points []geo.Point) geo.Box {
	b := geo.Box{South: 90, West: 180, North: -90, East: -180}
	// The sides of a box across the antimeridian.
	wrappedWest, wrappedEast := math.Inf(1), math.Inf(-1)
	for _, p := range points {
		b.South, b.North = min(b.South, p.Lat), max(b.North, p.Lat)
		b.West, b.East = min(b.West, p.Lng), max(b.East, p.Lng)
		if p.Lng >= 0 {
			wrappedWest = min(wrappedWest, p.Lng)
		} else {
			wrappedEast = max(wrappedEast, p.Lng)
		}
	}
	width := b.East - b.West
	if width > 180 && wrappedEast+360-wrappedWest < width {
		b.West, b.East = wrappedWest, wrappedEast
	}
	return b
}
