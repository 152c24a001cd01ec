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
// It runs between the points of open road nearest to from and to. If there is
// no such route and an end is on a fragment of road, such as a cut-off car park,
// that end moves to where [Graph.Snap] puts it. The error wraps [ErrInvalid],
// [ErrNoRoad] or [ErrNoRoute].
func (g *Graph) Fastest(from, to geo.Point) (Route, error) {
	w := g.current.Load()
	return g.bestRoute(w, w.seconds, from, to)
}

// Shortest is like [Graph.Fastest] but returns the route of the fewest metres.
func (g *Graph) Shortest(from, to geo.Point) (Route, error) {
	w := g.current.Load()
	return g.bestRoute(w, w.meters, from, to)
}

func (g *Graph) bestRoute(w *weights, m *metric, from, to geo.Point) (Route, error) {
	if err := validatePoint(from); err != nil {
		return Route{}, err
	}
	q := g.acquireQuery(w, m)
	defer q.release()
	if err := q.setDestination(to); err != nil {
		return Route{}, err
	}
	found, err := q.searchFrom(from)
	if err != nil {
		return Route{}, err
	}
	return q.route(found), nil
}

// ETAs appends to dst, for each point of from, the duration that
// [Graph.Fastest] gives from there to to, or [Unreachable] if the point has no
// road nearby or no route. All see the same speeds and share the search from
// to. An invalid point is [ErrInvalid], and no road near to is [ErrNoRoad].
// After an error, which may be that of ctx, dst is returned as it came.
func (g *Graph) ETAs(ctx context.Context, dst []time.Duration, from []geo.Point, to geo.Point) ([]time.Duration, error) {
	if len(from) > MaxOrigins {
		return dst, fmt.Errorf("%w: %d origins are over the limit of %d", ErrInvalid, len(from), MaxOrigins)
	}
	for i, p := range from {
		if err := p.Validate(); err != nil {
			return dst, fmt.Errorf("%w: origin %d: %w", ErrInvalid, i, err)
		}
	}
	w := g.current.Load()
	q := g.acquireQuery(w, w.seconds)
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
		if found, err := q.searchFrom(p); err == nil {
			eta = duration(found.cost)
		}
		etas = append(etas, eta)
	}
	if err := ctx.Err(); err != nil {
		return dst, err
	}
	return etas, nil
}

func (g *Graph) acquireQuery(w *weights, m *metric) *query {
	q := g.queries.Get().(*query)
	q.weights, q.metric = w, m
	return q
}

func (q *query) release() {
	q.weights, q.metric = nil, nil // so that the pool does not keep old weights alive
	q.graph.queries.Put(q)
}

func (q *query) setDestination(to geo.Point) error {
	snaps, n, err := q.graph.snapCandidates(q.weights, to)
	q.numTargets = n
	for i, snap := range snaps[:n] {
		q.moveTo(&q.targets[i], snap)
	}
	return err
}

// searchFrom searches from p to the destination. It tries the nearer snap candidates of
// each end first, and returns the first route that it finds.
func (q *query) searchFrom(p geo.Point) (meeting, error) {
	snaps, n, err := q.graph.snapCandidates(q.weights, p)
	if err != nil {
		return meeting{}, err
	}
	for i := range q.numTargets {
		for _, snap := range snaps[:n] {
			q.moveTo(&q.source, snap)
			found := q.search(&q.targets[i])
			if !math.IsInf(found.cost, 1) {
				return found, nil
			}
		}
	}
	to := q.targets[0].snap.Point
	return meeting{}, fmt.Errorf("%w: the roads do not lead from (%.6f, %.6f) to (%.6f, %.6f)",
		ErrNoRoute, p.Lat, p.Lng, to.Lat, to.Lng)
}
