package route

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/gathuni/gathuni/geo"
)

// Fastest returns the route that takes the least time at the current speeds.
//
// It runs between the points of open road nearest to from and to, apart from
// [Way.NoStopping]. If there is no such route and an end is on a fragment of
// road, such as a cut-off car park, the start may move to the nearest road that
// leads into a network, and the finish to the nearest that a network leads to.
// They move as little in all as gives a route. The error wraps [ErrInvalid],
// [ErrNoRoad] or [ErrNoRoute].
func (g *Graph) Fastest(from, to geo.Point) (Route, error) {
	return g.bestRoute(true, from, to)
}

// Shortest is like [Graph.Fastest] but returns the route of the fewest metres.
func (g *Graph) Shortest(from, to geo.Point) (Route, error) {
	return g.bestRoute(false, from, to)
}

func (g *Graph) bestRoute(inSeconds bool, from, to geo.Point) (Route, error) {
	if err := validatePoint(from); err != nil {
		return Route{}, err
	}
	q := g.acquireQuery(inSeconds)
	defer q.release()
	if err := q.setDestination(to); err != nil {
		return Route{}, err
	}
	origin := g.snapCandidates(q.weights, from, up)
	if origin.count == 0 {
		return Route{}, g.errNoRoad(from)
	}
	found, ok := q.searchFrom(&origin)
	if !ok {
		return Route{}, fmt.Errorf("%w: the roads do not lead from (%.6f, %.6f) to (%.6f, %.6f)",
			ErrNoRoute, from.Lat, from.Lng, to.Lat, to.Lng)
	}
	return q.route(found), nil
}

// ETAs appends to dst, for each point of from, the duration that
// [Graph.Fastest] gives from there to to, or [Unreachable] if the point has no
// road nearby or no route. All see the same speeds and share the search from
// to. An invalid point is [ErrInvalid], and no road near to is [ErrNoRoad].
// After an error, which may be that of ctx, dst is returned as it came.
func (g *Graph) ETAs(ctx context.Context, dst []time.Duration, from []geo.Point, to geo.Point) ([]time.Duration, error) {
	if err := validatePoints("origin", from); err != nil {
		return dst, err
	}
	q := g.acquireQuery(true)
	defer q.release()
	if err := q.setDestination(to); err != nil {
		return dst, err
	}
	etas := dst
	for _, p := range from {
		if ctx.Err() != nil {
			break
		}
		eta := Unreachable
		origin := g.snapCandidates(q.weights, p, up)
		if found, ok := q.searchFrom(&origin); ok {
			eta = duration(found.cost)
		}
		etas = append(etas, eta)
	}
	if err := ctx.Err(); err != nil {
		return dst, err
	}
	return etas, nil
}

func validatePoints(role string, points []geo.Point) error {
	if len(points) > MaxOrigins {
		return fmt.Errorf("%w: %d %ss are over the limit of %d", ErrInvalid, len(points), role, MaxOrigins)
	}
	for i, p := range points {
		if err := p.Validate(); err != nil {
			return fmt.Errorf("%w: %s %d: %w", ErrInvalid, role, i, err)
		}
	}
	return nil
}

// acquireQuery returns a query for the least seconds or the least metres, at the current speeds.
func (g *Graph) acquireQuery(inSeconds bool) *query {
	q := g.queries.Get().(*query)
	q.weights = g.acquireWeights()
	q.metric = q.weights.meters
	if inSeconds {
		q.metric = q.weights.seconds
	}
	return q
}

func (q *query) release() {
	q.weights.release()
	q.weights, q.metric = nil, nil // so that the pool does not keep old weights alive
	q.graph.queries.Put(q)
}

func (q *query) setDestination(to geo.Point) error {
	if err := validatePoint(to); err != nil {
		return err
	}
	q.destination = q.graph.snapCandidates(q.weights, to, down)
	if q.destination.count == 0 {
		return q.graph.errNoRoad(to)
	}
	for i, snap := range q.destination.all() {
		q.moveTo(&q.targets[i], snap)
	}
	return nil
}

// searchFrom searches from an origin to the destination, and reports whether there is a route.
func (q *query) searchFrom(origin *candidates) (found meeting, ok bool) {
	ok = tryNearestFirst(origin, &q.destination, func(i, j int) bool {
		q.moveTo(&q.source, origin.snaps[i])
		found = q.search(&q.targets[j])
		return !math.IsInf(found.cost, 1)
	})
	return found, ok
}
