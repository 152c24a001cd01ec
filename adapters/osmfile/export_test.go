//go:build !race

package osmfile

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/gathuni/gathuni/geo"
)

// An Element is a node, a way or a relation as its file holds it, before any rule is applied.
type Element struct {
	Tags    map[string]string
	Point   geo.Point
	Nodes   []int64
	Members map[string][]int64 // by role and kind, as in "via node"
}

// Elements parses a file, for the tests' own reading of its rules.
func Elements(ctx context.Context, file []byte) (nodes, ways, relations map[int64]Element, err error) {
	nodes, ways, relations = map[int64]Element{}, map[int64]Element{}, map[int64]Element{}
	err = decode(ctx, bytes.NewReader(file), visitor{
		node: func(id int64, p geo.Point, t tags) error {
			if len(t) > 0 {
				nodes[id] = Element{Point: p, Tags: maps.Clone(t)}
			} else if nodes[id].Tags == nil {
				nodes[id] = Element{Point: p}
			}
			return nil
		},
		way: func(w *rawWay) error {
			if w.tags["highway"] != "" || w.tags["route"] != "" {
				ways[w.id] = Element{Nodes: slices.Clone(w.nodes), Tags: maps.Clone(w.tags)}
			}
			return nil
		},
		relation: func(r *rawRelation) error {
			members := map[string][]int64{}
			for _, m := range r.members {
				members[m.role+" "+m.kind] = append(members[m.role+" "+m.kind], m.id)
			}
			relations[r.id] = Element{Members: members, Tags: maps.Clone(r.tags)}
			return nil
		},
	})
	return nodes, ways, relations, err
}
