package osmfile

import (
	"slices"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

// A segmentKind says what becomes of one segment of a road.
type segmentKind uint8

const (
	whole           segmentKind = iota
	clipped                     // the file lacks one of its nodes
	destinationOnly             // one of its nodes admits only destination traffic
)

func (table *nodeTable) kindOf(r *road, segment int) segmentKind {
	a, b := segment, segment+1
	switch {
	case r.Points[a] == absent || r.Points[b] == absent:
		return clipped
	case table.accessAt(r.nodeIndex[a]) == destination || table.accessAt(r.nodeIndex[b]) == destination:
		return destinationOnly
	}
	return whole
}

// appendParts appends a road as ways for package route: one for each run of segments of
// the same kind, apart from clipped ones. Nearly every road is a single run.
func (table *nodeTable) appendParts(ways []route.Way, r *road, profile *Profile) []route.Way {
	r.timeCrossing()
	restrictions := r.Restrictions
	numSegments := len(r.Points) - 1
	first := 0
	for first < numSegments {
		kind := table.kindOf(r, first)
		last := first + 1 // the run's last point
		for last < numSegments && table.kindOf(r, last) == kind {
			last++
		}
		if kind != clipped {
			part := r.Way
			part.Nodes = slices.Clip(r.Nodes[first : last+1])
			part.Points = slices.Clip(r.Points[first : last+1])
			part.Waits = table.waits(r, first, last, profile.JunctionWait)
			for i := first; i <= last; i++ {
				if table.accessAt(r.nodeIndex[i]) <= private {
					part.Barriers = append(part.Barriers, r.Nodes[i])
				}
			}
			part.Restrictions, restrictions = restrictions, nil
			part.Local = kind == destinationOnly
			ways = appendByAccess(ways, part, r.access)
		}
		first = last
	}
	return ways
}

// appendByAccess appends a way, marked as local if its access says so. If just one of two
// open directions is local, each becomes a way of its own.
func appendByAccess(ways []route.Way, w route.Way, a [2]access) []route.Way {
	if min(a[0], a[1]) == closed || (a[0] == open) == (a[1] == open) {
		w.Local = w.Local || max(a[0], a[1]) != open
		return append(ways, w)
	}
	along, against := w, w
	along.Backward = 0
	along.Local = w.Local || a[0] != open
	against.Forward = 0
	against.Local = w.Local || a[1] != open
	against.Restrictions = nil
	return append(ways, along, against)
}

// timeCrossing sets the speeds of a ferry or a car train from its duration. If the file
// lacks part of its way, the length is unknown and the speeds stay.
func (r *road) timeCrossing() {
	if r.crossing == 0 || slices.Contains(r.Points, absent) {
		return
	}
	meters := 0.0
	for i := 1; i < len(r.Points); i++ {
		meters += geo.Distance(r.Points[i-1], r.Points[i])
	}
	speed := max(route.MinSpeed, min(meters/r.crossing.Seconds(), maxKMH/kmhPerMeterPerSecond))
	if r.Forward > 0 {
		r.Forward = speed
	}
	if r.Backward > 0 {
		r.Backward = speed
	}
}
