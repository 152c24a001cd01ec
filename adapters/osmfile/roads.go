package osmfile

import (
	"context"
	"fmt"
	"slices"

	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/geo/route"
)

// readRoads returns the roads of a file, unless they have over maxPoints points. The first
// pass collects the ways and turn restrictions, and the second the nodes of those ways.
func readRoads(ctx context.Context, src source, profile *Profile, maxPoints int) ([]route.Way, error) {
	c := collector{profile: profile, byID: map[int64]int{}, seenRelations: map[int64]bool{}, maxPoints: maxPoints}
	if err := src.scan(ctx, "reading roads", visitor{way: c.addWay, relation: c.addRelation}); err != nil {
		return nil, err
	}
	if len(c.roads) == 0 {
		return nil, fmt.Errorf("%w: no way has a highway tag that admits it", ErrNoRoads)
	}
	res := resolver{roads: c.roads, byID: c.byID, budget: maxPoints}
	for _, relation := range c.relations {
		if err := res.resolve(relation); err != nil {
			return nil, err
		}
	}
	table, err := readNodes(ctx, src, profile, c.roads)
	if err != nil {
		return nil, err
	}
	table.countArms(c.roads)
	ways := make([]route.Way, 0, len(c.roads))
	for i := range c.roads {
		ways = table.appendParts(ways, &c.roads[i], profile)
	}
	if len(ways) == 0 {
		return nil, fmt.Errorf(`%w: the ways have no coordinates (from Overpass, ask for "out geom")`, ErrNoRoads)
	}
	return ways, nil
}

// A collector keeps the ways that the vehicle may use, and its turn restrictions. It keeps
// each once, though Overpass prints an element once for each out statement.
type collector struct {
	profile           *Profile
	roads             []road
	byID              map[int64]int // the index of each road
	relations         []turnRelation
	seenRelations     map[int64]bool
	points, maxPoints int // a member of a relation counts as a point
}

func (c *collector) count(points int) error {
	c.points += points
	if c.points > c.maxPoints {
		return fmt.Errorf("its roads have over %d points; cut out a smaller area", c.maxPoints)
	}
	return nil
}

func (c *collector) addRelation(raw *rawRelation) error {
	relation, ok := c.profile.readRestriction(raw)
	if !ok || len(raw.members) == 0 || c.seenRelations[raw.id] {
		return nil
	}
	if raw.id != 0 {
		c.seenRelations[raw.id] = true
	}
	c.relations = append(c.relations, relation)
	return c.count(len(raw.members))
}

func (c *collector) addWay(raw *rawWay) error {
	w, usable := c.profile.readTags(raw.tags)
	if !usable {
		return nil
	}
	if _, seen := c.byID[raw.id]; seen {
		return nil
	}
	if raw.id != 0 {
		c.byID[raw.id] = len(c.roads)
	}
	if err := c.count(max(len(raw.nodes), len(raw.points))); err != nil {
		return err
	}

	w.Nodes = slices.Clone(raw.nodes)
	w.Points = slices.Clone(raw.points)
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
	w.dropRepeatedNodes()
	c.roads = append(c.roads, w)
	return nil
}

// dropRepeatedNodes keeps one of a node that a way lists twice in a row. A route could
// otherwise drive from that node to itself, and so slip past a turn restriction there.
func (r *road) dropRepeatedNodes() {
	kept := 0
	for i, id := range r.Nodes {
		if kept == 0 || id != r.Nodes[kept-1] {
			r.Nodes[kept] = id
			r.Points[kept] = r.Points[i]
			kept++
		}
	}
	r.Nodes = r.Nodes[:kept]
	r.Points = r.Points[:kept]
}
