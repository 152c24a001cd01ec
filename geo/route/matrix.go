package route

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/gathuni/gathuni/geo"
)

// matrixColumnsAtOnce bounds the memory of a matrix's searches.
const matrixColumnsAtOnce = 1024

// A Matrix holds the fastest routes' lengths and times between two lists of
// points. It never changes, so it is safe for concurrent use.
type Matrix struct {
	rows, columns int
	cells         []cell // row by row
}

type cell struct {
	meters   float64
	duration time.Duration
}

// At returns the length and time of the route from point i of the first list to
// point j of the second. If either point has no road nearby, there is no route,
// or an index is out of range, it returns 0 and [Unreachable].
func (m *Matrix) At(i, j int) (meters float64, d time.Duration) {
	if i < 0 || i >= m.rows || j < 0 || j >= m.columns {
		return 0, Unreachable
	}
	c := m.cells[i*m.columns+j]
	return c.meters, c.duration
}

// Matrix measures the route that [Graph.Fastest] gives from each point of from
// to each point of to, all at the same speeds. It searches once from each point,
// not once for each pair. An invalid point, over [MaxOrigins] points in a list,
// or over [MaxMatrixCells] pairs is [ErrInvalid]. If ctx ends first, Matrix
// returns its error.
func (g *Graph) Matrix(ctx context.Context, from, to []geo.Point) (*Matrix, error) {
	if int64(len(from))*int64(len(to)) > MaxMatrixCells {
		return nil, fmt.Errorf("%w: %d by %d points are over the limit of %d pairs",
			ErrInvalid, len(from), len(to), MaxMatrixCells)
	}
	if err := validatePoints("origin", from); err != nil {
		return nil, err
	}
	if err := validatePoints("destination", to); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m := &Matrix{rows: len(from), columns: len(to), cells: make([]cell, len(from)*len(to))}
	q := g.acquireQuery(true)
	defer q.release()

	var row matrixPoint
	columns := make([]matrixPoint, min(len(to), matrixColumnsAtOnce))
	for first := 0; first < len(to); first += len(columns) {
		columns = columns[:min(len(columns), len(to)-first)]
		for j := range columns {
			q.label(&columns[j], to[first+j], down)
		}
		for i, p := range from {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			q.label(&row, p, up)
			for j := range columns {
				m.cells[i*m.columns+first+j] = q.measure(&row, &columns[j])
			}
		}
	}
	return m, nil
}

// A matrixPoint is one point of a matrix, with a finished search from each of its candidates.
type matrixPoint struct {
	candidates
	labels [maxCandidates]labels
}

// labels is what a matrix keeps of a search: the cost and length of the way between a
// position and each of its ancestors, by depth.
type labels struct {
	position
	vertex          []int32
	seconds, meters []float64
}

// label searches from p, up for an origin or down for a destination.
func (q *query) label(point *matrixPoint, p geo.Point, dir int) {
	g, e := q.graph, &q.source
	point.candidates = g.snapCandidates(q.weights, p, dir)
	for i, snap := range point.all() {
		q.moveTo(e, snap)
		q.searchToRoot(e, dir)
		n := g.depth[g.lowestVertex(e.link)] + 1
		l := &point.labels[i]
		l.position = e.position
		l.vertex = append(l.vertex[:0], e.vertex[:n]...)
		l.seconds = append(l.seconds[:0], e.cost[:n]...)
		l.meters = filled(l.meters, int(n), 0)
		for depth, seconds := range slices.Backward(l.seconds) { // each label comes from a deeper one
			switch via := e.via[depth]; {
			case math.IsInf(seconds, 1):
			case via.isArc():
				l.meters[depth] = l.meters[g.depth[g.lower[via]]] + q.metric.arcMeters[dir][via]
			default:
				l.meters[depth] = q.legMeters(g.legAtEnd(e.position, via.linkEnd(), dir))
			}
		}
	}
}

// measure returns the cell for a pair of points.
func (q *query) measure(from, to *matrixPoint) cell {
	result := cell{duration: Unreachable}
	tryNearestFirst(&from.candidates, &to.candidates, func(i, j int) bool {
		seconds, meters := q.meet(&from.labels[i], &to.labels[j])
		if math.IsInf(seconds, 1) {
			return false
		}
		result = cell{meters: meters, duration: duration(seconds)}
		return true
	})
	return result
}

// meet joins two searches at the best of their common ancestors.
func (q *query) meet(source, target *labels) (seconds, meters float64) {
	seconds = math.Inf(1)
	if direct, ok := q.graph.directLeg(&source.position, &target.position); ok {
		seconds, meters = q.legCost(q.metric, direct), q.legMeters(direct)
	}
	// Two walks to the root stay together once they meet, so they share the lowest depths.
	common := sort.Search(min(len(source.vertex), len(target.vertex)), func(depth int) bool {
		return source.vertex[depth] != target.vertex[depth]
	})
	upward, downward := source.seconds[:common], target.seconds[:common]
	best := none
	for depth := common - 1; depth >= 0; depth-- {
		total := upward[depth] + downward[depth]
		if total < seconds {
			seconds, best = total, depth
		}
	}
	if best != none {
		meters = source.meters[best] + target.meters[best]
	}
	return seconds, meters
}
