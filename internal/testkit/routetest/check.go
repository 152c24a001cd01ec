package routetest

import (
	"errors"
	"fmt"
	"math"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

// Check asks the graph for the fastest and the shortest route between two
// points near its roads, and returns an error if either differs from the twin's.
// It is no error if both find that there is no route.
func (t *Twin) Check(from, to geo.Point) error {
	if err := errors.Join(t.check(from, to, true), t.check(from, to, false)); err != nil {
		return fmt.Errorf("routetest: from %v to %v: %w", from, to, err)
	}
	return nil
}

func (t *Twin) check(from, to geo.Point, timed bool) error {
	find, unit := t.g.Shortest, "m"
	if timed {
		find, unit = t.g.Fastest, "s"
	}
	r, err := find(from, to)
	got := r.Meters
	if timed {
		got = r.Duration.Seconds()
	}
	if errors.Is(err, route.ErrNoRoute) {
		var errFrom, errTo error
		r.From, errFrom = t.g.Snap(from)
		r.To, errTo = t.g.Snap(to)
		got, err = math.Inf(1), errors.Join(errFrom, errTo)
	}
	if err != nil {
		return err
	}
	want := t.dijkstra(r.From, r.To, timed)
	if got != want && math.Abs(got-want) > 1e-6+1e-9*min(got, want) {
		return fmt.Errorf("the graph says %v %s and Dijkstra %v %s", got, unit, want, unit)
	}
	if math.IsInf(got, 1) {
		return nil
	}
	return checkPath(r)
}

// checkPath checks that a route's path joins its ends and has its length.
func checkPath(r route.Route) error {
	if len(r.Path) == 0 || r.Path[0] != r.From.Point || r.Path[len(r.Path)-1] != r.To.Point {
		return fmt.Errorf("path %v does not run from %v to %v", r.Path, r.From.Point, r.To.Point)
	}
	meters := 0.0
	for i, p := range r.Path[1:] {
		if p == r.Path[i] {
			return fmt.Errorf("the path has %v twice in a row", p)
		}
		meters += geo.Distance(r.Path[i], p)
	}
	if math.Abs(meters-r.Meters) > 2*sameSpotMeters {
		return fmt.Errorf("the route says %v m but its path is %v m", r.Meters, meters)
	}
	return nil
}
