package osmfile

import (
	"context"
	"fmt"
	"slices"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

// readRoads returns the car roads of a file, unless they have over maxPoints points. The
// first pass collects the ways, and the second the positions of their nodes.
func readRoads(ctx context.Context, src source, maxPoints int) ([]route.Way, error) {
	c := wayCollector{seen: map[int64]bool{}, maxPoints: maxPoints}
	if err := src.scan(ctx, "reading roads", visitor{way: c.add}); err != nil {
		return nil, err
	}
	if len(c.ways) == 0 {
		return nil, fmt.Errorf("%w: no way has a highway tag that admits them", ErrNoRoads)
	}
	if err := locateNodes(ctx, src, c.ways); err != nil {
		return nil, err
	}
	ways := cutAtAbsentNodes(c.ways)
	if len(ways) == 0 {
		return nil, fmt.Errorf(`%w: the ways have no coordinates (from Overpass, ask for "out geom")`, ErrNoRoads)
	}
	return ways, nil
}

// A wayCollector keeps the ways that a car may use.
type wayCollector struct {
	ways              []route.Way
	seen              map[int64]bool // Overpass prints a way once for each out statement
	points, maxPoints int
}

func (c *wayCollector) add(raw *rawWay) error {
	forward, backward := raw.tags.carSpeeds()
	closed := forward == 0 && backward == 0
	if closed || c.seen[raw.id] {
		return nil
	}
	if raw.id != 0 {
		c.seen[raw.id] = true
	}
	c.points += max(len(raw.nodes), len(raw.points))
	if c.points > c.maxPoints {
		return fmt.Errorf("its roads have over %d points; cut out a smaller area", c.maxPoints)
	}

	w := route.Way{
		Nodes:    slices.Clone(raw.nodes),
		Points:   slices.Clone(raw.points),
		Forward:  forward,
		Backward: backward,
		Class:    raw.tags["highway"],
		Name:     raw.tags["name"],
	}
	for _, p := range w.Points {
		if p != absent && !onEarth(p) {
			return fmt.Errorf("way %d passes (%v, %v), which is not on Earth", raw.id, p.Lat, p.Lng)
		}
		if len(raw.nodes) == 0 {
			w.Nodes = append(w.Nodes, idFromPosition(p))
		}
	}
	if len(w.Points) == 0 {
		w.Points = slices.Repeat([]geo.Point{absent}, len(w.Nodes))
	}
	if len(w.Points) != len(w.Nodes) {
		return fmt.Errorf("way %d has %d nodes but %d positions", raw.id, len(w.Nodes), len(w.Points))
	}
	c.ways = append(c.ways, w)
	return nil
}

// locateNodes reads the file again for the positions that the ways lack, if they lack any.
func locateNodes(ctx context.Context, src source, ways []route.Way) error {
	// A sorted slice of the wanted ids takes far less memory than a map.
	var ids []int64
	for _, w := range ways {
		for i, p := range w.Points {
			if p == absent {
				ids = append(ids, w.Nodes[i])
			}
		}
	}
	if len(ids) == 0 {
		return nil
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)

	points := slices.Repeat([]geo.Point{absent}, len(ids))
	keepIfWanted := func(id int64, p geo.Point) error {
		i, wanted := slices.BinarySearch(ids, id)
		if !wanted || p == absent {
			return nil
		}
		if !onEarth(p) {
			return fmt.Errorf("node %d is at (%v, %v), which is not on Earth", id, p.Lat, p.Lng)
		}
		points[i] = p
		return nil
	}
	if err := src.scan(ctx, "reading nodes", visitor{node: keepIfWanted}); err != nil {
		return err
	}

	for _, w := range ways {
		for i, p := range w.Points {
			if p == absent {
				index, _ := slices.BinarySearch(ids, w.Nodes[i])
				w.Points[i] = points[index]
			}
		}
	}
	return nil
}

// cutAtAbsentNodes returns each run of two or more present nodes as a way of its own.
func cutAtAbsentNodes(ways []route.Way) []route.Way {
	parts := make([]route.Way, 0, len(ways))
	for _, w := range ways {
		start := 0
		for start < len(w.Points) {
			end := start
			for end < len(w.Points) && w.Points[end] != absent {
				end++
			}
			if end-start >= 2 {
				part := w
				part.Nodes = slices.Clip(w.Nodes[start:end])
				part.Points = slices.Clip(w.Points[start:end])
				parts = append(parts, part)
			}
			start = end + 1
		}
	}
	return parts
}
