package osmfile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gathuni/gathuni/geo"
)

// A nodeTable holds the nodes of the roads. A sorted slice of ids takes far less memory
// than a map.
type nodeTable struct {
	ids   []int64
	nodes []node // in the same order
	rules []nodeRule
}

type node struct {
	point geo.Point
	rule  int32 // an index into rules; the first is that of a node with no tags

	// An arm is a segment that ends at the node.
	publicArms uint8    // those open to all, counted as far as two
	topRanks   [3]uint8 // the ranks of the three most important, in descending order
}

// A nodeRule is what a node's tags say.
type nodeRule struct {
	access access
	wait   [2]time.Duration // forward and backward
}

// readNodes reads the file again for the positions and tags of the roads' nodes, and gives
// the roads the positions that they lack.
func readNodes(ctx context.Context, src source, profile *Profile, roads []road) (*nodeTable, error) {
	table := newNodeTable(roads)
	next := 0 // the index of the first id above the last one read
	keepIfWanted := func(id int64, p geo.Point, t tags) error {
		// Most files are sorted by id, and then the place is known without a search.
		inOrder := next < len(table.ids) && id <= table.ids[next] && (next == 0 || id > table.ids[next-1])
		if !inOrder {
			next, _ = slices.BinarySearch(table.ids, id)
		}
		if next == len(table.ids) || table.ids[next] != id {
			return nil
		}
		n := &table.nodes[next]
		next++
		if p != absent {
			if !onEarth(p) {
				return fmt.Errorf("node %d is at (%v, %v), which is not on Earth", id, p.Lat, p.Lng)
			}
			n.point = p
		}
		if len(t) > 0 && n.rule == 0 { // Overpass may print a node again without its tags
			table.setRule(n, nodeRule{access: profile.nodeAccess(t), wait: profile.nodeWait(t)})
		}
		return nil
	}
	if err := src.scan(ctx, "reading nodes", visitor{node: keepIfWanted}); err != nil {
		return nil, err
	}

	for _, r := range roads {
		for i, p := range r.Points {
			if p == absent {
				r.Points[i] = table.nodes[r.nodeIndex[i]].point
			}
		}
	}
	return table, nil
}

// newNodeTable lists the roads' nodes, and tells each road their places in the list.
func newNodeTable(roads []road) *nodeTable {
	total := 0
	for i := range roads {
		total += len(roads[i].Nodes)
	}
	ids := make([]int64, 0, total)
	for i := range roads {
		ids = append(ids, roads[i].Nodes...)
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)

	indexes := make([]int32, 0, total)
	for i := range roads {
		first := len(indexes)
		for _, id := range roads[i].Nodes {
			index, _ := slices.BinarySearch(ids, id)
			indexes = append(indexes, int32(index))
		}
		roads[i].nodeIndex = indexes[first:]
	}
	return &nodeTable{ids: ids, nodes: slices.Repeat([]node{{point: absent}}, len(ids)), rules: []nodeRule{{access: open}}}
}

func (table *nodeTable) setRule(n *node, rule nodeRule) {
	if rule != table.rules[0] {
		n.rule = int32(len(table.rules))
		table.rules = append(table.rules, rule)
	}
}

// countArms records at each node the segments that end there.
func (table *nodeTable) countArms(roads []road) {
	for i := range roads {
		r := &roads[i]
		rank := classRank[r.Class]
		isPublic := max(r.access[0], r.access[1]) == open
		for k := 1; k < len(r.Points); k++ {
			if r.Points[k-1] != absent && r.Points[k] != absent {
				table.nodes[r.nodeIndex[k-1]].addArm(rank, isPublic)
				table.nodes[r.nodeIndex[k]].addArm(rank, isPublic)
			}
		}
	}
}

func (n *node) addArm(rank uint8, isPublic bool) {
	if isPublic {
		n.publicArms = min(n.publicArms+1, 2)
	}
	rank++ // so that zero means no arm
	for i, other := range n.topRanks {
		if rank > other {
			n.topRanks[i], rank = rank, other
		}
	}
}

// accessAt returns who may pass a node. A private or destination node with under two public
// arms counts as open: whoever passes it uses a local road, and the rule for those is enough.
func (table *nodeTable) accessAt(index int32) access {
	n := &table.nodes[index]
	a := table.rules[n.rule].access
	if a != closed && n.publicArms < 2 {
		return open
	}
	return a
}
