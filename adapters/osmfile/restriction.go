package osmfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gathuni/gathuni/geo/route"
)

// maxMembers is far more members than a real turn restriction has.
const maxMembers = 64

// A turnRelation is a turn restriction as a file gives it: by the ids of ways.
type turnRelation struct {
	kinds             []string // such as no_left_turn or only_straight_on
	from, to          []int64
	viaWays, viaNodes []int64
}

// readRestriction returns the turn restriction that a relation holds for the vehicle, if any.
func (p *Profile) readRestriction(raw *rawRelation) (turnRelation, bool) {
	t := raw.tags
	name, forMode, hasMode := strings.Cut(t["type"], ":")
	if name != "restriction" || hasMode && !slices.Contains(p.Modes, forMode) {
		return turnRelation{}, false
	}
	for mode := range strings.SplitSeq(t["except"], ";") {
		if slices.Contains(p.Modes, strings.TrimSpace(mode)) {
			return turnRelation{}, false
		}
	}

	var r turnRelation
	for i := range len(p.Modes) + 1 { // the most specific key first
		key := "restriction"
		if i < len(p.Modes) {
			key += ":" + p.Modes[i]
		}
		r.kinds = append(r.kinds, p.conditionalValues(t[key+":conditional"])...)
		if t[key] != "" {
			r.kinds = append(r.kinds, t[key])
			break
		}
	}
	r.kinds = slices.DeleteFunc(r.kinds, func(kind string) bool {
		restricts := strings.HasPrefix(kind, "no_") || strings.HasPrefix(kind, "only_")
		return !restricts || strings.HasSuffix(kind, "_on_red") // that turn only waits for green
	})
	slices.Sort(r.kinds)
	r.kinds = slices.Compact(r.kinds)

	for _, m := range raw.members {
		switch {
		case m.role == "via" && m.kind == "node":
			r.viaNodes = append(r.viaNodes, m.id)
		case m.kind != "way":
		case m.role == "via":
			r.viaWays = append(r.viaWays, m.id)
		case m.role == "from":
			r.from = append(r.from, m.id)
		case m.role == "to":
			r.to = append(r.to, m.id)
		}
	}
	return r, len(r.kinds) > 0 && len(raw.members) <= maxMembers
}

// A resolver turns relations into the node sequences of package route.
type resolver struct {
	roads  []road
	byID   map[int64]int // the index of each road
	budget int           // how many more nodes it may look at
}

// resolve adds a relation's restrictions to the roads on which they start. It adds none if
// the members do not join up, or if the vehicle could not make the turn anyway: a compulsory
// turn into a closed road is a stale relation, not a dead end.
func (res *resolver) resolve(rel turnRelation) error {
	for _, via := range res.viaPaths(rel) {
		for _, fromID := range rel.from {
			for _, kind := range rel.kinds {
				res.addFrom(rel, kind, fromID, via)
			}
		}
	}
	if res.budget < 0 {
		return fmt.Errorf("%w: its turn restrictions span too many points; cut out a smaller area", ErrInvalid)
	}
	return nil
}

// addFrom adds the restrictions of one kind that start on one road, while the budget lasts.
func (res *resolver) addFrom(rel turnRelation, kind string, fromID int64, via []int64) {
	from := res.road(fromID)
	only := strings.HasPrefix(kind, "only_")
	for _, before := range neighbors(from, via[0], false) {
		exits := res.exits(rel, kind, fromID, before, via)
		if only && len(exits) > 1 {
			continue // the relation does not say which
		}
		for _, after := range exits {
			res.budget -= len(via)
			if res.budget < 0 {
				return
			}
			nodes := slices.Concat([]int64{before}, via, []int64{after})
			from.Restrictions = append(from.Restrictions, route.Restriction{Nodes: nodes, Only: only})
		}
	}
}

// road returns the road with an id, or an empty one if the vehicle has no such road or
// the budget is spent.
func (res *resolver) road(id int64) *road {
	i, ok := res.byID[id]
	if !ok || res.budget < 0 {
		return &road{}
	}
	res.budget -= len(res.roads[i].Nodes)
	return &res.roads[i]
}

// exits returns the nodes that a relation's "to" ways lead to from the end of via.
func (res *resolver) exits(rel turnRelation, kind string, fromID, before int64, via []int64) []int64 {
	var exits []int64
	for _, toID := range rel.to {
		candidates := neighbors(res.road(toID), via[len(via)-1], true)
		if toID == fromID && len(via) == 1 && len(candidates) > 1 {
			// One way runs through the junction, so only the kind tells back from onward.
			isUTurn := strings.HasSuffix(kind, "_u_turn")
			candidates = slices.DeleteFunc(candidates, func(node int64) bool { return (node == before) != isUTurn })
		}
		exits = append(exits, candidates...)
	}
	return exits
}

// neighbors returns the nodes next to a node on a road: those that the vehicle can leave
// for, or else those that it can come from.
func neighbors(r *road, node int64, leaving bool) []int64 {
	usePrevious, useNext := r.Forward > 0, r.Backward > 0
	if leaving {
		usePrevious, useNext = useNext, usePrevious
	}
	var found []int64
	for i, id := range r.Nodes {
		if id != node {
			continue
		}
		if usePrevious && i > 0 {
			found = append(found, r.Nodes[i-1])
		}
		if useNext && i+1 < len(r.Nodes) {
			found = append(found, r.Nodes[i+1])
		}
	}
	return found
}

// viaPaths returns the ways to drive through a relation's via members, as lists of nodes.
func (res *resolver) viaPaths(rel turnRelation) [][]int64 {
	if len(rel.viaWays) == 0 {
		if len(rel.viaNodes) != 1 {
			return nil
		}
		return [][]int64{rel.viaNodes}
	}
	var ways []*road
	var starts []int64
	for _, id := range rel.viaWays {
		r := res.road(id)
		if len(r.Nodes) < 2 {
			return nil
		}
		ways = append(ways, r)
		starts = append(starts, r.Nodes[0], r.Nodes[len(r.Nodes)-1])
	}
	slices.Sort(starts)
	var paths [][]int64
	for _, start := range slices.Compact(starts) {
		if path := chain(start, slices.Clone(ways)); path != nil {
			paths = append(paths, path)
			res.budget -= len(path)
		}
	}
	return paths
}

// chain drives from a node along all the ways, end to end in whatever order they join, and
// returns the nodes passed. It returns nil if that cannot be done.
func chain(start int64, ways []*road) []int64 {
	path := []int64{start}
	for len(ways) > 0 {
		at := path[len(path)-1]
		forward := func(r *road) bool { return r.Forward > 0 && r.Nodes[0] == at }
		backward := func(r *road) bool { return r.Backward > 0 && r.Nodes[len(r.Nodes)-1] == at }
		i := slices.IndexFunc(ways, func(r *road) bool { return forward(r) || backward(r) })
		if i < 0 {
			return nil
		}
		nodes := slices.Clone(ways[i].Nodes)
		if !forward(ways[i]) {
			slices.Reverse(nodes)
		}
		path = append(path, nodes[1:]...)
		ways = slices.Delete(ways, i, i+1)
	}
	return path
}
